import { z } from 'zod';
import { Duration } from './duration.js';
import { DEFAULT_MODEL, Density } from './models.js';
import { AppKind } from './work.js';

const MAX_PROMPT_LENGTH = 100_000;
export const MAX_ATTACHMENTS = 10;
export const MAX_ATTACHMENT_BYTES = 5_000_000;

export const BuildId = z.string().regex(/^[a-z0-9][a-z0-9-]{0,79}$/, 'must be the id of a build');
export const Usd = z.number('must be a number of dollars').positive('must be more than 0').max(1_000_000);
const ModelId = z.string().min(1).max(200);

export const HostPattern = z
  .string()
  .trim()
  .toLowerCase()
  .max(253)
  .regex(
    /^(\*\.)?([a-z0-9-]+\.)+[a-z][a-z0-9-]*$/,
    'must be a public host name, such as api.example.com or *.example.com',
  );

const RESERVED_SETTING = /^(PATH|HOME|PORT|SMTP_URL|ANTHROPIC_.*|.*_PROXY|NPM_CONFIG_.*|NODE_OPTIONS|LD_.*)$/;
const Settings = z
  .record(
    z.string(),
    z
      .string()
      .max(4000)
      .regex(/^[^\0]*$/, 'must not hold a NUL'),
  )
  .check((context) => {
    const names = Object.keys(context.value);
    const complain = (message: string): number =>
      context.issues.push({ code: 'custom', message, input: context.value });
    if (names.length > 50) complain('at most 50 are allowed');
    for (const name of names) {
      if (!/^[A-Z][A-Z0-9_]{0,63}$/.test(name)) complain(`"${name}" must be written like WEATHER_KEY`);
      else if (RESERVED_SETTING.test(name)) complain(`${name} is set by the sandbox; choose another name`);
    }
  });

const Attachment = z.strictObject({
  name: z.string().min(1).max(200),
  data: z
    .base64('must be the image file in base64')
    .max(Math.ceil(MAX_ATTACHMENT_BYTES / 3) * 4, 'must be an image of at most 5 MB'),
});

/** The parts of the harness that an audit can remove. Evaluation is not among them. */
export const ScaffoldPart = z.enum(['planner', 'sprints', 'contract', 'resets', 'examples', 'feedback']);
export type ScaffoldPart = z.infer<typeof ScaffoldPart>;

/** `contract` only agrees on criteria for the prompt, and `grade` only evaluates the build's origin. */
export const Task = z.enum(['contract', 'build', 'grade']);
export type Task = z.infer<typeof Task>;

export const BuildRequest = z.strictObject({
  prompt: z
    .string('is required: say what to build')
    .max(MAX_PROMPT_LENGTH, 'must be at most 100,000 characters')
    .trim()
    .min(1, 'is empty: say what to build'),
  model: ModelId.default(DEFAULT_MODEL).describe('For every role that `models` does not name.'),
  models: z.strictObject({ planner: ModelId, generator: ModelId, evaluator: ModelId }).partial().default({}),
  strongerModel: ModelId.optional().describe('Takes over as generator after a failed round.'),
  effort: z.enum(['low', 'medium', 'high']).optional().describe("How hard models think; by default, the model's own."),
  density: Density.optional().describe("How much scaffolding; by default chosen from the generator's model."),
  scope: z.enum(['ambitious', 'faithful']).default('ambitious').describe('`faithful` adds nothing to the prompt.'),
  mode: z.enum(['app', 'design']).default('app'),
  kind: AppKind.optional().describe('By default the planner decides, or the running app shows it.'),
  preset: z.string().max(100).optional().describe('A rubric preset; by default that of the kind of app.'),
  context: z.enum(['reset', 'compact']).default('reset'),
  maxRounds: z.int().min(1).max(50).optional().describe('Rounds for each sprint: 3, or 15 in design mode.'),
  budgetUsd: Usd.default(100),
  warnUsd: Usd.default(30),
  timeLimit: Duration.default('6h').describe('Working time; waits and outages do not count.'),
  approvePlan: z.boolean().default(false).describe('Wait for a person once the spec is written.'),
  ifUnanswered: z
    .strictObject({ after: Duration, decision: z.enum(['ship', 'abandon']) })
    .optional()
    .describe('Ends a wait that nobody answers. `ship` abandons a build that has nothing graded.'),
  attachments: z.array(Attachment).max(MAX_ATTACHMENTS).default([]).describe('Mock-ups: PNG, JPEG, GIF or WebP.'),
  hosts: z.array(HostPattern).max(20).default([]).describe('Public hosts that the app may reach.'),
  settings: Settings.default({}).describe("Test values for the app's environment. Agents see them; they never ship."),
  from: BuildId.optional().describe('A shipped or abandoned build whose repository and proofs this one starts from.'),
});
export type BuildRequest = z.infer<typeof BuildRequest>;
export type BuildRequestInput = z.input<typeof BuildRequest>;

/** A request as it was accepted: every default filled in, and never changed again. */
export const Order = BuildRequest.omit({ model: true, attachments: true, settings: true })
  .extend({
    id: BuildId,
    team: z.string(),
    createdAt: z.string(),
    models: z.object({ planner: z.string(), generator: z.string(), evaluator: z.string() }),
    density: Density,
    maxRounds: z.int(),
    /** File names; the images lie beside the order. */
    attachments: z.array(z.string()),
    settings: z.record(z.string(), z.string()),
    /** Tells a repeated request from another one under the same idempotency key. */
    fingerprint: z.string(),
    /** The batch, audit or calibration that the build belongs to. */
    parent: z.string().optional(),
    task: Task,
    /** The cap is a share of a measurement's, and no decision may raise it. */
    capIsFixed: z.boolean().optional(),
    without: z.array(ScaffoldPart),
  })
  .strip();
export type Order = z.infer<typeof Order>;

/** Whether a part of the harness is in use, given the build's density and mode. */
export function uses(
  { density, mode, without }: Pick<Order, 'density' | 'mode' | 'without'>,
  part: ScaffoldPart,
): boolean {
  if (without.includes(part)) return false;
  if (part === 'sprints') return density === 'full' && mode === 'app';
  return density !== 'minimal' || (part !== 'planner' && part !== 'contract');
}

export const hostMatches = (pattern: string, host: string): boolean =>
  pattern === '*' || pattern === host || (pattern.startsWith('*.') && host.endsWith(pattern.slice(1)));
