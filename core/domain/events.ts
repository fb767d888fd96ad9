import { z } from 'zod';
import { Check, Verdict } from './round.js';
import { Role } from './spend.js';
import { BuildStatus, Phase, WaitReason } from './state.js';

/** `text` says in one line what happened. It may quote a user, a model or an app. */
const event = <Type extends string, Fields extends z.ZodRawShape>(type: Type, fields: Fields) =>
  z.object({ type: z.literal(type), at: z.string(), text: z.string(), ...fields });

export const BuildEvent = z.discriminatedUnion('type', [
  event('status', { status: BuildStatus, waitingFor: WaitReason.nullable() }),
  event('step', { step: z.string(), phase: Phase, sprint: z.int() }),
  /** One model reply. `costUsd` is the build's total so far. */
  event('turn', { step: z.string(), role: Role, calls: z.array(z.string()), costUsd: z.number() }),
  event('check', { criterion: z.string(), outcome: Check.shape.outcome, replayed: z.boolean() }),
  event('round', { number: z.int(), verdict: Verdict, score: z.number() }),
  event('decision', { decision: z.string(), by: z.string() }),
  /** A signal that was malformed or could not apply. `by` is there when the build's batch refused it. */
  event('ignored', { decision: z.string(), by: z.string().optional() }),
  /** The cost has passed `warnUsd`. */
  event('warning', { costUsd: z.number() }),
  event('notice', { freshContext: z.boolean().optional() }),
]);
export type BuildEvent = z.infer<typeof BuildEvent>;

type Undated<Event> = Event extends unknown ? Omit<Event, 'at'> : never;
export type NewEvent = Undated<BuildEvent>;
