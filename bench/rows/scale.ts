// Ten times the usual size: turns in a step, files in a workspace, builds in the list.
import { join } from 'node:path';
import pLimit from 'p-limit';
import type { Build } from '../../core/domain/build.js';
import { BuildRecords } from '../../core/records/build-records.js';
import { addToCatalog } from '../../core/records/catalog.js';
import { buildIdFor } from '../../core/records/intake.js';
import { diskStore } from '../../core/store/disk.js';
import { type Figure, flat, median, megabytes, ms } from '../figures.js';
import { pssOf } from '../meters.js';
import { type Move, movesOf, type Player } from '../player.js';
import { Product } from '../sides/product.js';
import { surfaceTimes } from '../surface.js';
import { trajectory } from '../trajectory.js';
import { afterThinking, changes, scaffold, shipping, THINKING_MS } from '../workspace.js';

const USUAL = { turns: 600, files: 300, builds: 500 };
const TIMES = 10;

/** The median time from reply to request over some more moves. */
async function turnMs(player: Player, moves: Move[]): Promise<number> {
  const before = player.played.length;
  player.goOn(moves);
  await player.done;
  return median(player.played.slice(before).map(({ waitedMs }) => waitedMs));
}

async function editAndShip(product: Product, player: Player, id: string, files: number) {
  const { hands } = product;
  await turnMs(player, [...scaffold(hands, files), ...changes(hands, 5)]);
  const instantMs = await turnMs(player, changes(hands, 15, 5));
  const thinkingMs = await turnMs(
    player,
    changes(hands, 15, 20).map((move) => afterThinking(THINKING_MS, move)),
  );
  player.goOn(shipping(hands));
  return { instantMs, thinkingMs, build: await product.shipped(id) };
}

/** Stores ended builds as copies of one, with what lists read of them. */
async function addCopies({ home }: Product, build: Build, copies: number): Promise<void> {
  const store = diskStore(join(home, 'store'));
  const order = await new BuildRecords(store, build.id).order.read();
  await pLimit(32).map(Array.from({ length: copies }), async () => {
    const own = { id: buildIdFor(order.team), createdAt: new Date().toISOString() };
    const records = new BuildRecords(store, own.id);
    await Promise.all([records.order.write({ ...order, ...own }), records.summary.write({ ...build, ...own })]);
    await addToCatalog(store, { ...order, ...own });
  });
}

async function grow(product: Product): Promise<Figure[]> {
  const { turns, files, builds } = USUAL;
  const begin = async (): Promise<[Player, string]> => {
    const player = product.cast([]);
    return [player, await product.begin(player, { kind: 'cli' })];
  };
  const small = await editAndShip(product, ...(await begin()), files);

  const [player, id] = await begin();
  const stretches: { ms: number; memory: number }[] = [];
  while (stretches.length < TIMES) {
    const moves = movesOf(trajectory(turns, stretches.length), product.hands, 'work');
    stretches.push({ ms: await turnMs(player, moves), memory: pssOf(product.pid) });
  }
  const [first, last] = [stretches[0], stretches.at(-1)];
  const large = await editAndShip(product, player, id, files * TIMES);

  await addCopies(product, small.build, builds - 2);
  const usualPages = await surfaceTimes(product, small.build.id);
  await addCopies(product, small.build, builds * (TIMES - 1));
  const largePages = await surfaceTimes(product, large.build.id);
  const pages = [...usualPages].map(([name, usual]) => [name, usual, Number(largePages.get(name))] as const);

  return [
    flat(`Time per turn, ${turns} → ${turns * TIMES} turns`, ms, Number(first?.ms), Number(last?.ms)),
    flat('… memory (PSS) of service, Temporal and sandbox', megabytes, Number(first?.memory), Number(last?.memory)),
    flat(`Time per turn, ${files} → ${files * TIMES} files`, ms, small.thinkingMs, large.thinkingMs),
    flat('… from a model that replies at once', ms, small.instantMs, large.instantMs),
    ...pages
      .slice(0, 1)
      .map(([, ...times]) => flat(`A page of the list, ${builds} → ${builds * TIMES} builds`, ms, ...times)),
    ...pages.slice(1).map(([name, ...times]) => ({ ...flat(name, ms, ...times), target: undefined })),
  ];
}

export const scale = (): Promise<Figure[]> => new Product().use(grow);
