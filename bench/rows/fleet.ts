// A hundred builds that generate at once on one worker, while a client keeps reading them.
import { setTimeout as sleep } from 'node:timers/promises';
import { connectClient } from '../../worker/temporal/connect.js';
import { atMost, count, type Figure, median, megabytes, ms, quantile } from '../figures.js';
import { pssOf, timeOf } from '../meters.js';
import { movesOf, type Player } from '../player.js';
import { Product } from '../sides/product.js';
import { trajectory } from '../trajectory.js';
import { afterThinking, changes, scaffold, shipping } from '../workspace.js';

const BUILDS = 100;
const TURN_MS = 10_000;
const READS_PER_SECOND = 20;

/** Reads on a fixed schedule, so that a stall counts once for each request that it delays. */
async function readTimes(read: (at: number) => Promise<unknown>, until: Promise<unknown>): Promise<number[]> {
  const reads: Promise<number>[] = [];
  const timer = setInterval(() => reads.push(timeOf(() => read(reads.length))), 1000 / READS_PER_SECOND);
  await until.finally(() => clearInterval(timer));
  return Promise.all(reads);
}

/** A lost heartbeat, like any other failure, makes Temporal start an activity again. */
async function retriedSteps({ temporalAddress }: Product, ids: string[]): Promise<number> {
  const client = await connectClient(temporalAddress);
  const histories = await Promise.all(ids.map((id) => client.workflow.getHandle(id).fetchHistory()));
  await client.connection.close();
  const attempts = histories
    .flatMap(({ events }) => events ?? [])
    .map((event) => event.activityTaskStartedEventAttributes?.attempt);
  return attempts.filter((attempt) => Number(attempt) > 1).length;
}

async function hasSandbox({ played }: Player): Promise<void> {
  while (!played[0]?.waitedMs) await sleep(200);
}

async function generateAtOnce(product: Product): Promise<Figure[]> {
  const { hands, api } = product;
  const work = [...scaffold(hands, 40), ...changes(hands, 1), ...movesOf(trajectory(4, 1), hands, 'work')];
  const players = Array.from({ length: BUILDS }, () => product.cast(work.map((move) => afterThinking(TURN_MS, move))));
  const ids = await Promise.all(
    players.map((player, at) => sleep((at * TURN_MS) / BUILDS).then(() => product.begin(player, { kind: 'cli' }))),
  );
  const read = (at: number): Promise<unknown> => (at % 4 ? api.build(String(ids[at % BUILDS])) : api.list());
  const starting = await readTimes(read, Promise.all(players.map((player) => hasSandbox(player))));
  const longestStart = Math.max(...players.map(({ played }) => Number(played[0]?.waitedMs)));
  // Only for as long as all are at work.
  const times = await readTimes(read, Promise.race(players.map(({ done }) => done)));
  const memory = pssOf(product.pid);
  await Promise.all(players.map(({ done }) => done));
  const waits = players.flatMap(({ played }) => played.slice(1).map(({ waitedMs }) => waitedMs));

  for (const player of players) player.goOn(shipping(hands));
  for (const id of ids) await product.shipped(id);
  return [
    atMost(`${BUILDS} builds at once, a turn every ${TURN_MS / 1000} s: API p99`, ms, quantile(times, 0.99), 100),
    { work: '… while all ask for their sandbox within 10 s', ours: ms(quantile(starting, 0.99)) },
    { work: '… the longest wait for a sandbox', ours: ms(longestStart) },
    atMost('… lost heartbeats or other retries until all had shipped', count, await retriedSteps(product, ids), 0),
    { work: '… reply to next request, median and p99', ours: `${ms(median(waits))}, ${ms(quantile(waits, 0.99))}` },
    { work: '… memory (PSS) of service, Temporal and sandboxes', ours: megabytes(memory) },
  ];
}

export const fleet = (): Promise<Figure[]> => new Product().use(generateAtOnce);
