import type { Build } from '../../core/domain/build.js';
import type { BuildStatus, Phase, WaitReason } from '../../core/domain/state.js';

export const STATUS_WORDS: Record<BuildStatus, string> = {
  queued: 'Queued',
  running: 'Running',
  waiting: 'Waiting',
  shipped: 'Shipped',
  abandoned: 'Abandoned',
  failed: 'Failed',
};

export const WAIT_WORDS: Record<WaitReason, string> = {
  rounds: 'Out of rounds',
  budget: 'Budget spent',
  time: 'Out of time',
  contract: 'No agreed contract',
  provider: 'Model unavailable',
  stuck: 'Agent stuck',
  error: 'Stopped by an error',
  approval: 'Plan to approve',
  paused: 'Paused',
};

const PHASE_WORDS: Record<Phase, string> = {
  plan: 'Planning',
  propose: 'Proposing a contract',
  review: 'Reviewing the contract',
  generate: 'Building',
  evaluate: 'Evaluating',
  ship: 'Shipping',
};

type Standing = Pick<Build, 'status' | 'waitingFor' | 'phase' | 'sprint' | 'sprints'>;

export function standingOf({ status, waitingFor, phase, sprint, sprints }: Standing): string {
  if (waitingFor) return WAIT_WORDS[waitingFor];
  if (status !== 'running' || !phase) return STATUS_WORDS[status];
  return PHASE_WORDS[phase] + (sprints > 1 ? `, sprint ${sprint} of ${sprints}` : '');
}

export const roundName = ({ sprint, round }: { sprint: number; round: number }): string =>
  `Sprint ${sprint}, round ${round}`;

const formatter = (options: Intl.DateTimeFormatOptions): ((at: string) => string) => {
  const format = new Intl.DateTimeFormat(undefined, options);
  return (at) => format.format(new Date(at));
};

export const moment = formatter({ month: 'short', day: 'numeric', hour: 'numeric', minute: '2-digit' });
export const clock = formatter({ timeStyle: 'medium', hourCycle: 'h23' });
