import { execFile, type ExecFileOptions } from 'node:child_process';
import { readdirSync } from 'node:fs';
import { promisify } from 'node:util';
import { orElse, readProc } from '../core/sandbox/inside/processes.js';
import { median, sum } from './figures.js';

function family(pid: number): number[] {
  const children = orElse(() => readdirSync(`/proc/${pid}/task`), []).flatMap(
    (thread) => readProc(`/proc/${pid}/task/${thread}/children`).match(/\d+/g) ?? [],
  );
  return [pid, ...children.map(Number).flatMap(family)];
}

/** The memory of a process and all below it, in bytes, with each shared page split among those who share it. */
export const pssOf = (pid: number): number =>
  sum(family(pid).map((one) => 1024 * Number(/^Pss: +(\d+)/m.exec(readProc(`/proc/${one}/smaps_rollup`))?.[1] ?? 0)));

export async function timeOf(action: () => Promise<unknown>): Promise<number> {
  const startedAt = performance.now();
  await action();
  return performance.now() - startedAt;
}

/** The times of several runs, one after another. */
export async function timesOf(runs: number, action: () => Promise<unknown>): Promise<number[]> {
  const times: number[] = [];
  while (times.length < runs) times.push(await timeOf(action));
  return times;
}

/** The median time of a Node program, which must succeed. */
export const commandTime = async (runs: number, args: string[], options: ExecFileOptions = {}): Promise<number> =>
  median(await timesOf(runs, () => promisify(execFile)(process.execPath, args, { maxBuffer: Infinity, ...options })));
