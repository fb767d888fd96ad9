import { z } from 'zod';
import { BuildId } from '../../core/domain/request.js';
import { describeMeasurement } from '../../core/measure/describe.js';
import { orderMeasurement } from '../../core/measure/order.js';
import { Measurement, MeasurementRecords, MeasurementRequest, Quote } from '../../core/measure/records.js';
import { sees } from '../auth.js';
import { Problem } from '../problem.js';
import type { Caller } from '../schemas.js';
import type { Routes } from './route.js';

/** Fifty prompts of the greatest length. */
const bodyLimit = 16_000_000;
const params = z.object({ id: z.string() });

export const measurementRoutes: Routes = async (app, { store, policy, workflows, logger }) => {
  async function open(caller: Caller, id: string): Promise<MeasurementRecords> {
    const records = new MeasurementRecords(store, id);
    const order = BuildId.safeParse(id).success && (await records.order.find());
    if (order && sees(caller, order)) return records;
    throw new Problem(404, `There is no calibration or audit "${id}"; use the id that was given when it started.`);
  }

  async function describe(records: MeasurementRecords): Promise<Measurement> {
    // Temporal is asked first: a workflow that closed in the ordinary way has written its summary by then.
    const isGone = ['closed', 'missing'].includes(await workflows.standing(records.id));
    return (await records.summary.find()) ?? describeMeasurement(records, isGone ? 'stopped' : 'running');
  }

  app.post(
    '/v1/measurements/quote',
    {
      bodyLimit,
      schema: { summary: 'Price a calibration or an audit', body: MeasurementRequest, response: { 200: Quote } },
    },
    async ({ caller, body }) => Quote.parse(await orderMeasurement(body, policy, caller.team)),
  );

  app.post(
    '/v1/measurements',
    {
      bodyLimit,
      schema: { summary: 'Start a calibration or an audit', body: MeasurementRequest, response: { 202: Measurement } },
    },
    async ({ caller, body }, reply) => {
      const order = await orderMeasurement(body, policy, caller.team);
      const { id, team, counts } = order;
      await workflows.assertReachable();
      const records = new MeasurementRecords(store, id);
      await records.order.write(order);
      await workflows.startMeasurement(body.type, { id, team, counts, concurrency: body.concurrency });
      logger.info({ measurement: id, team }, 'measurement accepted');
      return reply
        .code(202)
        .header('location', `/v1/measurements/${id}`)
        .send(await describe(records));
    },
  );

  app.get(
    '/v1/measurements/:id',
    { schema: { summary: 'Read a calibration or an audit', params, response: { 200: Measurement } } },
    async ({ caller, params }) => describe(await open(caller, params.id)),
  );

  app.post(
    '/v1/measurements/:id/stop',
    { schema: { summary: 'Stop spending, and keep what is measured', params, response: { 202: Measurement } } },
    async ({ caller, params }, reply) => {
      const records = await open(caller, params.id);
      await workflows.cancel(records.id);
      return reply.code(202).send(await describe(records));
    },
  );
};
