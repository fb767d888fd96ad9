// The harness measuring itself. Each child has a fixed share of the cap, and the results are read from their records.
import { CancellationScope, executeChild, isCancellation, log } from '@temporalio/workflow';
import type { Child, MeasurementInput } from '../core/domain/measurement.js';
import { BUILD_WORKFLOW } from '../core/domain/workflow-names.js';
import { control } from './activity-proxies.js';

export function calibration(input: MeasurementInput): Promise<void> {
  return measure(input, () => inLanes(input, input.counts.grade, (index) => runChild(input, { task: 'grade', index })));
}

export function audit(input: MeasurementInput): Promise<void> {
  return measure(input, async () => {
    await inLanes(input, input.counts.contract, (index) => runChild(input, { task: 'contract', index }));
    await inLanes(input, input.counts.build, async (index) => {
      await runChild(input, { task: 'build', index });
      await runChild(input, { task: 'grade', index });
    });
  });
}

/** Cancelling abandons the running children and starts no more. What was measured until then is kept. */
async function measure({ id }: MeasurementInput, story: () => Promise<void>): Promise<void> {
  await story();
  const stopped = isCancelled();
  await CancellationScope.nonCancellable(() => control('Write down the result', '1m').concludeMeasurement(id, stopped));
}

const isCancelled = (): boolean => CancellationScope.current().consideredCancelled;

async function inLanes(
  { concurrency }: MeasurementInput,
  count: number,
  work: (index: number) => Promise<void>,
): Promise<void> {
  let next = 0;
  const lane = async (): Promise<void> => {
    while (next < count && !isCancelled()) await work(next++);
  };
  await Promise.all(Array.from({ length: concurrency }, lane));
}

async function runChild({ id }: MeasurementInput, child: Child): Promise<void> {
  try {
    const start = await control(`Prepare ${child.task} ${child.index + 1}`, '1m').prepareChild(id, child);
    // A measurement that is terminated must not leave its children spending.
    if (start) await executeChild(BUILD_WORKFLOW, { ...start, parentClosePolicy: 'REQUEST_CANCEL' });
  } catch (error) {
    // The result shows the child as unfinished; the others go on.
    if (!isCancellation(error)) log.warn('A child build was lost', { ...child, error });
  }
}
