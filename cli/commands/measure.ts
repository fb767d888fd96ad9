import { AuditRequest } from '../../core/domain/audit.js';
import { linesOf } from '../../core/domain/batch-file.js';
import { CalibrationCase, CalibrationRequest, chooseCases } from '../../core/domain/calibration.js';
import { UserError } from '../../core/domain/errors.js';
import { readCalibrationSet } from '../../core/measure/calibration-set.js';
import { readUserText } from '../../core/user-file.js';
import type { SharedFlags } from '../definitions/measuring.js';
import { checkFlags, itemsOf, numberOf } from '../flags.js';
import { rejoinMeasurement, startMeasurement } from '../measuring/measure.js';
import { printResult, table } from '../terminal/output.js';

type AuditFlags = SharedFlags &
  Partial<Record<'file' | 'repeats' | 'variants' | 'kind' | 'scope' | 'grader' | 'timeLimit', string>>;

const sharedFields = ({ model, effort, budget, concurrency }: SharedFlags): object => ({
  model,
  effort,
  budgetUsd: numberOf(budget),
  concurrency: numberOf(concurrency),
});

/** The id of the measurement to rejoin, if one is named. */
function earlierId(words: string[], { resume, stop, json: _json, yes: _yes, ...others }: SharedFlags) {
  const id = resume ?? stop;
  if (id === undefined || (!words.length && !Object.keys(others).length && !(resume && stop))) return id;
  throw new UserError('--resume and --stop each take an id and no other setting; those were fixed at the start.');
}

async function listCases(wanted: string[], flags: SharedFlags): Promise<void> {
  const cases = chooseCases(await readCalibrationSet(), wanted).map((one) => CalibrationCase.parse(one));
  printResult(flags, cases, table(cases.map(({ name, bug }) => [name, bug ?? 'No bug.'])));
}

export async function calibrate(words: string[], flags: SharedFlags & { list?: boolean }): Promise<void> {
  const id = earlierId(words, flags);
  if (id !== undefined) return rejoinMeasurement(id, flags);
  const request = checkFlags(CalibrationRequest, {
    type: 'calibration',
    ...sharedFields(flags),
    cases: itemsOf(words),
  });
  return flags.list ? listCases(request.cases, flags) : startMeasurement(request, flags);
}

async function promptsOf(words: string[], file?: string): Promise<string[]> {
  if (words.length > 1 && !words.some((word) => word.includes(' ')))
    throw new UserError(`That would be ${words.length} prompts of one word each; put each prompt in quotes.`);
  const lines = file === undefined ? [] : linesOf(await readUserText(file)).map(({ line }) => line);
  if (words.length || lines.length) return [...words, ...lines];
  throw new UserError('There is no prompt; give each in quotes, or name a file with one a line with --file.');
}

export async function audit(words: string[], flags: AuditFlags): Promise<void> {
  const id = earlierId(words, flags);
  if (id !== undefined) return rejoinMeasurement(id, flags);
  const { kind, scope, grader, timeLimit } = flags;
  const request = checkFlags(AuditRequest, {
    type: 'audit',
    ...sharedFields(flags),
    prompts: await promptsOf(words, flags.file),
    repeats: numberOf(flags.repeats),
    variants: flags.variants === undefined ? undefined : itemsOf([flags.variants.toLowerCase()]),
    kind,
    scope,
    grader,
    timeLimit,
  });
  return startMeasurement(request, flags);
}
