// Flags are checked by the API's own schemas, and complaints name the flag rather than the field.
import type { z } from 'zod';
import { ApiError } from '../api/client.js';
import { describeIssues, UserError } from '../core/domain/errors.js';

const FLAG_OF_FIELD: Record<string, string> = {
  prompt: 'The prompt',
  prompts: 'A prompt',
  cases: 'Cases',
  budgetUsd: '--budget',
  totalUsd: '--total',
  warnUsd: '--warn',
  attachments: '--attach',
  hosts: '--host',
  settings: '--setting',
  q: '--search',
};

function flagOf([field = '', part]: readonly PropertyKey[]): string {
  const name = field === 'models' ? `${String(part)}Model` : String(field);
  return FLAG_OF_FIELD[name] ?? `--${name.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

export function checkFlags<Schema extends z.ZodType>(schema: Schema, fields: unknown): z.output<Schema> {
  const parsed = schema.safeParse(fields, { error: cureFor });
  if (parsed.success) return parsed.data;
  const issues = parsed.error.issues.map(({ path, message }) => ({ path: [], message: `${flagOf(path)}: ${message}` }));
  throw new UserError(`${describeIssues({ issues })}.`);
}

/** The service begins such a refusal with the request's field, which the user knows as a flag. */
export function refuseByFlag(error: unknown): never {
  if (!(error instanceof UserError || (error instanceof ApiError && error.status === 400))) throw error;
  throw new UserError(error.message.replace(/^[a-z][\w.]*(?=: )/, (field) => flagOf(field.split('.'))));
}

/** For the complaints to which a schema gives no words of its own. */
function cureFor(issue: z.core.$ZodRawIssue): string | undefined {
  if (issue.code === 'invalid_value') return `must be one of ${issue.values.join(', ')}`;
  if (issue.code === 'invalid_type' && ['number', 'int'].includes(issue.expected)) return 'must be a whole number';
  return undefined;
}

/** A plain decimal, with or without a dollar sign. Anything else, such as "1,5", is left for the schema to refuse. */
export function numberOf(text: string | undefined): number | string | undefined {
  const digits = text?.trim().replace(/^\$/, '');
  return digits && /^-?(\d+\.?\d*|\.\d+)$/.test(digits) ? Number(digits) : text;
}

/** `--waive C1,C2` means the same as `--waive C1 C2`. */
export const itemsOf = (words: string[] | undefined): string[] | undefined =>
  words?.flatMap((word) => word.split(/[\s,]+/)).filter(Boolean);
