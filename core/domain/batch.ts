import { z } from 'zod';
import { DECISION_BODIES, type Ruling } from './decision.js';
import { BuildId, BuildRequest, Usd } from './request.js';
import { dollars } from './text.js';

export const MAX_BATCH_BUILDS = 1000;

/** A batch's id is also its workflow's, and the `parent` of its builds. */
export const BatchId = z.string().regex(/^batch-[0-9a-f]{16}$/);

export const batchOf = ({ parent }: { parent?: string | null }): string | undefined => BatchId.safeParse(parent).data;

/** One build of a batch, with the shared defaults laid under it. */
export const MemberRequest = BuildRequest.extend({
  team: z.string().optional().describe('Whose build it is. Only the operator can name another team.'),
});
export type MemberRequest = z.infer<typeof MemberRequest>;

const CONCURRENCY_CURE = `must be a whole number from 1 to ${MAX_BATCH_BUILDS}`;

export const BatchRequest = z.strictObject({
  builds: z
    .union([z.string(), z.array(z.unknown())], 'is required: send a list of builds, or the text of a batch file')
    .describe('A list of prompts and build requests, or the text of a batch file.'),
  defaults: MemberRequest.omit({ prompt: true, attachments: true })
    .prefault({})
    .describe('For each field that a build does not give.'),
  totalUsd: Usd.describe('The hard cap for all builds together.'),
  concurrency: z
    .int(CONCURRENCY_CURE)
    .min(1, CONCURRENCY_CURE)
    .max(MAX_BATCH_BUILDS, CONCURRENCY_CURE)
    .default(10)
    .describe('No build starts while this many are running.'),
});
export type BatchRequest = z.infer<typeof BatchRequest>;
export type BatchRequestInput = z.input<typeof BatchRequest>;

/** A request as it was accepted. Its builds are stored like any others. */
export const BatchOrder = z.object({
  id: BatchId,
  team: z.string(),
  createdAt: z.string(),
  fingerprint: z.string(),
  totalUsd: z.number(),
  concurrency: z.int(),
  members: z.array(z.object({ id: BuildId, team: z.string(), capUsd: z.number() })),
});
export type BatchOrder = z.infer<typeof BatchOrder>;

export const BatchStatus = z.enum(['queued', 'running', 'waiting', 'finished', 'abandoned', 'failed']);
export type BatchStatus = z.infer<typeof BatchStatus>;

export const batchHasEnded = (status: BatchStatus): boolean => ['finished', 'abandoned', 'failed'].includes(status);

/** What the workflow publishes. Its size does not depend on the number of builds. */
export const BatchState = z.object({
  status: BatchStatus,
  waitingFor: z
    .enum(['budget', 'builds'])
    .nullable()
    .describe('`budget`: no queued build fits. `builds`: all that are left wait for a person.'),
  needsPerson: z.boolean().describe('It waits, and no `ifUnanswered` rule of a waiting build will move it on.'),
  text: z.string().describe('How it stands, in words.'),
  counts: z.object({
    queued: z.int(),
    running: z.int(),
    waiting: z.int().describe('For a person. A build that waits out an outage counts as running.'),
    shipped: z.int(),
    abandoned: z.int(),
    failed: z.int(),
  }),
  totalUsd: z.number(),
  costUsd: z.number().describe('The part of running builds is renewed twice a minute.'),
  heldUsd: z.number().describe('What calls that broke off may have cost besides; it counts against the total.'),
  freeUsd: z.number().describe('The total, less what ended builds used and the caps of started ones.'),
});
export type BatchState = z.infer<typeof BatchState>;

/** A batch as users see it. */
export const Batch = BatchOrder.pick({ id: true, team: true, createdAt: true, concurrency: true }).extend({
  ...BatchState.shape,
  builds: z.array(z.string()).describe('The ids of its builds, in the order given.'),
});
export type Batch = z.infer<typeof Batch>;

export function describeBatch({ id, team, createdAt, concurrency, members }: BatchOrder, state: BatchState): Batch {
  return { id, team, createdAt, concurrency, ...state, builds: members.map((member) => member.id) };
}

export const BatchRaise = z.strictObject({ totalUsd: Usd.describe('The new total for the whole batch.') });
export type BatchRaise = z.infer<typeof BatchRaise>;

export const BatchAbandon = DECISION_BODIES.abandon.omit({ wait: true });
export type BatchAbandon = z.infer<typeof BatchAbandon>;

/** As a signal, it can name one build: that is how a build without a workflow is abandoned. */
export const Abandonment = BatchAbandon.extend({ build: BuildId.optional() });
export type Abandonment = z.infer<typeof Abandonment>;

/** The workflow and the API both ask here. Asking for the present total again is allowed, so a request can be repeated. */
export const ruleOnRaise = (totalUsd: number, raise: BatchRaise): Ruling<BatchRaise> =>
  raise.totalUsd >= totalUsd
    ? raise
    : { objection: `totalUsd is for the whole batch, so it must be at least ${dollars(totalUsd)}` };
