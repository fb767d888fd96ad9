import { z } from 'zod';

const UNIT_MS = { s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const PART = /(\d+(?:\.\d+)?)\s*([smhd])\s*/gi;

export const durationMs = (text: string): number =>
  Math.round(
    [...text.matchAll(PART)].reduce(
      (sum, [, amount, unit]) => sum + Number(amount) * UNIT_MS[unit?.toLowerCase() as keyof typeof UNIT_MS],
      0,
    ),
  );

const CURE = 'must be a time from 1s to 365d with its unit, such as "90m" or "1h30m"';

export const Duration = z
  .string(CURE)
  .trim()
  .max(40, CURE)
  .refine((text) => !text.replace(PART, '') && durationMs(text) >= 1000 && durationMs(text) <= 365 * UNIT_MS.d, CURE);

/** The inverse of `durationMs`, to the second: "1h30m". */
export function durationText(ms: number): string {
  const seconds = Math.round(ms / 1000);
  const parts = { h: Math.floor(seconds / 3600), m: Math.floor(seconds / 60) % 60, s: seconds % 60 };
  const shown = Object.entries(parts).filter(([, amount]) => amount);
  return shown.map(([unit, amount]) => `${amount}${unit}`).join('') || '0s';
}
