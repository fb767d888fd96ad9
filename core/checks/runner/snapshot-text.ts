const NOT_A_CONTROL =
  /^\s*- '?(generic|list|listitem|paragraph|heading|main|banner|contentinfo|navigation|strong|emphasis|row|rowgroup|cell|columnheader|table|status)\b/;

const withoutIdleRef = (line: string): string =>
  NOT_A_CONTROL.test(line) && !line.includes('[cursor=pointer]')
    ? line.replace(/( \[active\])? \[ref=\w+\]/, '')
    : line.replace(' [cursor=pointer]', '');

/** Drops what a model cannot use: nameless wrappers, cursor shapes, and refs on what cannot be acted on. */
export function tidy(snapshot: string): string {
  let wrappers: number[] = [];
  const lines = snapshot.split('\n').flatMap((raw) => {
    const line = withoutIdleRef(raw);
    const depth = line.search(/\S/);
    wrappers = wrappers.filter((wrapper) => wrapper < depth);
    if (line.trim() !== '- generic:') return [line.slice(2 * wrappers.length)];
    wrappers.push(depth);
    return [];
  });
  return lines.join('\n').replace(/:\n\s*- \/url: /g, ' → ');
}

const LONG_RUN = 12;

/** Shortens long runs of lines that differ only in their numbers, such as the empty cells of a grid. */
export function withoutRepeats(snapshot: string): string {
  const shapeOf = (line = ''): string => line.replace(/ \[ref=\w+\]|\d+/g, '#');
  const runs: string[][] = [];
  for (const line of snapshot.split('\n')) {
    const run = runs.at(-1);
    if (run && shapeOf(run[0]) === shapeOf(line)) run.push(line);
    else runs.push([line]);
  }
  const shortened = (run: string[]): string[] => [
    ...run.slice(0, 2),
    `${/^\s*/.exec(run[0] ?? '')?.[0]}… ${run.length - 3} more, alike but for their numbers`,
    ...run.slice(-1),
  ];
  return runs.flatMap((run) => (run.length >= LONG_RUN ? shortened(run) : run)).join('\n');
}
