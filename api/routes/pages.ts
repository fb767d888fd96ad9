import fastifyStatic from '@fastify/static';
import type { FastifyInstance } from 'fastify';
import { packagePath } from '../../core/package-root.js';
import { Problem } from '../problem.js';

/** Anything under these, or with a file's ending, is not one of the dashboard's own pages. */
const NOT_A_PAGE = /^\/(v1|assets)(\/|$)|\.\w+$/;

/** The dashboard's files need no token: they hold no data, and it asks for the token itself. */
export async function servePages(app: FastifyInstance): Promise<void> {
  await app.register(fastifyStatic, {
    root: packagePath('dist/dashboard'),
    suppressWarning: true,
    setHeaders: (reply, path) =>
      void reply.header('cache-control', /\/assets\/[^/]+$/.test(path) ? 'max-age=31536000, immutable' : 'no-cache'),
  });
  app.setNotFoundHandler(({ method, url }, reply) => {
    if (method === 'GET' && !NOT_A_PAGE.test(url.replace(/\?.*/s, ''))) return reply.sendFile('index.html');
    throw new Problem(404, `There is no such route for ${method}; /openapi.json lists them all.`);
  });
}
