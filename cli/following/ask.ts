// Asks a person at a terminal how to answer a wait.
import { setImmediate } from 'node:timers/promises';
import { type CommonOptions, confirm, isCancel, multiselect, select, text } from '@clack/prompts';
import type { z } from 'zod';
import type { DecisionCard } from '../../core/domain/card.js';
import { type Decision, DECISION_BODIES } from '../../core/domain/decision.js';
import { numberOf } from '../flags.js';
import { rest } from '../interruption.js';
import { plain } from '../terminal/output.js';

const TYPE_AHEAD_MS = 100;

class Cancelled extends Error {}

async function answer<T>(prompt: Promise<T>): Promise<Exclude<T, symbol>> {
  const value = await prompt;
  if (isCancel(value)) throw new Cancelled();
  return value as Exclude<T, symbol>;
}

/** An empty answer leaves the field out. */
async function field<T>(
  where: CommonOptions,
  message: string,
  schema: z.ZodType<T>,
  read: (typed: string) => unknown = (typed) => typed,
): Promise<T> {
  const parse = (typed = '') => schema.safeParse(typed.trim() ? read(typed) : undefined);
  const validate = (typed?: string): string | undefined => parse(typed).error?.issues[0]?.message;
  return parse(await answer(text({ ...where, message, placeholder: 'Enter to skip', validate }))).data as T;
}

async function changesFor(card: DecisionCard, where: CommonOptions): Promise<Decision | undefined> {
  const { shape } = DECISION_BODIES.retry;
  const guidance = await field(where, 'Guidance for the agents', shape.guidance);
  // Without guidance, a retry would approve the plan.
  if (card.reason === 'approval') return guidance ? { name: 'retry', guidance } : choose(card, where);
  const options = card.waivable.map((id) => ({ value: id, label: plain(id) }));
  const waive = options.length
    ? await answer(multiselect({ ...where, message: 'Criteria to go on without', options, required: false }))
    : undefined;
  const budgetUsd = await field(where, 'A new cap for the whole build, in dollars', shape.budgetUsd, numberOf);
  const timeLimit = await field(where, 'A new time limit for the whole build, such as 8h', shape.timeLimit);
  return { name: 'retry', guidance, waive, budgetUsd, timeLimit };
}

const RETRY_LABELS: Partial<Record<DecisionCard['reason'], [plain: string, changed: string]>> = {
  approval: ['Approve the plan', 'Send the plan back with guidance'],
  paused: ['Resume', 'Resume with guidance or new limits'],
};

async function choose(card: DecisionCard, where: CommonOptions): Promise<Decision | undefined> {
  const [retry, change] = RETRY_LABELS[card.reason] ?? ['Retry', 'Retry with guidance, waivers or new limits'];
  const options = [
    // First, so that a stray Enter decides nothing.
    { value: 'leave', label: 'Leave it waiting' },
    { value: 'retry', label: retry },
    { value: 'change', label: change },
    ...(card.ship === null ? [] : [{ value: 'ship', label: 'Ship the best graded round' }]),
    { value: 'abandon', label: 'Abandon' },
  ];
  const choice = await answer(select({ ...where, message: 'What now?', options }));
  if (choice === 'retry' || choice === 'ship') return { name: choice };
  if (choice === 'change') return changesFor(card, where);
  if (choice === 'leave') return undefined;
  const sure = await answer(confirm({ ...where, message: 'End this build for good?', initialValue: false }));
  return sure ? { name: 'abandon' } : choose(card, where);
}

/** Keys that were pressed while the build ran still wait in the terminal, and must not answer the question. */
async function dropTypeAhead(): Promise<void> {
  process.stdin.setRawMode(true).resume();
  await rest(TYPE_AHEAD_MS);
  // On a busy machine the timer can be due before the first read.
  await setImmediate();
  process.stdin.pause().setRawMode(false);
}

/** Nothing if the person leaves the build waiting, or the signal aborts. */
export async function askForDecision(card: DecisionCard, where: CommonOptions): Promise<Decision | undefined> {
  await dropTypeAhead();
  return choose(card, where).catch((error: unknown) =>
    error instanceof Cancelled ? undefined : Promise.reject(error),
  );
}
