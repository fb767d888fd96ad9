import { z } from 'zod';
import { Build } from '../../core/domain/build.js';
import { DECISION_BODIES, DECISION_NAMES, type DecisionName } from '../../core/domain/decision.js';
import { BuildRequest, MAX_ATTACHMENT_BYTES, MAX_ATTACHMENTS } from '../../core/domain/request.js';
import { decide } from '../builds/decide.js';
import { deleteBuild } from '../builds/delete.js';
import { listBuilds } from '../builds/list.js';
import { startBuild } from '../builds/start.js';
import { BuildPage, BuildParams, BuildQuery } from '../schemas.js';
import { DONE, type Routes } from './route.js';

/** All attachments in base64, and room for the rest. */
export const REQUEST_BYTES = Math.ceil((MAX_ATTACHMENTS * MAX_ATTACHMENT_BYTES * 4) / 3) + 2_000_000;

const KEY_CURE = 'must be 1 to 255 characters';
export const StartHeaders = z.looseObject({
  'idempotency-key': z
    .string()
    .min(1, KEY_CURE)
    .max(255, KEY_CURE)
    .optional()
    .describe('The same key and request always give the same result.'),
});

const DECISION_SUMMARIES: Record<DecisionName, string> = {
  ship: 'End the build with its best graded commit',
  retry: 'Let a waiting build go on',
  abandon: 'End the build and keep its records',
  steer: 'Give guidance that reaches the agent at its next turn',
  pause: 'Stop the build once the model call in flight is in',
  resume: 'Let a paused build go on',
};

export const buildRoutes: Routes = async (app, services) => {
  const { directory } = services;

  app.post(
    '/v1/builds',
    {
      bodyLimit: REQUEST_BYTES,
      schema: { summary: 'Start a build', headers: StartHeaders, body: BuildRequest, response: { 202: Build } },
    },
    async ({ caller, body, headers }, reply) => {
      const build = await startBuild(services, caller, body, headers['idempotency-key']);
      return reply.code(202).header('location', `/v1/builds/${build.id}`).send(build);
    },
  );

  app.get(
    '/v1/builds',
    { schema: { summary: 'List builds', querystring: BuildQuery, response: { 200: BuildPage } } },
    ({ caller, query }) => listBuilds(directory, caller, query),
  );

  app.get(
    '/v1/builds/:id',
    { schema: { summary: 'Read a build', params: BuildParams, response: { 200: Build } } },
    async ({ caller, params }) => directory.describe(await directory.open(caller, params.id)),
  );

  app.delete(
    '/v1/builds/:id',
    { schema: { summary: 'Delete a build that has ended, all but its bill', params: BuildParams, response: DONE } },
    async ({ caller, params }, reply) => {
      await deleteBuild(services, caller, params.id);
      return reply.code(204).send();
    },
  );

  for (const name of DECISION_NAMES) {
    const body = DECISION_BODIES[name];
    app.post(
      `/v1/builds/:id/${name}`,
      { schema: { summary: DECISION_SUMMARIES[name], params: BuildParams, body, response: { 202: Build } } },
      async (request, reply) =>
        reply.code(202).send(await decide(services, request.caller, request.params.id, { ...request.body, name })),
    );
  }
};
