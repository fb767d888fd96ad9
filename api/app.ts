import helmet from '@fastify/helmet';
import { fastifySSE } from '@fastify/sse';
import Fastify, { type FastifyBaseLogger, type FastifyInstance, LogController } from 'fastify';
import { requireToken } from './auth.js';
import { DeletedBuilds } from './builds/deleted.js';
import { Directory } from './builds/directory.js';
import { Workflows } from './builds/workflows.js';
import { readInput } from './input.js';
import { observeRequests } from './observe.js';
import { describeRoutes } from './openapi.js';
import { Previews } from './preview/previews.js';
import { sendProblem } from './problem.js';
import { accountRoutes } from './routes/account.js';
import { batchRoutes } from './routes/batches.js';
import { buildRoutes } from './routes/builds.js';
import { eventRoutes } from './routes/events.js';
import { fileRoutes } from './routes/files.js';
import { healthRoutes } from './routes/health.js';
import { measurementRoutes } from './routes/measurements.js';
import { metricRoutes } from './routes/metrics.js';
import { servePages } from './routes/pages.js';
import { previewRoutes } from './routes/preview.js';
import { recordRoutes } from './routes/records.js';
import { sourceRoutes } from './routes/source.js';
import type { ApiOptions, Services } from './services.js';

const CONTENT_POLICY = {
  defaultSrc: ["'self'"],
  imgSrc: ["'self'", 'blob:', 'data:'],
  objectSrc: ["'none'"],
  baseUri: ["'none'"],
  formAction: ["'self'"],
  frameAncestors: ["'none'"],
};

/** The whole API, not yet listening. */
export async function buildApp(options: ApiOptions, token: string): Promise<FastifyInstance> {
  const closing = new AbortController();
  const workflows = new Workflows(options.temporal);
  const directory = new Directory(options.store, workflows);
  const deleted = new DeletedBuilds(options.store);
  const previews = new Previews(options.settings, options.logger);
  const services: Services = { ...options, workflows, directory, deleted, previews, closing: closing.signal };

  const app = Fastify({
    loggerInstance: options.logger as FastifyBaseLogger,
    logController: new LogController({ disableRequestLogging: true }),
    forceCloseConnections: true,
    frameworkErrors: sendProblem,
  });
  app.addHook('preClose', async () => closing.abort());
  app.addHook('onClose', async () => {
    directory.close();
    await Promise.all([previews.close(), workflows.close()]);
  });
  readInput(app);
  // The compiler checks responses against their schemas, so they are not parsed again on the way out.
  app.setSerializerCompiler(() => JSON.stringify);
  app.setErrorHandler(sendProblem);
  const requests = observeRequests(app);
  await app.register(helmet, {
    contentSecurityPolicy: { useDefaults: false, directives: CONTENT_POLICY },
    strictTransportSecurity: false,
  });
  await app.register(fastifySSE, { heartbeatInterval: 15_000 });
  await describeRoutes(app);

  await servePages(app);
  await app.register(healthRoutes, services);
  await app.register(async (guarded) => {
    requireToken(guarded, { operator: token, teams: options.settings.AUTOBUILD_TEAM_TOKENS });
    const ofOneBuild = [eventRoutes, recordRoutes, sourceRoutes, fileRoutes, previewRoutes];
    for (const routes of [
      buildRoutes,
      ...ofOneBuild,
      batchRoutes,
      measurementRoutes,
      accountRoutes,
      metricRoutes(requests),
    ]) {
      await guarded.register(routes, services);
    }
  });
  return app;
}
