import { z } from 'zod';
import { describeIssues, ToolError } from '../domain/errors.js';
import type { Role } from '../domain/spend.js';
import type { Setup, UserBlock } from '../domain/transcript.js';
import type { Shown } from '../sandbox/contract.js';

/** `run` throws `ToolError` to tell the model of its mistake; any other error is ours. */
export interface Tool<Output = Shown> {
  definition: Setup['tools'][number];
  run(input: unknown, signal: AbortSignal): Promise<Output>;
}

/** The call does not fit the tool's schema. */
export class InvalidCall extends ToolError {}

export function defineTool<Input, Output = Shown>(tool: {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  run(input: Input, signal: AbortSignal): Promise<Output> | Output;
}): Tool<Output> {
  const { $schema: _, ...schema } = z.toJSONSchema(tool.input, {
    io: 'input',
    // Bounds that only restate "an integer" would be read and paid for on every call.
    override: ({ jsonSchema }) => {
      if (jsonSchema.maximum === Number.MAX_SAFE_INTEGER) delete jsonSchema.maximum;
      if (jsonSchema.minimum === Number.MIN_SAFE_INTEGER) delete jsonSchema.minimum;
    },
  });
  return {
    definition: { name: tool.name, description: tool.description, input_schema: { ...schema, type: 'object' } },
    run: async (input, signal) => tool.run(parseCall(tool.input, input), signal),
  };
}

function parseCall<Input>(schema: z.ZodType<Input>, input: unknown): Input {
  const parsed = schema.safeParse(input);
  if (!parsed.success)
    throw new InvalidCall(`Nothing was done, because the input is invalid. ${describeIssues(parsed.error)}`);
  return parsed.data;
}

/** A role at work, as data. All three roles run through the one loop. */
export interface Step<Result> {
  key: string;
  role: Role;
  model: string;
  system(): Promise<string>;
  /** What every context of the step opens with. */
  brief(): Promise<UserBlock[]>;
  /** An accepted call of this ends the step with its result, which must be JSON. */
  finish: Tool<Result>;
  /** For a step that works over many turns, and so can be resumed midway and reset. */
  workshop?: Workshop;
}

export interface Workshop {
  tools: Tool[];
  /** The role's own state after a turn, as JSON. It is journaled with the turn's results and given back to `load`. */
  save(): Promise<unknown>;
  load(saved: unknown): Promise<void> | void;
  /** Said when another worker takes the step over. */
  resumed: string;
  /** Said when the budget or the time is nearly used up. */
  wrapUp?: string;
  /** What the harness itself knows of the work so far, for a fresh context. */
  progress?(): Promise<string>;
  /** Anything that the agent should be told with its next input. */
  takeNotices?(): string[];
}
