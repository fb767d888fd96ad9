// Files whose content a user, a model or a built app decided. None of them may run on the API's origin.
import { extname } from 'node:path';
import { z } from 'zod';
import { imageFormat } from '../../core/images.js';
import { reportHtml } from '../../core/report/report.js';
import { Problem } from '../problem.js';
import { BuildParams } from '../schemas.js';
import { media, type Routes } from './route.js';

const SERVED = /^(attachments\/\d{1,3}|evidence(\/[\w-]{1,100}){0,6}\/[\w-][\w.-]{0,100})$/;
const TYPES: Record<string, string> = {
  png: 'image/png',
  jpg: 'image/jpeg',
  jpeg: 'image/jpeg',
  gif: 'image/gif',
  webp: 'image/webp',
  zip: 'application/zip',
  txt: 'text/plain; charset=utf-8',
};

const INERT = "sandbox allow-downloads; default-src 'none'; img-src data:; font-src data:; style-src 'unsafe-inline'";

export const fileRoutes: Routes = async (app, { directory }) => {
  app.addHook('onRequest', async (_request, reply) => void reply.header('content-security-policy', INERT));

  app.get(
    '/v1/builds/:id/report.html',
    {
      schema: {
        summary: 'The report, as one file',
        params: BuildParams,
        response: { 200: media('It opens offline.', 'text/html') },
      },
    },
    async ({ caller, params }, reply) => {
      const html = await reportHtml(await directory.open(caller, params.id));
      return reply.type('text/html; charset=utf-8').send(html);
    },
  );

  app.get(
    '/v1/builds/:id/files/*',
    {
      schema: {
        summary: 'A screenshot, a trace or an attachment',
        params: BuildParams.extend({ '*': z.string().describe('A path that a round or the brief names.') }),
        response: { 200: media('The file.', 'application/octet-stream') },
      },
    },
    async ({ caller, params: { id, '*': path } }, reply) => {
      const records = await directory.open(caller, id);
      const file = SERVED.test(path) && (await records.store.get(path));
      if (!file) throw new Problem(404, 'There is no such file; use a path that a round or the brief names.');
      const kind = path.startsWith('attachments/') ? await imageFormat(file) : extname(path).slice(1);
      const type = kind && Object.hasOwn(TYPES, kind) && TYPES[kind];
      return reply.type(type || 'application/octet-stream').send(file);
    },
  );
};
