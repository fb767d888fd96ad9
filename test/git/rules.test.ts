import fc from 'fast-check';
import { expect, it } from 'vitest';
import { nextLink } from '../../core/sandbox/git/checkpoints.js';
import { explainLeftOut, withinLimits } from '../../core/sandbox/git/limits.js';
import { isSecret } from '../../core/sandbox/git/paths.js';

const file = (path: string, bytes = 1) => ({ path, bytes, changedAtMs: 0, stamp: '' });
const limits = { fileBytes: 50, totalBytes: 200, files: 10 };

it('keeps chains short and whole over 6,000 checkpoints', () => {
  const chains: number[][] = [];
  let previous;
  for (let id = 0; id < 6000; id++) {
    const { number, base }: { number: number; base: number[] } = nextLink(previous);
    expect(base).toEqual(chains[base.at(-1) ?? -1] ?? []);
    previous = { number, chain: [...base, id] };
    chains.push(previous.chain);
  }
  expect(Math.max(...chains.map((chain) => chain.length))).toBe(10);
  expect(chains.filter((chain) => chain.length === 1)).toHaveLength(12);
});

it('keeps within every limit, and accounts for every file', () => {
  fc.assert(
    fc.property(fc.array(fc.nat(70), { maxLength: 20, size: 'max' }), (sizes) => {
      const files = sizes.map((bytes, index) => file(`${index % 3}/${index}`, bytes));
      const { kept, leftOut } = withinLimits(files, limits);
      expect(kept.length).toBeLessThanOrEqual(limits.files);
      expect(kept.filter(({ bytes }) => bytes > limits.fileBytes)).toEqual([]);
      expect(kept.reduce((sum, { bytes }) => sum + bytes, 0)).toBeLessThanOrEqual(limits.totalBytes);
      expect(new Set([...kept, ...leftOut])).toEqual(new Set(files));
    }),
    { seed: 1 },
  );
});

it('leaves out a crowded folder before the source beside it', () => {
  const uploads = Array.from({ length: 30 }, (_, index) => file(`server/uploads/${index}`));
  const source = [file('server/src/routes/a.js'), file('server/index.js'), file('package.json')];
  const { kept, leftOut } = withinLimits([...uploads, ...source], limits);
  expect(kept).toEqual(expect.arrayContaining(source));
  expect(explainLeftOut(leftOut, limits)).toContain('and 18 more files');
});

it('tells secrets from samples', () => {
  const secrets = ['.env', 'a/b/.env.local', '.ENV', '.env/key', '.env.example.bak', '.env.d/.env.example'];
  const others = ['.env.example', 'a/.env.local.sample', 'env.js', 'a.env.ts', '.environment'];
  expect([...secrets, ...others].filter(isSecret)).toEqual(secrets);
});
