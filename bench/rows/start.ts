// How long a person waits before anything happens.
import { atMost, type Figure, median, ms } from '../figures.js';
import { commandTime } from '../meters.js';
import { CLI, Product } from '../sides/product.js';

const RUNS = 5;

async function untilFirstCall(product: Product): Promise<number> {
  const player = product.cast([]);
  const postedAt = performance.now();
  await product.begin(player, { density: 'lean' });
  await player.done;
  return performance.now() - postedAt;
}

export async function startUp(): Promise<Figure[]> {
  const [bare, help] = [await commandTime(RUNS, ['-e', '0']), await commandTime(RUNS, [CLI, '--help'])];
  const starts: number[][] = [];
  while (starts.length < 3) {
    starts.push(
      await new Product().use(async (product) => [
        product.readyMs,
        await untilFirstCall(product),
        await untilFirstCall(product),
      ]),
    );
  }
  const typical = (at: number): number => median(starts.map((times) => Number(times[at])));
  return [
    { work: '`node -e 0`', ours: ms(bare) },
    atMost('`autobuild --help`', ms, help, 300),
    atMost('`autobuild serve` until ready, on a new data folder', ms, typical(0), 4000),
    atMost("POST until the first model call, a service's first build", ms, typical(1), 1000),
    atMost('… its second', ms, typical(2), 1000),
  ];
}
