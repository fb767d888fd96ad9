import { z } from 'zod';
import { Duration, durationMs, durationText } from './duration.js';
import { describeIssues } from './errors.js';
import type { NewEvent } from './events.js';
import { type Order, Usd } from './request.js';
import { openCriteria } from './round.js';
import type { Limits } from './spend.js';
import { type BuildState, hasEnded, needsNoNewCode, type Obstacle, REVIEWS_PER_CONTRACT } from './state.js';
import { dollars, oneLine } from './text.js';

const Guidance = z.string().max(20_000, 'must be at most 20,000 characters').trim();

const Answer = z.strictObject({
  wait: z.int().positive().optional().describe('The id of the wait that this answers; it does nothing to any other.'),
  by: z.string().trim().max(200).optional().describe('Who decided.'),
  note: z.string().trim().max(2000).optional().describe('Why, for the record. No agent sees it.'),
});

/** What each decision takes, as a signal's payload or a request's body. */
export const DECISION_BODIES = {
  ship: Answer,
  retry: Answer.extend({
    guidance: Guidance.optional(),
    budgetUsd: Usd.optional().describe('The new cap for the whole build.'),
    timeLimit: Duration.optional().describe('The new working-time limit for the whole build.'),
    waive: z.array(z.string().max(40)).max(1000).optional().describe('Failed or unproven criteria to go on without.'),
  }),
  abandon: Answer,
  steer: Answer.extend({ guidance: Guidance.min(1, 'is empty: say what to change') }),
  pause: Answer,
  resume: Answer,
};
export type DecisionName = keyof typeof DECISION_BODIES;
export const DECISION_NAMES = Object.keys(DECISION_BODIES) as DecisionName[];
export type Decision = z.infer<typeof DECISION_BODIES.retry> & { name: DecisionName };

export type Ruling<T> = T | { objection: string };

/** A payload is nothing, a string (guidance where the decision takes any, else a note) or an object. */
export function readDecision(name: DecisionName, payload: unknown): Ruling<Decision> {
  const field = name === 'retry' || name === 'steer' ? 'guidance' : 'note';
  const parsed = DECISION_BODIES[name].safeParse(typeof payload === 'string' ? { [field]: payload } : (payload ?? {}));
  return parsed.success ? { ...parsed.data, name } : { objection: describeIssues(parsed.error) };
}

/** The record of a decision that applied. */
export function decisionEvent({ name, guidance, note, ...decision }: Decision): NewEvent {
  const by = decision.by || 'a Temporal user';
  const text = oneLine([`${name}, by ${by}`, guidance ?? note].filter(Boolean).join(': '), 2200);
  return { type: 'decision', decision: name, by, text };
}

/** What ends a wait that nobody answers. A person's pause lasts until a person ends it. */
export const ruleFor = ({ ifUnanswered }: Pick<Order, 'ifUnanswered'>, { reason }: Obstacle): Order['ifUnanswered'] =>
  reason === 'paused' ? undefined : ifUnanswered;

/** What a bare `retry` grants at a limit. */
export const raisedLimits = ({ limits, wait }: BuildState): Limits => ({
  budgetUsd: limits.budgetUsd * (wait?.reason === 'budget' ? 1.25 : 1),
  timeLimitMs: Math.round(limits.timeLimitMs * (wait?.reason === 'time' ? 1.25 : 1)),
});

const GOES_ON = { status: 'running', wait: null } as const;

function retry(
  state: BuildState,
  { guidance, budgetUsd, timeLimit, waive = [] }: Decision,
): Ruling<Partial<BuildState>> {
  const { wait, last, limits: before } = state;
  if (!wait) return { objection: 'the build is not waiting; use steer to guide a running build' };

  const raised = raisedLimits(state);
  const limits = {
    budgetUsd: budgetUsd ?? raised.budgetUsd,
    timeLimitMs: timeLimit ? durationMs(timeLimit) : raised.timeLimitMs,
  };
  if (state.capIsFixed && limits.budgetUsd > before.budgetUsd)
    return { objection: `its cap of ${dollars(before.budgetUsd)} is a fixed share of a calibration's or an audit's` };
  if (wait.reason === 'budget' && limits.budgetUsd <= before.budgetUsd) {
    return {
      objection: `budgetUsd is the cap for the whole build, so it must be more than ${dollars(before.budgetUsd)}`,
    };
  }
  if (wait.reason === 'time' && limits.timeLimitMs <= before.timeLimitMs) {
    return {
      objection: `timeLimit is for the whole build, so it must be more than ${durationText(before.timeLimitMs)}`,
    };
  }
  // In design mode it is the best round that has to be free of failures.
  const open = [...new Set([last, state.best].flatMap(openCriteria))];
  const stranger = waive.find((id) => !open.includes(id) && !state.waived.includes(id));
  if (stranger !== undefined) {
    return {
      objection: `waive names ${stranger}, but the failed or unproven criteria are: ${open.join(', ') || 'none'}`,
    };
  }

  const waived = [...new Set([...state.waived, ...waive])];
  const granted = { ...GOES_ON, limits, waived };
  if (wait.reason === 'approval' && guidance) return { ...granted, plan: null };
  if (wait.reason === 'contract' && guidance) return { ...granted, reviewsLeft: REVIEWS_PER_CONTRACT };
  if (wait.reason !== 'rounds') return granted;
  const next = !guidance && last && needsNoNewCode(last, waived) ? 'evaluate' : 'generate';
  return { ...granted, next, roundsAllowed: state.round + state.maxRounds, roundsWithoutGain: 0 };
}

/** How a decision changes a build, or why it cannot apply now. The workflow and the API both ask here. */
export function ruleOn(state: BuildState, decision: Decision): Ruling<Partial<BuildState>> {
  if (hasEnded(state.status)) return { objection: `the build has ended (${state.status})` };
  if (state.ending === 'abandon') return { objection: 'the build is being abandoned' };
  if (state.ending === 'ship' && !state.wait) return { objection: 'the build is being shipped' };
  if (decision.wait !== undefined && decision.wait !== state.wait?.id) {
    return {
      objection: `it answers wait ${decision.wait}, but the build is ${state.wait ? `at wait ${state.wait.id}` : 'running'}`,
    };
  }
  switch (decision.name) {
    case 'ship':
      return state.best
        ? { ...GOES_ON, ending: 'ship' }
        : { objection: 'no round has been graded yet, so there is nothing to ship' };
    case 'abandon':
      return { ending: 'abandon' };
    case 'retry':
      return retry(state, decision);
    case 'steer':
      return {};
    case 'pause':
      // A build that would go on by itself can be paused; any other wait already needs a person.
      if (state.halt || (state.wait && state.wait.retryInMs === undefined))
        return { objection: 'the build is already stopped or stopping' };
      return { ...GOES_ON, halt: 'paused' };
    case 'resume':
      if (state.halt === 'paused') return { halt: null };
      return state.wait?.reason === 'paused'
        ? GOES_ON
        : { objection: 'the build is not paused; use retry to answer a wait' };
  }
}
