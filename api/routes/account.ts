// What concerns the caller's builds as a whole.
import { z } from 'zod';
import { durationMs } from '../../core/domain/duration.js';
import { prune } from '../builds/delete.js';
import { usageCsv, usageOf } from '../builds/usage.js';
import { Me, Offer, Pruned, PruneRequest, RequestDefaults, Usage, UsageFilter } from '../schemas.js';
import { accepts, type Routes } from './route.js';

const UsageQuery = UsageFilter.extend({ format: z.enum(['json', 'csv']).optional() });
const UsageResponse = {
  description: 'JSON, or CSV for `format=csv` or `Accept: text/csv`.',
  content: { 'application/json': { schema: Usage }, 'text/csv': { schema: z.string() } },
};

export const accountRoutes: Routes = async (app, services) => {
  const { policy, temporal, temporalUiUrl } = services;
  const workflowsUrl = temporalUiUrl && `${temporalUiUrl}/namespaces/${temporal.options.namespace}/workflows`;

  app.get('/v1/me', { schema: { summary: 'Whose token this is', response: { 200: Me } } }, ({ caller }) => ({
    ...caller,
    temporalUrl: (caller.operator && workflowsUrl) || null,
  }));

  app.get('/v1/models', { schema: { summary: 'What a request can choose from', response: { 200: Offer } } }, () => ({
    models: Object.entries(policy.models).map(([id, spec]) => ({ id, ...spec })),
    presets: Object.values(policy.presets).map(({ id, target, rubrics }) => ({
      id,
      target,
      rubrics: rubrics.map(({ id, name, weight, threshold }) => ({ id, name, weight, threshold })),
    })),
    allowedHosts: policy.allowedHosts,
    defaults: RequestDefaults.parse({}),
  }));

  app.get(
    '/v1/usage',
    {
      schema: {
        summary: 'The bill by team, role and model',
        querystring: UsageQuery,
        response: { 200: UsageResponse },
      },
    },
    async ({ caller, query, headers }, reply) => {
      const usage = await usageOf(services, caller, query);
      const csv = query.format ? query.format === 'csv' : accepts(headers, 'text/csv');
      return csv ? reply.type('text/csv; charset=utf-8').send(usageCsv(usage)) : usage;
    },
  );

  app.post(
    '/v1/prune',
    { schema: { summary: 'Delete builds that ended long ago', body: PruneRequest, response: { 200: Pruned } } },
    async ({ caller, body: { olderThan, dryRun } }) => ({
      deleted: await prune(services, caller, durationMs(olderThan), dryRun),
      dryRun,
    }),
  );
};
