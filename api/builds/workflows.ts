// All that the API asks of Temporal. Every call has a deadline, and none needs a worker.
import {
  type Client,
  isGrpcServiceError,
  WorkflowExecutionAlreadyStartedError,
  WorkflowNotFoundError,
  type WorkflowStartOptions,
} from '@temporalio/client';
import { LRUCache } from 'lru-cache';
import type { BatchOrder } from '../../core/domain/batch.js';
import type { MeasurementInput } from '../../core/domain/measurement.js';
import type { Order } from '../../core/domain/request.js';
import { BATCH_WORKFLOW, batchStart, BUILD_WORKFLOW, buildStart, startOf } from '../../core/domain/workflow-names.js';
import { stretched } from '../../core/machine/load.js';
import { Problem } from '../problem.js';

const WRITE_DEADLINE_MS = 5000;
const READ_DEADLINE_MS = 1000;
/** After a failure, reads leave Temporal alone for this long, so that an outage slows few of them. */
const REST_MS = 5000;
const GRPC_NOT_FOUND = 5;

/** `missing`: never started, or gone past retention. `unknown`: Temporal did not answer. */
export type Standing = 'open' | 'closed' | 'missing' | 'unknown';

export class Workflows {
  private restUntil = 0;
  private readonly inFlight = new Set<Promise<unknown>>();

  private readonly standings = new LRUCache<string, Standing>({
    max: 20_000,
    ttl: 500,
    ignoreFetchAbort: true,
    fetchMethod: (id) => this.askStanding(id),
  });

  /** One listing vouches for all open builds. */
  private readonly listing = new LRUCache<'open', Set<string>>({
    max: 1,
    ttl: 3000,
    fetchMethod: () => this.listOpen().catch(() => new Set<string>()),
  });

  constructor(private readonly temporal: Client) {}

  /** `answers` turns the errors that are answers into results; any other is an outage. */
  private async call<T>(usualMs: number, action: () => Promise<T>, answers?: (error: unknown) => T | undefined) {
    const deadlineMs = stretched(usualMs);
    let timer: NodeJS.Timeout | undefined;
    try {
      // The client's own deadline covers neither its connecting nor its pauses between tries.
      const tooLate = new Promise<never>((_, reject) => {
        timer = setTimeout(() => reject(new Error(`No answer within ${deadlineMs} ms.`)), deadlineMs);
      });
      const call: Promise<T> = this.temporal
        .withDeadline(Date.now() + deadlineMs, action)
        .finally(() => this.inFlight.delete(call));
      this.inFlight.add(call);
      return await Promise.race([call, tooLate]);
    } catch (error) {
      const answer = answers?.(error);
      if (answer !== undefined) return answer;
      this.restUntil = Date.now() + REST_MS;
      throw new Problem(503, 'Temporal cannot be used just now; try again shortly.', { cause: error });
    } finally {
      clearTimeout(timer);
    }
  }

  /** A connection that is closed while a call pauses between tries makes the Temporal client throw from a timer. */
  async close(): Promise<void> {
    this.restUntil = Infinity;
    while (this.inFlight.size > 0) await Promise.allSettled(this.inFlight);
  }

  async assertReachable(): Promise<void> {
    const { workflowService, options } = this.temporal;
    await this.call(WRITE_DEADLINE_MS / 2, () => workflowService.describeNamespace({ namespace: options.namespace }));
    this.restUntil = 0;
  }

  start(order: Order): Promise<void> {
    return this.launch(BUILD_WORKFLOW, buildStart(order));
  }

  startBatch(order: BatchOrder): Promise<void> {
    return this.launch(BATCH_WORKFLOW, batchStart(order));
  }

  /** The workflow's type is named after the measurement's. */
  startMeasurement(type: string, input: MeasurementInput): Promise<void> {
    return this.launch(type, startOf(input, `The harness measures itself: ${type}`));
  }

  /** Does nothing if the workflow exists already, open or closed. */
  private async launch(type: string, options: WorkflowStartOptions): Promise<void> {
    await this.call<unknown>(
      WRITE_DEADLINE_MS,
      () => this.temporal.workflow.start(type, options),
      (error) => error instanceof WorkflowExecutionAlreadyStartedError || undefined,
    );
    this.standings.set(options.workflowId, 'open');
  }

  /** False if the workflow is not open. */
  signal<Signal extends { name: string }>(id: string, { name, ...payload }: Signal): Promise<boolean> {
    const handle = this.temporal.workflow.getHandle(id);
    return this.call(
      WRITE_DEADLINE_MS,
      () => handle.signal(name, payload).then(() => true),
      (error) => (error instanceof WorkflowNotFoundError ? false : undefined),
    );
  }

  async deleteHistory(workflowId: string): Promise<void> {
    const { workflowService, options } = this.temporal;
    await this.call<unknown>(
      WRITE_DEADLINE_MS,
      () =>
        workflowService.deleteWorkflowExecution({ namespace: options.namespace, workflowExecution: { workflowId } }),
      (error) => (isGrpcServiceError(error) && Number(error.code) === GRPC_NOT_FOUND) || undefined,
    );
  }

  /** Does nothing if the workflow is not open. */
  async cancel(id: string): Promise<void> {
    await this.call<unknown>(
      WRITE_DEADLINE_MS,
      () => this.temporal.workflow.getHandle(id).cancel(),
      (error) => error instanceof WorkflowNotFoundError || undefined,
    );
  }

  /** At most half a second old. */
  standing(id: string): Promise<Standing> {
    return this.standings.forceFetch(id);
  }

  /** A few seconds old, for those who ask about many builds or ask often. */
  async roughStanding(id: string): Promise<Standing> {
    if (Date.now() < this.restUntil) return 'unknown';
    return (await this.listing.forceFetch('open')).has(id) ? 'open' : this.standing(id);
  }

  private async askStanding(id: string): Promise<Standing> {
    if (Date.now() < this.restUntil) return 'unknown';
    const handle = this.temporal.workflow.getHandle(id);
    return this.call<Standing>(
      READ_DEADLINE_MS,
      async () => ((await handle.describe()).closeTime ? 'closed' : 'open'),
      (error) => (error instanceof WorkflowNotFoundError ? 'missing' : undefined),
    ).catch(() => 'unknown');
  }

  private listOpen(): Promise<Set<string>> {
    const query = `WorkflowType = '${BUILD_WORKFLOW}' AND ExecutionStatus = 'Running'`;
    return this.call(READ_DEADLINE_MS * 2, async () => {
      const open = new Set<string>();
      for await (const { workflowId } of this.temporal.workflow.list({ query })) open.add(workflowId);
      return open;
    });
  }
}
