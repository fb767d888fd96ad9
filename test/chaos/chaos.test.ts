// Builds run while every process is killed and frozen and the model misbehaves. `npm run chaos` is the long run.
import { readdirSync, readFileSync } from 'node:fs';
import { join, relative } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { expect, onTestFinished, test } from 'vitest';
import { BuildRecords } from '../../core/records/build-records.js';
import { diskStore } from '../../core/store/disk.js';
import { broken, emptyReply, stopped, withRandomFaults } from '../../simulator/faults.js';
import { tagIn } from '../durability/support.js';
import { until } from '../support/service.js';
import { APPS } from './apps.js';
import { processesIn, startCluster } from './cluster.js';
import { dice } from './dice.js';

const RUN =
  import.meta.env.MODE === 'long'
    ? { apps: Object.keys(APPS), builds: 50, atOnce: 8, calmMs: [2000, 8000], downMs: [1000, 20_000], minutes: 60 }
    : {
        apps: ['two-rounds', 'short-of-money'],
        builds: 4,
        atOnce: 4,
        calmMs: [300, 1500],
        downMs: [500, 2500],
        minutes: 12,
      };
/** The short run goes through the faults once; the long one until its builds have ended. */
const MOST_PASSES = import.meta.env.MODE === 'long' ? Infinity : 1;
const SEED = Number(process.env.CHAOS_SEED ?? 1);
const REPLY_MS = [100, 700];
const RAISE_USD = 2;
const BAD_REPLIES = [emptyReply(), broken('invalid-json'), stopped('max_tokens'), stopped('refusal')];
const ROUNDING_USD = 1e-6;

const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

/** The API may be dead, frozen or cut off from Temporal. */
const persistently = (what, request) =>
  until(
    what,
    () => request().catch((error) => (error.status && error.status !== 503 ? Promise.reject(error) : undefined)),
    RUN.minutes * 60,
  );

/** Acts as a build's owner: starts it, and raises its cap a little whenever it asks. */
async function seeThrough(fleet, { tag, app }, ids) {
  const { api, simulator } = fleet;
  const { script, options } = APPS[app];
  fleet.model.add(tag, script);
  const request = { prompt: `A counter for ${tag}.`, density: 'minimal', ...options };
  const { id } = await persistently(tag, () => api.start(request, tag));
  ids.set(tag, id);
  const billedUsd = () => sum(simulator.calls.filter(({ opening }) => tagIn(opening) === tag).map(({ usd }) => usd));

  for (let answered = 0; ; await sleep(500)) {
    const billedBefore = billedUsd();
    const build = await persistently(tag, () => api.build(id));
    expect(billedBefore, `the bill of ${tag}`).toBeLessThanOrEqual(build.budgetUsd);
    if (build.status === 'shipped') return { ...build, tag, app, billedUsd: billedUsd(), raises: answered };
    if (['queued', 'running'].includes(build.status) || build.card?.wait === answered) continue;
    expect(build.waitingFor, `${tag} is ${build.status}: ${build.card?.why}`).toBe('budget');
    answered = build.card.wait;
    const raise = { wait: answered, budgetUsd: build.budgetUsd + RAISE_USD };
    await persistently(tag, () =>
      api.decide(id, 'retry', raise).catch((error) => error.status === 409 || Promise.reject(error)),
    );
  }
}

