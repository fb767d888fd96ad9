import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Duration, durationMs, durationText } from '../../core/domain/duration.js';
import { findModel, MODELS, sumOf } from '../../core/domain/models.js';
import { fitCall, priceOf } from '../../core/domain/spend.js';
import { shorten, wellFormed } from '../../core/domain/text.js';

test('a call that fits can never cost more than the room it was given', () => {
  const tokens = fc.nat(300_000);
  const property = fc.property(
    fc.constantFrom(...Object.values(MODELS)),
    fc.double({ min: 0, max: 10, noNaN: true }),
    tokens,
    tokens,
    tokens,
    (spec, room, input, cacheWrite5m, cacheRead) => {
      const size = {
        promptTokens: input + cacheWrite5m + cacheRead,
        promptClass: 'cacheWrite5m',
        wantedOutputTokens: 64_000,
        leastOutputTokens: 16_000,
      };
      const fit = fitCall(spec, size, room);
      fc.pre(!!fit);
      expect(fit.maxTokens).toBeGreaterThanOrEqual(16_000);
      expect(fit.usd).toBeLessThanOrEqual(room + 1e-9);
      expect(
        sumOf(priceOf(spec, { input, cacheWrite5m, cacheWrite1h: 0, cacheRead, output: fit.maxTokens })),
      ).toBeLessThanOrEqual(fit.usd + 1e-9);
    },
  );
  fc.assert(property, { seed: 4, numRuns: 500 });
});

test('a long prompt pays the premium on every token', () => {
  const cost = (input) =>
    sumOf(priceOf(MODELS['claude-haiku-5-5'], { input, cacheWrite5m: 0, cacheWrite1h: 0, cacheRead: 0, output: 1000 }));
  expect(cost(100_000)).toBeCloseTo(0.0105);
  expect(cost(200_000)).toBeCloseTo(0.1025);
});

test('only priced models are found', () => {
  expect(findModel(MODELS, 'claude-haiku-4-5-20251001')).toBe(MODELS['claude-haiku-4-5']);
  expect(findModel(MODELS, 'constructor')).toBeUndefined();
});

test('durations need a unit, and survive being printed', () => {
  for (const bad of ['90', '-5m', 'x 5m y', 'soon', '', '0s', '5ms', '400d'])
    expect(Duration.safeParse(bad).success, bad).toBe(false);
  expect(durationMs(Duration.parse(' 1H 30m '))).toBe(5_400_000);
  fc.assert(
    fc.property(fc.nat(1e7), (seconds) => durationMs(durationText(seconds * 1000)) === seconds * 1000),
    { seed: 5 },
  );
});

test('shortening never splits a character', () => {
  const property = fc.property(fc.string({ unit: 'binary' }), fc.integer({ min: 1, max: 12 }), (text, length) => {
    const short = shorten(text, length);
    return short.length <= length && wellFormed(short) === short;
  });
  fc.assert(property, { seed: 6, numRuns: 500 });
});
