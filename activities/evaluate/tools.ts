import { z } from 'zod';
import { defineTool, type Tool } from '../../core/agent/step.js';
import { compiles } from '../../core/checks/kit/code.js';
import { ToolError } from '../../core/domain/errors.js';
import type { Criterion } from '../../core/domain/contract.js';
import { Bug } from '../../core/domain/round.js';
import type { Preset } from '../../core/domain/rubric.js';
import { ShortId } from '../../core/domain/spec.js';
import { oneLine, plural } from '../../core/domain/text.js';
import type { Claims } from '../../core/domain/verdict.js';
import type { CheckBook } from './check-book.js';

export const checkTool = (book: CheckBook, criteria: Criterion[]): Tool =>
  defineTool({
    name: 'check',
    description:
      'Runs a Playwright check from a fresh start of the app and records it as evidence. It is proof if it passes here and fails against a blank app. Send the checks for several criteria in one turn.',
    input: z.object({
      criterion: ShortId.describe(
        'The id of a criterion; or, for a bug outside the contract, a label of your own such as B1.',
      ),
      code: z.string().min(1).max(20_000).describe('The body of an async function.'),
    }),
    async run({ criterion: label, code }) {
      book.refuseSecretsIn(code);
      const criterion =
        criteria.find(({ id }) => id === label) ?? criteria.find(({ id }) => id.toLowerCase() === label.toLowerCase());
      const id = criterion?.id ?? label;
      const isFirst = !book.checks.some((check) => check.criterion === id && !check.replayed);
      const { check, shown } = await book.run({ criterion: id, code, controlled: false });
      const notes = [
        !criterion && `${id} is not a criterion, so this is recorded as a check for a bug outside the contract.`,
        criterion && isFirst && check.outcome === 'proof' && `Stay skeptical: is any part of ${id} still unchecked?`,
      ];
      return { ...shown, text: [`${id}: ${shown.text}`, ...notes].filter(Boolean).join('\n\n') };
    },
  });

export const saveHelpersTool = (book: CheckBook): Tool =>
  defineTool({
    name: 'save_helpers',
    description:
      'Saves functions, such as `async function login(page, name)`, that all check and browser code may call. It replaces what was saved before, so send all of them. Checks that use a changed helper are run again.',
    input: z.object({ code: z.string().max(50_000) }),
    async run({ code }) {
      if (!compiles(code))
        throw new ToolError('Nothing was saved: the code has a syntax error, or an `import` or `export`.');
      book.refuseSecretsIn(code);
      const rerun = await book.saveHelpers(code);
      const broken = rerun
        .filter(({ outcome }) => outcome !== 'proof')
        .map(({ criterion, reason }) => `- ${criterion}: ${oneLine(reason, 300)}`);
      const outcome = broken.length ? `These do not hold:\n${broken.join('\n')}` : 'All hold.';
      return { text: rerun.length ? `Saved, and ran ${plural(rerun.length, 'check')} again. ${outcome}` : 'Saved.' };
    },
  });

export function claimsSchema({ rubrics }: Preset): z.ZodType<Claims> {
  const score = z.object({
    reasoning: z.string().describe('What you saw, and the change that would raise the score most.'),
    score: z.number().min(0).max(10),
  });
  return z.object({
    criteria: z.array(
      z.object({
        id: z.string(),
        result: z.enum(['pass', 'fail']),
        finding: z
          .string()
          .default('')
          .describe(
            'For a fail: expected, observed, and how to reproduce it. For a pass after a failed check: why that check was wrong.',
          ),
      }),
    ),
    bugs: z.array(Bug).default([]).describe('Every defect that no failed criterion covers.'),
    scores: z.object(Object.fromEntries(rubrics.map(({ id }) => [id, score]))),
  });
}
