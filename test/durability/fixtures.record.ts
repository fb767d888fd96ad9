// `npm run fixtures`: runs every kind of workflow for real, and saves what that leaves behind. See docs/upgrading.md.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { homedir, hostname } from 'node:os';
import { dirname, join, relative } from 'node:path';
import { gzipSync } from 'node:zlib';
import { historyToJSON } from '@temporalio/common/proto-utils';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { packagePath } from '../../core/package-root.js';
import { FORMAT } from '../../core/records/document.js';
import { httpError } from '../../simulator/faults.js';
import { after, bash, propose, review, verdict } from '../../simulator/turns.js';
import { startEndpoint, TINY_CAP } from '../batch/support.js';
import { answerSpec, failingAnswer, workingAnswer } from '../support/answer.js';
import { counterContract } from '../support/counter.js';
import { startService, until } from '../support/service.js';
import { HISTORIES, PARKED_TAG, parkedScript, STORES } from './fixtures.js';

const { version } = JSON.parse(readFileSync(packagePath('package.json'), 'utf8'));
/** Prompts name the registries, and this machine's may be private. Nothing here installs a package. */
const PUBLIC_REGISTRIES = { npm_config_registry: 'https://registry.npmjs.org/', PIP_INDEX_URL: '' };

let service, endpoint;
let overloaded = true;
beforeAll(async () => {
  endpoint = await startEndpoint();
  service = await startService({
    env: { ...endpoint.env, ...PUBLIC_REGISTRIES, AUTOBUILD_OUTAGE_PATIENCE: '2s' },
    wrapModel: (model) => (request) =>
      overloaded && request.body.model === 'claude-sonnet-5' ? httpError(529) : model(request),
  });
});
afterAll(() => service.stop().finally(endpoint.close));

const ended = (id) => service.settled(id, ({ status }) => status !== 'waiting');
const handleOf = async (id) => (await service.temporal()).workflow.getHandle(id);
const negotiating = (...reviews) => ({
  plan: [[answerSpec()]],
  propose: [[propose(counterContract.slice(0, 1))]],
  review: reviews.map((turn) => [turn]),
});

/** Goes through each wait that a story has, and ships. */
async function shipped() {
  const script = { ...negotiating(review('Too vague.')), ...failingAnswer(1) };
  const id = await service.start('argued-over', script, { density: 'full', approvePlan: true, maxRounds: 1 });
  expect(await service.answer(id, 'retry')).toMatchObject({ waitingFor: 'contract' });
  expect(await service.answer(id, 'retry')).toMatchObject({ waitingFor: 'rounds' });
  expect(await service.answer(id, 'retry', { guidance: 'It is 42.' })).toMatchObject({ status: 'shipped' });
  return id;
}

async function parked() {
  const pause = async () => {
    await service.api.decide(await starting, 'pause');
    await until('the pause', async () => (await service.events(await starting, 'decision')).length);
  };
  const starting = service.start(PARKED_TAG, parkedScript(after(pause, bash('sleep 5; echo two >> log.txt'))));
  expect(await service.settled(await starting)).toMatchObject({ waitingFor: 'paused' });
  return starting;
}

async function outOfTimeAndCancelled() {
  const id = await service.start('out-of-time', workingAnswer(bash('sleep 600')), { timeLimit: '3s' });
  await service.settled(id);
  await (await handleOf(id)).cancel();
  await ended(id);
}

async function throughAnOutage() {
  const options = { model: 'claude-sonnet-5', maxRounds: 1, ifUnanswered: { after: '1s', decision: 'ship' } };
  const id = await service.start('long-outage', failingAnswer(1), options);
  await service.settled(id);
  overloaded = false;
  await ended(id);
}

async function continuedAsNew() {
  const id = await service.start('much-signalled', {}, { budgetUsd: TINY_CAP });
  await service.settled(id);
  for (let sent = 0; sent < 1000; sent += 50)
    await Promise.all(Array.from({ length: 50 }, () => service.signal(id, 'resume')));
  await service.answer(id, 'retry');
}

async function batch() {
  service.model.add('in-a-batch', workingAnswer());
  const builds = [{ prompt: 'The first in-a-batch.' }, { prompt: 'The second in-a-batch.' }];
  const defaults = { density: 'minimal', budgetUsd: TINY_CAP };
  const { id } = await service.api.startBatch({ builds, defaults, totalUsd: 1, concurrency: 1 });
  const waiting = await until('the batch to wait', async () => {
    const found = (await service.api.list({ status: 'waiting' })).builds.filter(({ parent }) => parent === id);
    return found.length === builds.length && found;
  });
  await service.api.raiseBatch(id, 20);
  await service.answer(waiting[0].id, 'retry', { budgetUsd: 10 });
  await service.api.abandonBatch(id);
  await (await handleOf(id)).result();
}

async function measurements() {
  service.model.add('under-audit', { ...negotiating(review()), ...workingAnswer() });
  service.model.add('', { evaluate: [[httpError(401), verdict({})]] });
  const audit = { type: 'audit', prompts: ['An answer under-audit.'], kind: 'cli', repeats: 1, variants: ['solo'] };
  for (const request of [audit, { type: 'calibration', cases: ['notes/intact'] }])
    await (await handleOf((await service.api.measure(request)).id)).result();
}

function save(folder, name, content, texts) {
  const machine = [dirname(service.home), packagePath('dist'), `${homedir()}/`, `@${hostname()}`];
  expect(machine.filter((mark) => texts.some((text) => text.includes(mark)))).toEqual([]);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, `${name}.json.gz`), gzipSync(JSON.stringify(content), { level: 9 }));
}

async function saveHistories() {
  const client = await service.temporal();
  const [histories, payloads] = [[], []];
  const scrub = (key, value) => {
    if (key === 'data' && typeof value === 'string') payloads.push(Buffer.from(value, 'base64').toString());
    if (key === 'stackTrace') return undefined;
    return typeof value === 'string' ? value.replaceAll(`@${hostname()}`, '@') : value;
  };
  for await (const { type, workflowId, runId } of client.workflow.list()) {
    if (type === 'webhook' && histories.some((saved) => saved.type === type)) continue;
    const history = await client.workflow.getHandle(workflowId, runId).fetchHistory();
    histories.push({ type, workflowId, history: JSON.parse(historyToJSON(history), scrub) });
  }
  save(HISTORIES, version, histories, [JSON.stringify(histories), ...payloads]);
}

function saveStore(ids) {
  const root = join(service.home, 'store');
  const files = readdirSync(root, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => relative(root, join(parentPath, name)))
    .filter((key) => Object.values(ids).some((id) => key.includes(id)))
    .map((key) => [key, readFileSync(join(root, key))]);
  const inBase64 = Object.fromEntries(files.map(([key, bytes]) => [key, bytes.toString('base64')]));
  const texts = files.map(([, bytes]) => bytes.toString());
  save(STORES, `${version}-format-${FORMAT}`, { ...ids, files: inBase64 }, texts);
}

test('records the histories and the stored builds of this version', { timeout: 1_800_000 }, async () => {
  const ids = { shipped: await shipped(), parked: await parked() };
  for (const story of [outOfTimeAndCancelled, throughAnOutage, continuedAsNew, batch, measurements]) await story();
  await saveHistories();
  saveStore(ids);
});
