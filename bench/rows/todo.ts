// The TodoMVC walk-through: add three, complete one, filter, edit, reload, and see the page.
import type { Turn } from '../../simulator/model.js';
import { browser, call } from '../../simulator/turns.js';
import { against, type Figure, kilobytes, median, ms, sum } from '../figures.js';
import type { Move } from '../player.js';
import type { Harness } from '../sides/harness.js';
import { Peer } from '../sides/peer.js';
import { Product } from '../sides/product.js';
import {
  ONE_BY_ONE,
  RUN_CODE,
  oneByOne,
  playwrightCode,
  RUN,
  runCode,
  WALK_THROUGH,
  withApp,
  writeApp,
} from '../todo-app.js';
import { afterThinking } from '../workspace.js';

const WALKS = 4;
/** Before its first walk, the model writes the code or the first call. */
const THINKING_MS = 2000;

interface Walked {
  /** With the start of the browser. */
  firstMs: number;
  laterMs: number;
  bytes: number;
}

async function walk(harness: Harness, turns: Turn[], before: Turn[] = []): Promise<Walked> {
  const labels = Array.from({ length: WALKS }, (_, at) => `walk ${at}`);
  const expects = { text: WALK_THROUGH.outcome };
  const moves = labels.flatMap((label) =>
    turns.map((turn): Move => ({ label, turn, ...(turn === turns.at(-1) && { expects }) })),
  );
  const player = await harness.play([
    ...before.map((turn) => ({ label: 'before', turn })),
    ...moves.map((move, at) => (at ? move : afterThinking(THINKING_MS, move))),
  ]);
  const [firstMs = NaN, ...later] = labels.map((label) => sum(player.labelled(label).map(({ waitedMs }) => waitedMs)));
  return { firstMs, laterMs: median(later), bytes: sum(player.labelled('walk 0').map(({ heardBytes }) => heardBytes)) };
}

const compare = (peerName: string, ours: Walked, peer: Walked, mostRatio: number): Figure[] => [
  against(`TodoMVC walk-through, ${peerName}: time`, ms, ours.laterMs, peer.laterMs, mostRatio),
  against("… the first time, with the browser's start", ms, ours.firstMs, peer.firstMs, mostRatio),
  against('… bytes shown to the model', kilobytes, ours.bytes, peer.bytes, mostRatio),
];

export const walkThrough = (): Promise<Figure[]> =>
  withApp(async (url) => {
    const ours = await new Product().use((product) =>
      walk(product, [browser(playwrightCode(WALK_THROUGH))], [writeApp(product.hands), call('run_app', RUN)]),
    );
    const usual = await new Peer('default', ONE_BY_ONE).use((peer) => walk(peer, oneByOne(WALK_THROUGH, url)));
    const tuned = await new Peer('tuned', RUN_CODE).use((peer) =>
      walk(peer, [runCode(WALK_THROUGH, url, "page.locator('body').ariaSnapshot()")]),
    );
    return [...compare('one call a turn', ours, usual, 0.5), ...compare('run-code tool', ours, tuned, 1)];
  });
