// A batch: many builds under one total. Its builds outlive each of its histories, so it learns of them from their records.
import { CancellationScope, continueAsNew, workflowInfo } from '@temporalio/workflow';
import { batchHasEnded, type BatchState } from '../core/domain/batch.js';
import type { BatchInput } from '../core/domain/workflow-names.js';
import { BatchRun } from './batch-run.js';

const EVENTS_PER_HISTORY = 500;

export function batch(input: BatchInput): Promise<BatchState> {
  const run = new BatchRun(input);
  return CancellationScope.nonCancellable(async () => {
    for (;;) {
      await run.abandonAsAsked();
      await run.takeStock();
      await run.startWhatFits();
      const state = await run.publish();
      if (batchHasEnded(state.status)) return state;
      await run.nextChange();
      if (workflowInfo().historyLength > EVENTS_PER_HISTORY) await continueAsNew(run.carriedOver());
    }
  });
}