/** Every shipped file, without the build's own name, or the hash of a contract that quotes it. */
async function sourceOf(fleet, { id, tag }) {
  const folder = await fleet.source(id);
  const files = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = files.map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(
    paths.map((path) => [
      relative(folder, path),
      readFileSync(path, 'utf8')
        .replaceAll(tag, '')
        .replace(/(?<=as agreed: `)\w+/, ''),
    ]),
  );
}

/** A call is in flight from its request until its reply is in the journal. Without `pid`, those of all workers. */
async function callsInFlight(fleet, ids, pid) {
  // A request that left just before the blow is still on its way.
  await sleep(200);
  const store = diskStore(join(fleet.home, 'store'));
  const starts = fleet.logged('The step began');
  const flying = [...ids].map(async ([tag, id]) => {
    const call = fleet.callsOf(tag).at(-1);
    if (!call || (pid && starts.findLast(({ build }) => build === id)?.pid !== pid)) return 0;
    const entries = await new BuildRecords(store, id).journal(call.key).slice();
    return entries.filter(({ type }) => type === 'reply').length > call.turn ? 0 : 1;
  });
  return sum(await Promise.all(flying));
}

async function wreakHavoc({ faults, fleet, diedByThemselves }, ids, isOver) {
  const { between, pick, shuffled } = dice(SEED, 'faults');
  const tally = { faults: {}, callsInFlight: 0 };
  async function struck(pid) {
    const count = await callsInFlight(fleet, ids, pid);
    tally.callsInFlight += count;
  }
  for (let pass = 0; pass < MOST_PASSES && !isOver(); pass++) {
    for (const name of shuffled([...Object.keys(faults), 'worker killed'])) {
      await sleep(between(RUN.calmMs));
      if (isOver()) break;
      await faults[name]({ worker: pick([0, 1]), ms: between(RUN.downMs), struck });
      tally.faults[name] = (tally.faults[name] ?? 0) + 1;
      expect(diedByThemselves(), `after "${name}"`).toEqual([]);
    }
  }
  return tally;
}

test(`${RUN.builds} builds come through chaos with seed ${SEED}`, { timeout: RUN.minutes * 60_000 }, async () => {
  const latency = dice(SEED, 'latency');
  let requests = 0;
  const cluster = await startCluster((model) => {
    const slow = (request) => Promise.all([model(request), sleep(latency.between(REPLY_MS))]).then(([turn]) => turn);
    const faulty = withRandomFaults(slow, { seed: SEED, also: BAD_REPLIES });
    return (request) => (tagIn(request.opening).startsWith('calm-') ? model(request) : (requests++, faulty(request)));
  });
  const { fleet } = cluster;
  onTestFinished(cluster.stop);

  const calm = await Promise.all(RUN.apps.map((app) => seeThrough(fleet, { tag: `calm-${app}`, app }, new Map())));
  const calmCalls = fleet.callsOf().length;

  const [ids, inTurn, startedAt] = [new Map(), pLimit(RUN.atOnce), Date.now()];
  const orders = Array.from({ length: RUN.builds }, (_, at) => ({
    tag: `build-${at}-of-chaos`,
    app: RUN.apps[at % RUN.apps.length],
  }));
  let over = false;
  const building = inTurn.map(orders, (order) => seeThrough(fleet, order, ids)).finally(() => (over = true));
  const havoc = wreakHavoc(cluster, ids, () => over);
  // No process may be started or left frozen behind a failed test.
  onTestFinished(() => ((over = true), havoc.catch(() => undefined)));
  const [builds, tally] = await Promise.all([building, havoc]);

  const figures = {
    seconds: Math.round((Date.now() - startedAt) / 1000),
    ...tally,
    requests,
    modelFaults: requests - (fleet.callsOf().length - calmCalls),
    repeatedCalls: fleet.repeatedCalls(),
    ...Object.fromEntries(
      ['raises', 'billedUsd', 'costUsd', 'heldUsd'].map((name) => [name, sum(builds.map((build) => build[name]))]),
    ),
  };
  console.info(figures);

  const sources = Object.fromEntries(
    await Promise.all(calm.map(async (build) => [build.app, await sourceOf(fleet, build)])),
  );
  for (const build of builds) {
    const { tag, app, billedUsd, costUsd, heldUsd, budgetUsd } = build;
    const verdicts = ({ rounds }) => rounds.map(({ verdict }) => verdict);
    expect(await sourceOf(fleet, build), tag).toEqual(sources[app]);
    expect(verdicts(build), tag).toEqual(verdicts(calm.find((one) => one.app === app)));
    expect(await fleet.events(build.id, 'round'), tag).toHaveLength(build.rounds.length);
    const amounts = [costUsd - ROUNDING_USD, billedUsd, costUsd + heldUsd + ROUNDING_USD, budgetUsd + 2 * ROUNDING_USD];
    expect(amounts, tag).toEqual(amounts.toSorted((a, b) => a - b));
  }
  expect(figures.repeatedCalls).toBeLessThanOrEqual(figures.callsInFlight);
  expect(fleet.simulator.refusals).toEqual([]);
  expect(fleet.logged('The step failed')).toEqual([]);

  await cluster.stop();
  expect(processesIn(...cluster.folders)).toEqual([]);
  for (const folder of [cluster.temp, join(fleet.home, 'work'), join(fleet.home, 'tmp')])
    expect(readdirSync(folder), folder).toEqual([]);
});
