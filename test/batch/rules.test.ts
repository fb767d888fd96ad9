import fc from 'fast-check';
import { expect, test } from 'vitest';
import { listProblems, readEntries } from '../../core/domain/batch-file.js';
import { BatchRequest } from '../../core/domain/batch.js';
import { newPool, Pool } from '../../core/domain/pool.js';

const poolOf = (totalUsd, concurrency, members) =>
  new Pool(
    newPool({
      id: 'batch',
      team: 'a',
      createdAt: '',
      fingerprint: '',
      totalUsd,
      concurrency,
      members: members.map((member, at) => ({ id: `b${at}`, team: 'a', ...member })),
    }),
  );
const caps = (...amounts) => amounts.map((capUsd) => ({ capUsd }));
const idsOf = (members) => members.map(({ id }) => id);

test('whatever its builds do, a pool never promises more than its total, and loses nothing', () => {
  const usd = fc.integer({ min: 1, max: 5000 }).map((cents) => cents / 100);
  const move = fc.record({
    pick: fc.nat(),
    what: fc.constantFrom('running', 'waiting', 'shipped', 'failed', 'raise'),
    share: fc.integer({ min: 0, max: 100 }),
    moreUsd: usd,
  });
  const given = [
    usd,
    fc.integer({ min: 1, max: 4 }),
    fc.array(usd, { maxLength: 12 }),
    fc.array(move, { size: 'medium' }),
  ] as const;
  fc.assert(
    fc.property(...given, (third, concurrency, amounts, moves) => {
      const totalUsd = 3 * third;
      let pool = poolOf(totalUsd, concurrency, caps(...amounts));
      // What each build believes that it may spend, and what the ended ones did.
      const allowed = new Map<string, number>();
      let usedUsd = 0;
      for (const { pick, what, share, moreUsd } of moves) {
        const admitted = pool.admit();
        for (const { id, capUsd } of admitted) allowed.set(id, capUsd);
        const { counts, freeUsd, waitingFor } = pool.state;
        if (admitted.length) expect(counts.running).toBeLessThanOrEqual(concurrency);
        if (counts.running < concurrency) expect(pool.queued.filter(({ capUsd }) => capUsd < freeUsd)).toEqual([]);
        expect(waitingFor === 'budget').toBe(counts.queued > 0 && counts.running === 0);
        if (!allowed.size) {
          expect(freeUsd).toBeCloseTo(totalUsd - usedUsd);
          break;
        }

        const [id, capUsd] = [...allowed][pick % allowed.size];
        const spentUsd = (capUsd * share) / 100;
        if (what !== 'raise') pool.record({ id, status: what, costUsd: spentUsd / 2, heldUsd: spentUsd / 2 });
        else if (!pool.raiseCap(id, capUsd + moreUsd)) allowed.set(id, capUsd + moreUsd);
        if (what === 'shipped' || what === 'failed') {
          allowed.delete(id);
          usedUsd += spentUsd;
        }
        expect([...allowed.values()].reduce((sum, cap) => sum + cap, usedUsd)).toBeLessThanOrEqual(totalUsd + 1e-6);
        pool = new Pool(JSON.parse(JSON.stringify(pool.data)));
      }
    }),
    { seed: 5, numRuns: 150 },
  );
});

test('caps that add up to the total exactly all fit, and a later build passes one that does not', () => {
  expect(idsOf(poolOf(0.3, 9, caps(0.1, 0.1, 0.1)).admit())).toEqual(['b0', 'b1', 'b2']);
  expect(idsOf(poolOf(10, 9, caps(6, 6, 4)).admit())).toEqual(['b0', 'b2']);
});

test('teams take turns at the slots', () => {
  const members = ['a', 'a', 'a', 'b', 'b'].map((team) => ({ team, capUsd: 1 }));
  expect(idsOf(poolOf(10, 4, members).admit())).toEqual(['b0', 'b3', 'b1', 'b4']);
});

test('a request or a report that is repeated counts once', () => {
  const pool = poolOf(10, 1, caps(2));
  pool.admit();
  expect([pool.raiseCap('b0', 8), pool.raiseCap('b0', 8), pool.freeUsd]).toEqual([undefined, undefined, 2]);
  for (const _ of [1, 2]) pool.record({ id: 'b0', status: 'shipped', costUsd: 3, heldUsd: 1 });
  expect(pool.state).toMatchObject({ status: 'finished', freeUsd: 6, counts: { shipped: 1 } });
});

const read = (builds) => readEntries(BatchRequest.parse({ builds, totalUsd: 1, defaults: { budgetUsd: 7 } }));
const LINES = ['A timer', '{"prompt": "A café", "budgetUsd": 2}', '[beta] #1 fan site'];

test.each([
  ['a clean file', LINES.join('\n')],
  ['a file from Windows', `\uFEFF${LINES.join('\r\n')}\r\n`],
  ['blank lines, indents and comments', `\n# Tonight\n// exported\n  ${LINES.join(' \n\t\n  ')}\n\n`],
  ['a list', [LINES[0], JSON.parse(LINES[1]), LINES[2]]],
])('%s gives the same builds, with defaults under their own fields', (_, builds) => {
  expect(read(builds)).toMatchObject([
    { request: { prompt: 'A timer', budgetUsd: 7 } },
    { request: { prompt: 'A café', budgetUsd: 2 } },
    { request: { prompt: '[beta] #1 fan site', budgetUsd: 7 } },
  ]);
});

test('every problem is named by its line, and no piece of JSON is taken for a prompt', () => {
  const lines = ['[', '', '{"prompt": "A"},', '{"promt": "B"}', 'Fine', ']', '[{"prompt": "C"}]', '"prompt": "D",'];
  expect(listProblems(read(lines.join('\r\n')), 'line')).toEqual([
    expect.stringMatching(/^lines 1, 6-8: is neither a prompt nor a JSON object/),
    expect.stringMatching(/^line 3: is not valid JSON/),
    expect.stringMatching(/^line 4: prompt: is required.*promt: no such field/),
  ]);
});

test('a file with no build, or with too many, is refused', () => {
  expect(() => read('\n# Nothing\n')).toThrow('holds no build');
  expect(() => read('A timer\n'.repeat(1001))).toThrow('at most 1000');
});
