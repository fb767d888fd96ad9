import { Batch, BatchAbandon, BatchRaise, BatchRequest } from '../../core/domain/batch.js';
import { abandonBatch, raiseBatch } from '../batches/decide.js';
import { listBatches, readBatch } from '../batches/read.js';
import { startBatch } from '../batches/start.js';
import { BatchPage, BatchQuery, BuildParams as params } from '../schemas.js';
import { REQUEST_BYTES, StartHeaders } from './builds.js';
import type { Routes } from './route.js';

export const batchRoutes: Routes = async (app, services) => {
  const accepted = { 202: Batch };

  app.post(
    '/v1/batches',
    {
      bodyLimit: REQUEST_BYTES,
      schema: {
        summary: 'Start many builds under one total',
        headers: StartHeaders,
        body: BatchRequest,
        response: accepted,
      },
    },
    async ({ caller, body, headers }, reply) => {
      const batch = await startBatch(services, caller, body, headers['idempotency-key']);
      return reply.code(202).header('location', `/v1/batches/${batch.id}`).send(batch);
    },
  );

  app.get(
    '/v1/batches',
    { schema: { summary: 'List batches', querystring: BatchQuery, response: { 200: BatchPage } } },
    ({ caller, query }) => listBatches(services, caller, query),
  );

  app.get('/v1/batches/:id', { schema: { summary: 'Read a batch', params, response: { 200: Batch } } }, (request) =>
    readBatch(services, request.caller, request.params.id),
  );

  app.post(
    '/v1/batches/:id/raise',
    { schema: { summary: "Raise a batch's total", params, body: BatchRaise, response: accepted } },
    async (request, reply) =>
      reply.code(202).send(await raiseBatch(services, request.caller, request.params.id, request.body)),
  );

  app.post(
    '/v1/batches/:id/abandon',
    {
      schema: {
        summary: 'Abandon every build of a batch that has not ended',
        params,
        body: BatchAbandon,
        response: accepted,
      },
    },
    async (request, reply) =>
      reply.code(202).send(await abandonBatch(services, request.caller, request.params.id, request.body)),
  );
};
