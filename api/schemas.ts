// What the routes take and give, besides the domain's own schemas. The client imports only the types.
import { z } from 'zod';
import { Batch } from '../core/domain/batch.js';
import { Build } from '../core/domain/build.js';
import { Contract } from '../core/domain/contract.js';
import { Duration } from '../core/domain/duration.js';
import { BuildEvent } from '../core/domain/events.js';
import { ModelSpec } from '../core/domain/models.js';
import { BuildRequest, Order } from '../core/domain/request.js';
import { Rubric } from '../core/domain/rubric.js';
import { Spec } from '../core/domain/spec.js';
import { SpendLine } from '../core/domain/spend.js';
import { BuildStatus, WaitReason } from '../core/domain/state.js';
import { whole } from '../core/domain/whole.js';

const Moment = z.union(
  [z.iso.datetime({ offset: true }), z.iso.date()],
  'must be a day or a time, such as 2027-01-31 or 2027-01-31T18:00:00Z',
);

export const ProblemDocument = z.object({
  type: z.string(),
  title: z.string(),
  status: z.int(),
  detail: z.string().describe('The cause and the cure.'),
  errors: z.array(z.string()).optional().describe('For a batch: all that is wrong, by line.'),
});
export type ProblemDocument = z.infer<typeof ProblemDocument>;

export const Caller = z.object({
  team: z.string().describe('The team that its new builds belong to.'),
  operator: z.boolean().describe("Whether it sees every team's builds."),
});
export type Caller = z.infer<typeof Caller>;

export const Me = Caller.extend({
  temporalUrl: z.string().nullable().describe("The workflows in Temporal's UI; add a build's id. For the operator."),
});
export type Me = z.infer<typeof Me>;

export const BuildParams = z.object({ id: z.string() });

export const BuildRow = Build.omit({ card: true, usage: true, rounds: true, run: true }).extend({
  waitingSince: z.string().nullable(),
  wait: z.int().nullable().describe("The id of the wait, as on the build's card."),
  roundCount: z.int(),
});
export type BuildRow = z.infer<typeof BuildRow>;

/** An unset shell variable must not widen a bulk decision to every build. */
const Name = z.string().trim().min(1, 'is empty: name one, or leave it out').optional();
const OWNERS = { team: Name, parent: Name };

export const BuildFilter = z.strictObject({
  status: BuildStatus.optional(),
  waitingFor: WaitReason.optional(),
  ...OWNERS,
  q: z.string().max(200).optional().describe('Part of the title, in any letter case.'),
  before: Moment.optional().describe('Created before this.'),
});
export type BuildFilter = z.infer<typeof BuildFilter>;

export const BuildQuery = BuildFilter.extend({
  limit: whole(1, 200).default(50),
  cursor: z
    .string()
    .regex(/^\d{13}\.[a-z0-9-]+$/, 'must be the `next` of an earlier page')
    .optional(),
});
export type BuildQuery = z.infer<typeof BuildQuery>;

export const BuildPage = z.object({
  builds: z.array(BuildRow).describe('Newest first.'),
  next: z.string().nullable().describe('The cursor of the next page. Only null marks the end: a page can be short.'),
});
export type BuildPage = z.infer<typeof BuildPage>;

export const BatchQuery = BuildQuery.pick({ limit: true, cursor: true });
export type BatchQuery = z.infer<typeof BatchQuery>;

export const BatchPage = z.object({
  batches: z.array(Batch.omit({ builds: true })).describe('Newest first.'),
  next: z.string().nullable().describe('The cursor of the next page.'),
});
export type BatchPage = z.infer<typeof BatchPage>;

/** A part of a log, whose entries are numbered from 0. */
export const Range = z.strictObject({
  after: whole(-1).optional().describe('Entries after this id.'),
  before: whole(0).optional().describe('Entries before this id; without `after`, the nearest ones.'),
  tail: whole(0).optional().describe('Only the last so many entries.'),
  limit: whole(1, 1000).optional().describe('The most entries in a page.'),
});
export type Range = z.infer<typeof Range>;

