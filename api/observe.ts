import type { FastifyInstance } from 'fastify';
import { Histogram, Registry } from 'prom-client';

/** Times every request to `app`, and logs it by its route alone: a URL can hold anything. */
export function observeRequests(app: FastifyInstance): Registry {
  const registry = new Registry();
  const latency = new Histogram({
    name: 'autobuild_http_request_duration_seconds',
    help: 'Time to answer a request, event streams left out.',
    labelNames: ['method', 'route', 'status'],
    registers: [registry],
  });
  app.addHook('onResponse', async ({ method, routeOptions, params, log }, reply) => {
    const labels = { method, route: routeOptions.url ?? 'none', status: reply.statusCode };
    const isStream = reply.getHeader('content-type') === 'text/event-stream';
    if (!isStream) latency.observe(labels, reply.elapsedTime / 1000);
    const isAboutBuild = reply.statusCode !== 404 && labels.route.startsWith('/v1/builds/');
    const build = isAboutBuild ? (params as { id: string }).id : undefined;
    log[method === 'GET' ? 'debug' : 'info']({ ...labels, build, ms: Math.round(reply.elapsedTime) }, 'request');
  });
  return registry;
}
