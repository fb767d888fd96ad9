// The time from a model's reply to the next request.
import type { Site } from '../../core/sandbox/contract.js';
import type { Store } from '../../core/store/store.js';
import { against, type Figure, median, ms } from '../figures.js';
import { timeOf } from '../meters.js';
import type { Move, Player } from '../player.js';
import type { Harness } from '../sides/harness.js';
import { Peer } from '../sides/peer.js';
import { Product } from '../sides/product.js';
import { withSite } from '../site.js';
import { afterThinking, changes, scaffold, scaffolding, THINKING_MS } from '../workspace.js';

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

/** What a turn is made of, each part timed by itself. */
async function parts(site: Site, store: Store): Promise<Figure[]> {
  const sandbox = await site.open({ folder: site.workspace.folder });
  const shell = (command: string): Promise<unknown> => sandbox.shell(command, { timeoutMs: 60_000 });
  await shell(scaffolding(FILES));
  const times = { 'the command': [] as number[], 'a checkpoint': [] as number[], 'one flushed write': [] as number[] };
  for (let at = 0; at < PAIRS; at++) {
    times['the command'].push(await timeOf(() => shell(`echo '// ${at}' >> src/2/2.js; ls src/2`)));
    times['a checkpoint'].push(await timeOf(() => site.workspace.checkpoint()));
    times['one flushed write'].push(await timeOf(() => store.create(`log/${at}`, 'x'.repeat(1000))));
  }
  return Object.entries(times).map(([part, taken]) => ({ work: `… ${part} alone`, ours: ms(median(taken)) }));
}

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
    ...(await withSite(parts)),
  ];
}