export const NumberedEvent = z.intersection(z.object({ id: z.int() }), BuildEvent);
export type NumberedEvent = z.infer<typeof NumberedEvent>;

export const EventPage = z.object({ events: z.array(NumberedEvent).describe('Oldest first.'), total: z.int() });
export type EventPage = z.infer<typeof EventPage>;

export const Brief = z.object({
  prompt: z.string(),
  options: Order.omit({ prompt: true, fingerprint: true, attachments: true, settings: true }).extend({
    settings: z.array(z.string()).describe('The names alone.'),
  }),
  attachments: z.array(z.object({ name: z.string(), file: z.string().describe('A path under `files/`.') })),
  spec: Spec.nullable(),
  contracts: z.array(Contract),
  guidance: z.array(z.string()),
});
export type Brief = z.infer<typeof Brief>;

export const RoundDiff = z.object({
  from: z.string().nullable().describe('The commit of the round before, or the one that the build started from.'),
  to: z.string(),
  stat: z.string(),
  patch: z.string(),
});
export type RoundDiff = z.infer<typeof RoundDiff>;

export const StepList = z.object({ steps: z.array(z.object({ key: z.string(), phase: z.string() })) });
export type StepList = z.infer<typeof StepList>;

export const TranscriptPart = z.discriminatedUnion('type', [
  z.object({ type: z.enum(['system', 'text', 'thinking']), text: z.string() }),
  z.object({ type: z.literal('image'), url: z.string().describe('A `data:` URL.') }),
  z.object({ type: z.literal('call'), call: z.string(), tool: z.string(), input: z.unknown() }),
  z.object({ type: z.literal('result'), call: z.string(), isError: z.boolean(), text: z.string() }),
]);
export type TranscriptPart = z.infer<typeof TranscriptPart>;

export const TranscriptEntry = z.object({
  id: z.int(),
  at: z.string(),
  type: z
    .enum(['context', 'reply', 'input', 'resumed', 'released', 'finished'])
    .describe("`context` opens a fresh context, `reply` is the model's turn, and `input` the harness's answer."),
  parts: z.array(TranscriptPart),
});
export type TranscriptEntry = z.infer<typeof TranscriptEntry>;

export const Transcript = z.object({ entries: z.array(TranscriptEntry), total: z.int() });
export type Transcript = z.infer<typeof Transcript>;

export const Costs = z.object({ points: z.array(z.object({ at: z.string(), costUsd: z.number() })) });
export type Costs = z.infer<typeof Costs>;

export const Preview = z.object({
  url: z.string().describe('Whoever holds it can open the app.'),
  round: z.int(),
  accounts: z.string().describe("The app's test logins."),
});
export type Preview = z.infer<typeof Preview>;

export const PruneRequest = z.strictObject({
  olderThan: Duration.describe('Deletes the builds that ended at least this long ago, such as "30d".'),
  dryRun: z.boolean().default(false),
});
export type PruneRequest = z.input<typeof PruneRequest>;

export const Pruned = z.object({ deleted: z.array(z.string()), dryRun: z.boolean() });
export type Pruned = z.infer<typeof Pruned>;

export const UsageFilter = z.strictObject({
  from: Moment.optional().describe('Builds created at or after this.'),
  to: Moment.optional().describe('Builds created before this.'),
  ...OWNERS,
});
export type UsageFilter = z.infer<typeof UsageFilter>;

export const Usage = z.object({
  builds: z.int(),
  costUsd: z.number(),
  heldUsd: Build.shape.heldUsd,
  lines: z.array(SpendLine.extend({ team: z.string(), costUsd: z.number() })),
});
export type Usage = z.infer<typeof Usage>;

export const RequestDefaults = BuildRequest.omit({ prompt: true });

export const Offer = z.object({
  models: z.array(ModelSpec.extend({ id: z.string() })),
  presets: z.array(
    z.object({ id: z.string(), target: z.number(), rubrics: z.array(Rubric.omit({ text: true, examples: true })) }),
  ),
  allowedHosts: z.array(z.string()),
  defaults: RequestDefaults,
});
export type Offer = z.infer<typeof Offer>;

export const Health = z.object({ status: z.literal('ok') });
