// A build's turns as a YAML file, and a model that replays them.
import { readFile, rename, writeFile } from 'node:fs/promises';
import { parse, stringify } from 'yaml';
import { z } from 'zod';
import { messageOf, UserError } from '../core/domain/errors.js';
import { Refusal } from './api/error.js';
import { STEPS, textOf } from './conversation.js';
import type { Model } from './model.js';
import { type Script, scriptedModel } from './script.js';

export const WrittenTurn = z
  .strictObject({
    text: z.string().regex(/\S/, 'Leave out text that is blank').optional(),
    calls: z
      .array(z.strictObject({ name: z.string(), input: z.record(z.string(), z.unknown()).default({}) }))
      .optional(),
  })
  .refine(({ text, calls }) => text ?? calls?.length, 'A turn needs text, calls or both');
export type WrittenTurn = z.infer<typeof WrittenTurn>;

const Recording = z.strictObject({
  format: z.literal(1, 'This version of autobuild reads format 1'),
  label: z.literal('model-written'),
  prompt: z.string().regex(/\S/, 'The prompt is blank'),
  /** The other fields of the build request. */
  options: z.record(z.string(), z.unknown()).default({}),
  steps: z.array(z.strictObject({ step: z.enum(STEPS), key: z.string(), turns: z.array(WrittenTurn).min(1) })),
});
export type Recording = z.infer<typeof Recording>;

/** `what` names the text in the error. */
export function readYaml<T>(schema: z.ZodType<T>, text: string, what: string): T {
  try {
    return schema.parse(parse(text));
  } catch (error) {
    throw new UserError(
      `${what} is not valid:\n${error instanceof z.ZodError ? z.prettifyError(error) : messageOf(error)}`,
    );
  }
}

export async function loadRecording(path: string): Promise<Recording> {
  const text = await readFile(path, 'utf8').catch((error: unknown) => {
    throw new UserError(`Cannot read the recording: ${messageOf(error)}`);
  });
  return readYaml(Recording, text, `The recording ${path}`);
}

export const toYaml = (value: unknown): string =>
  stringify(value, { blockQuote: 'literal', lineWidth: 0, aliasDuplicateObjects: false });

export async function saveRecording(path: string, recording: Recording): Promise<void> {
  await writeFile(`${path}.partial`, toYaml(recording));
  await rename(`${path}.partial`, path);
}

const squeeze = (text: string): string => text.replace(/\s+/g, ' ').trim();

/** Plays the recorded turns whatever the harness says, but only to a build of the recorded prompt. */
export function replayModel({ prompt, steps }: Recording): Model {
  const script: Script = Object.fromEntries(
    STEPS.map((kind) => [kind, steps.filter(({ step }) => step === kind).map(({ turns }) => turns)]),
  );
  const play = scriptedModel({ '': script }, { record: false });
  return (request) => {
    if (squeeze(`${request.opening} ${textOf(request.body.system)}`).includes(squeeze(prompt))) return play(request);
    throw new Refusal('This is a replay, which can build only its own prompt. Set ANTHROPIC_API_KEY to build another.');
  };
}
