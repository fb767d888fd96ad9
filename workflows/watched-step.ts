import { CancellationScope, condition } from '@temporalio/workflow';
import { durationText } from '../core/domain/duration.js';
import { messageOf } from '../core/domain/errors.js';
import { oneLine } from '../core/domain/text.js';
import type { StepOutcome } from '../core/domain/workflow-names.js';
import { historyIsTooLong } from './history-size.js';
import type { Publisher } from './publisher.js';

/** How often the cost that Temporal shows is renewed during a step. */
const REFRESH_MS = 300_000;
/** The ledger learns of working time only between calls, so it may lag by the longest command or reply. */
const LEDGER_LAG_MS = 900_000;

/** Runs one activity under the build's working-time limit, and stops it when the build is halted or ended. */
export async function watchedStep<Result>(
  publisher: Publisher,
  start: () => Promise<StepOutcome<Result>>,
): Promise<StepOutcome<Result>> {
  const scope = new CancellationScope();
  let outcome: StepOutcome<Result> | undefined;
  const finished = scope
    .run(start)
    .catch((error: Error): StepOutcome<Result> => {
      if (scope.consideredCancelled) return { kind: 'stopped' };
      return { kind: 'parked', obstacle: { reason: 'error', detail: oneLine(messageOf(error.cause ?? error), 600) } };
    })
    .then((ended) => (outcome = ended));

  const leftMs = (): number => publisher.state.limits.timeLimitMs - publisher.latest.workedMs;
  const isOver = (): boolean => !!(outcome ?? publisher.state.halt ?? publisher.state.ending) || historyIsTooLong();
  let deadline = Date.now() + leftMs();
  for (;;) {
    const summary = `Working time left: ${durationText(deadline - Date.now())}`;
    if (await condition(isOver, Math.max(1, Math.min(REFRESH_MS, deadline - Date.now())), { summary })) break;
    publisher.update({});
    await publisher.published();
    // Time spent in a queue, in an outage or without a worker is not in the ledger, and is given back.
    deadline = Math.max(deadline, Date.now() + leftMs() - LEDGER_LAG_MS);
    if (Date.now() >= deadline && !isOver()) publisher.update({ halt: 'time' });
  }
  if (!outcome) scope.cancel();
  return finished;
}
