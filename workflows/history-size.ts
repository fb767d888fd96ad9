// Temporal ends a workflow at 51,200 events, and a long history is slow to replay on the worker that takes it over.
import { workflowInfo } from '@temporalio/workflow';

/** The next step begins in a new history. */
export const historyIsLong = (): boolean => workflowInfo().historyLength > 1000;

/** A step or an outage that has lasted this long is interrupted to begin one. */
export const historyIsTooLong = (): boolean => workflowInfo().historyLength > 4000;
