// The bill for one generator that works for 600 turns.
import { dollars } from '../../core/domain/text.js';
import type { Call } from '../../simulator/server.js';
import { billOf, isRefresh, lostToExpiry, promptTokens } from '../bill.js';
import { against, count, type Figure } from '../figures.js';
import { movesOf } from '../player.js';
import type { Harness } from '../sides/harness.js';
import { Peer } from '../sides/peer.js';
import { Product } from '../sides/product.js';
import { trajectory } from '../trajectory.js';

const TURNS = 600;
const SEED = 1;

async function work(harness: Harness): Promise<{ calls: Call[]; resets: number }> {
  const player = await harness.play(movesOf(trajectory(TURNS, SEED), harness.hands, 'work'));
  return { calls: harness.simulator.calls, resets: player.labelled('summary').length };
}

export async function generatorBill(): Promise<Figure[]> {
  const [ours, usual, tuned] = await Promise.all([
    new Product(true).use(work),
    new Peer('default').use(work),
    new Peer('tuned').use(work),
  ]);
  const detail = (name: string, value: (side: typeof ours) => string): Figure => ({
    work: `… ${name}`,
    ours: value(ours),
    peer: `${value(usual)}; tuned ${value(tuned)}`,
  });
  return [
    against(`Bill for ${TURNS} generator turns, default peer`, dollars, billOf(ours.calls), billOf(usual.calls), 0.65),
    against('… tuned peer', dollars, billOf(ours.calls), billOf(tuned.calls), 1),
    detail('of which for expired cache entries', ({ calls }) => dollars(lostToExpiry(calls))),
    detail('of which to keep entries alive', ({ calls }) => dollars(billOf(calls.filter(isRefresh)))),
    detail('context resets', ({ resets }) => count(resets)),
    detail('tokens in the first request', ({ calls }) => count(Math.min(...calls.map(promptTokens)))),
  ];
}
