import { z } from 'zod';

/** A whole number that arrives as text, in a query or a variable. */
export function whole(least: number, most = 1_000_000_000): z.ZodCoercedNumber<number> {
  const cure = `must be a whole number from ${least} to ${most}`;
  return z.coerce.number<number>(cure).int(cure).min(least, cure).max(most, cure);
}
