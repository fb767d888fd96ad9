// The time from a model's reply to the next request.
import { against, type Figure, median, ms } from '../figures.js';
import type { Move, Player } from '../player.js';
import type { Harness } from '../sides/harness.js';
import { Peer } from '../sides/peer.js';
import { Product } from '../sides/product.js';
import { afterThinking, changes, scaffold, THINKING_MS } from '../workspace.js';

const FILES = 300;
const WARM_UP_PAIRS = 20;
const PAIRS = 30;

const relabelled = (prefix: string, moves: Move[]): Move[] =>
  moves.map((move) => ({ ...move, label: `${prefix} ${move.label}` }));

const work = (harness: Harness): Promise<Player> =>
  harness.play([
    ...scaffold(harness.hands, FILES),
    ...changes(harness.hands, WARM_UP_PAIRS),
    ...relabelled('instant', changes(harness.hands, PAIRS, WARM_UP_PAIRS)),
    ...relabelled('thinking', changes(harness.hands, PAIRS, WARM_UP_PAIRS + PAIRS)).map((move) =>
      afterThinking(THINKING_MS, move),
    ),
  ]);

export async function turnTime(): Promise<Figure[]> {
  const ours = await new Product().use(work);
  const peers = [await new Peer('default').use(work), await new Peer('tuned').use(work)];
  const compare = (name: string, label: string): Figure => {
    const typical = (player: Player): number => median(player.labelled(label).map(({ waitedMs }) => waitedMs));
    return against(name, ms, typical(ours), Math.min(...peers.map(typical)), 1);
  };
  return [
    compare(`Reply to next request, ${FILES} files: shell call`, 'thinking shell'),
    compare('… edit', 'thinking edit'),
    compare('… shell call, from a model that replies at once', 'instant shell'),
    compare('… edit, from a model that replies at once', 'instant edit'),
  ];
}
