import { Gauge, Registry } from 'prom-client';
import { BuildStatus, WaitReason } from '../../core/domain/state.js';
import { digestsOf } from '../builds/list.js';
import { usageOf } from '../builds/usage.js';
import { Problem } from '../problem.js';
import type { Caller } from '../schemas.js';
import type { Services } from '../services.js';
import { media, type Routes } from './route.js';

/** Counted from the store at each scrape, so every API process gives the same figures. */
async function buildMetrics(services: Services, operator: Caller): Promise<Registry> {
  const registry = new Registry();
  const gauge = (name: string, help: string, label: string): Gauge =>
    new Gauge({ name: `autobuild_${name}`, help, labelNames: [label], registers: [registry] });
  const rows = (await digestsOf(services.directory, await services.directory.catalog(operator))).map(({ row }) => row);

  const builds = gauge('builds', 'Builds by status.', 'status');
  for (const status of BuildStatus.options) builds.set({ status }, rows.filter((row) => row.status === status).length);

  const waiting = gauge('builds_waiting', 'Waiting builds by reason.', 'reason');
  const oldest = gauge('oldest_wait_seconds', 'How long the oldest open wait has lasted, by reason.', 'reason');
  for (const reason of WaitReason.options) {
    const ages = rows.flatMap(({ waitingFor, waitingSince }) =>
      waitingFor === reason && waitingSince ? [Date.now() - Date.parse(waitingSince)] : [],
    );
    waiting.set({ reason }, ages.length);
    oldest.set({ reason }, Math.max(0, ...ages) / 1000);
  }

  const cost = gauge('cost_usd', 'All that a team has spent, deleted builds included.', 'team');
  for (const line of (await usageOf(services, operator, {})).lines) cost.inc({ team: line.team }, line.costUsd);
  return registry;
}

export const metricRoutes =
  (requests: Registry): Routes =>
  async (app, services) => {
    app.get(
      '/metrics',
      { schema: { summary: 'Metrics for Prometheus', response: { 200: media('Its text format.', 'text/plain') } } },
      async ({ caller }, reply) => {
        if (!caller.operator) throw new Problem(403, "Metrics cover every team; use the operator's token.");
        const all = Registry.merge([await buildMetrics(services, caller), requests]);
        return reply.type(all.contentType).send(await all.metrics());
      },
    );
  };
