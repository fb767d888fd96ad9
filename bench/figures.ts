// What a row of the benchmark reports, and how that is printed.

export interface Figure {
  work: string;
  ours: string;
  peer?: string;
  /** Absent where a figure is given for information. */
  target?: { text: string; met: boolean };
}

export const sum = (values: number[]): number => values.reduce((total, value) => total + value, 0);

/** By nearest rank. */
export function quantile(values: number[], share: number): number {
  const found = values.toSorted((a, b) => a - b)[Math.max(0, Math.ceil(share * values.length) - 1)];
  if (found === undefined) throw new Error('Nothing was measured.');
  return found;
}

export const median = (values: number[]): number => quantile(values, 0.5);

export type Unit = (value: number) => string;

export const count: Unit = (value) => Math.round(value).toLocaleString('en-US');
export const ms: Unit = (value) => `${value < 100 ? value.toFixed(1) : count(value)} ms`;
export const kilobytes: Unit = (bytes) => `${(bytes / 1e3).toFixed(1)} KB`;
export const megabytes: Unit = (bytes) => `${(bytes / 1e6).toFixed(1)} MB`;

export function against(work: string, unit: Unit, ours: number, peer: number, mostRatio?: number): Figure {
  const ratio = ours / peer;
  return {
    work,
    ours: `${unit(ours)} (${ratio.toFixed(2)}×)`,
    peer: unit(peer),
    target: mostRatio === undefined ? undefined : { text: `≤ ${mostRatio}×`, met: ratio <= mostRatio },
  };
}

export const atMost = (work: string, unit: Unit, ours: number, most: number): Figure => ({
  work,
  ours: unit(ours),
  target: { text: `≤ ${unit(most)}`, met: ours <= most },
});

/** What counts as flat when the input grows tenfold. */
const MOST_GROWTH = 1.5;

export const flat = (work: string, unit: Unit, usual: number, tenfold: number): Figure => ({
  work,
  ours: `${unit(usual)} → ${unit(tenfold)}`,
  target: { text: `grows ≤ ${MOST_GROWTH}×`, met: tenfold <= usual * MOST_GROWTH },
});

const line = (cells: string[]): string => `| ${cells.join(' | ')} |`;

export const TABLE_HEAD = `${line(['Work', 'autobuild', 'Peer', 'Target', 'Met'])}\n|---|---|---|---|---|`;

export const tableRow = ({ work, ours, peer = '', target }: Figure): string =>
  line([work, ours, peer, target?.text ?? '', target ? (target.met ? 'yes' : '**no**') : '']);
