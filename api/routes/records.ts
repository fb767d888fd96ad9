// What is recorded about one build, in more detail than the build itself.
import { z } from 'zod';
import { Round } from '../../core/domain/round.js';
import type { BuildRecords } from '../../core/records/build-records.js';
import { attachmentKey } from '../../core/records/intake.js';
import { diffCommits } from '../../core/sandbox/git/repository.js';
import { plural } from '../../core/domain/text.js';
import { whole } from '../../core/domain/whole.js';
import { factsOf } from '../builds/directory.js';
import { readPage } from '../builds/page.js';
import { transcriptEntry } from '../builds/transcript.js';
import { Problem } from '../problem.js';
import { Brief, BuildParams, Costs, Range, RoundDiff, StepList, Transcript } from '../schemas.js';
import type { Routes } from './route.js';

const COST_POINTS = 100;
const TRANSCRIPT_PAGE = 20;

const RoundParams = BuildParams.extend({ number: whole(1) });
const StepParams = BuildParams.extend({ key: z.string() });

async function briefOf(records: BuildRecords): Promise<Brief> {
  const { order, state, spec } = await factsOf(records);
  const { prompt, fingerprint: _fingerprint, attachments, settings, ...options } = order;
  return {
    prompt,
    options: { ...options, settings: Object.keys(settings) },
    attachments: attachments.map((name, at) => ({ name, file: attachmentKey(at) })),
    spec,
    contracts: await records.contracts(state.sprint),
    guidance: await records.guidance.slice(),
  };
}

async function roundOf(records: BuildRecords, number: number): Promise<Round> {
  const { rounds } = await factsOf(records);
  const round = rounds[number - 1];
  if (!round)
    throw new Problem(404, `There is no round ${number}; the build has ${plural(rounds.length, 'graded round')}.`);
  return round;
}

/** Ledger entries are running totals, so evenly spaced ones draw the same line as all of them. */
async function costsOf({ ledger }: BuildRecords): Promise<Costs> {
  const length = await ledger.length();
  const count = Math.min(length, COST_POINTS);
  const indexes = Array.from({ length: count }, (_, at) => Math.round((at * (length - 1)) / Math.max(1, count - 1)));
  const entries = await Promise.all(indexes.map((index) => ledger.at(index).read()));
  return { points: entries.map(({ at, costUsd }) => ({ at, costUsd })) };
}

export const recordRoutes: Routes = async (app, { directory }) => {
  app.get(
    '/v1/builds/:id/brief',
    { schema: { summary: 'What was asked for and agreed', params: BuildParams, response: { 200: Brief } } },
    async ({ caller, params }) => briefOf(await directory.open(caller, params.id)),
  );

  app.get(
    '/v1/builds/:id/rounds/:number',
    { schema: { summary: 'A graded round with its checks and scores', params: RoundParams, response: { 200: Round } } },
    async ({ caller, params }) => roundOf(await directory.open(caller, params.id), params.number),
  );

  app.get(
    '/v1/builds/:id/rounds/:number/diff',
    { schema: { summary: 'What a round changed', params: RoundParams, response: { 200: RoundDiff } } },
    async ({ caller, params: { id, number } }) => {
      const records = await directory.open(caller, id);
      const { commit: to } = await roundOf(records, number);
      const before = await (number > 1 ? records.round(number - 1) : records.origin).find();
      const from = before?.commit ?? null;
      return { from, to, ...(await diffCommits(records.store, from, to)) };
    },
  );

  app.get(
    '/v1/builds/:id/steps',
    { schema: { summary: "The agents' steps, in order", params: BuildParams, response: { 200: StepList } } },
    async ({ caller, params }) => {
      const keys = await (await directory.open(caller, params.id)).steps();
      return { steps: keys.map((key) => ({ key, phase: key.slice(key.indexOf('-') + 1) })) };
    },
  );

  app.get(
    '/v1/builds/:id/steps/:key',
    {
      schema: { summary: "A step's transcript", params: StepParams, querystring: Range, response: { 200: Transcript } },
    },
    async ({ caller, params: { id, key }, query }) => {
      const records = await directory.open(caller, id);
      if (!(await records.steps()).includes(key)) {
        throw new Problem(404, `There is no step "${key}"; GET /v1/builds/${id}/steps lists them.`);
      }
      const { entries, total } = await readPage(records.journal(key), query, TRANSCRIPT_PAGE);
      return { entries: entries.map(transcriptEntry), total };
    },
  );

  app.get(
    '/v1/builds/:id/costs',
    { schema: { summary: 'The cost over time', params: BuildParams, response: { 200: Costs } } },
    async ({ caller, params }) => costsOf(await directory.open(caller, params.id)),
  );
};
