// What each further generator adds to the memory of a harness and all its processes.
import { setTimeout as sleep } from 'node:timers/promises';
import { against, type Figure, megabytes } from '../figures.js';
import { pssOf } from '../meters.js';
import { movesOf } from '../player.js';
import type { Harness } from '../sides/harness.js';
import { Peer } from '../sides/peer.js';
import { Product } from '../sides/product.js';
import { trajectory } from '../trajectory.js';
import { scaffold } from '../workspace.js';

const FIRST = 2;
const FURTHER = 8;
const TURNS = 20;
const SETTLE_MS = 2000;

async function perGenerator(harness: Harness): Promise<number> {
  const { hands } = harness;
  async function withMore(generators: number): Promise<number> {
    const moves = [...scaffold(hands, 300), ...movesOf(trajectory(TURNS, 1), hands, 'work')];
    await Promise.all(Array.from({ length: generators }, () => harness.play(moves)));
    await sleep(SETTLE_MS);
    return pssOf(harness.pid);
  }
  const before = await withMore(FIRST);
  return ((await withMore(FURTHER)) - before) / FURTHER;
}

export async function memory(): Promise<Figure[]> {
  const ours = await new Product().use(perGenerator);
  const usual = await new Peer('default', { tools: [], flags: [] }).use(perGenerator);
  const tuned = await new Peer('tuned').use(perGenerator);
  return [
    against('Memory (PSS) for each further generator, default peer', megabytes, ours, usual, 0.25),
    against('… tuned peer, without Playwright MCP', megabytes, ours, tuned, 0.25),
  ];
}
