import type { Figure } from '../figures.js';
import { buildBill } from './build.js';
import { fleet } from './fleet.js';
import { generatorBill } from './generator.js';
import { memory } from './memory.js';
import { replayTime } from './replay.js';
import { scale } from './scale.js';
import { startUp } from './start.js';
import { walkThrough } from './todo.js';
import { turnTime } from './turn.js';

/** Timings come first, and what load cannot disturb last. */
export const ROWS: Record<string, () => Promise<Figure[]>> = {
  start: startUp,
  turn: turnTime,
  todo: walkThrough,
  fleet,
  scale,
  memory,
  generator: generatorBill,
  build: buildBill,
  replay: replayTime,
};
