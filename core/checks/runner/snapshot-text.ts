const NOT_A_CONTROL =
  /^\s*- '?(generic|list|listitem|paragraph|heading|main|banner|contentinfo|navigation|strong|emphasis|row|rowgroup|cell|columnheader|table|status)\b/;

const withoutIdleRef = (line: string): string =>
  NOT_A_CONTROL.test(line) && !line.includes('[cursor=pointer]')
    ? line.replace(/( \[active\])? \[ref=\w+\]/, '')
    : line.replace(' [cursor=pointer]', '');

/**
 * Drops what a model cannot use: nameless wrappers, cursor shapes, refs on what cannot be acted on, and the name of
 * a row, which repeats its cells.
 */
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
  return lines
    .join('\n')
    .replace(/^(\s*- )'?row ".*"( \[[^"]*\])?'?:$/gm, '$1row$2:')
    .replace(/:\n\s*- \/url: /g, ' → ');
}

const LONG_RUN = 12;

const shapeOf = (line = ''): string =>
  line.replace(/(?<=^\s*- )'?option .*/, 'option').replace(/ \[ref=\w+\]|\d+/g, '#');

function shortened(run: string[]): string[] {
  const middle = run.slice(2, -1);
  const [, indent, isOption] = /^(\s*)(- option)?/.exec(shapeOf(run[0])) ?? [];
  const selected = middle.filter((line) => isOption && line.includes('[selected]'));
  const more = `… ${middle.length - selected.length} more${isOption ? ' options' : ', alike but for their numbers'}`;
  return [...run.slice(0, 2), ...selected, `${indent}${more}`, ...run.slice(-1)];
}

/** Shortens a long list of options, and long runs of lines that differ only in their numbers, such as a grid's cells. */
export function withoutRepeats(snapshot: string): string {
  const runs: string[][] = [];
  for (const line of snapshot.split('\n')) {
    const run = runs.at(-1);
    if (run && shapeOf(run[0]) === shapeOf(line)) run.push(line);
    else runs.push([line]);
  }
  return runs.flatMap((run) => (run.length >= LONG_RUN ? shortened(run) : run)).join('\n');
}
