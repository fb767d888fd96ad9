import { join } from 'node:path';
import { Client } from '@temporalio/client';
import { Runtime, Worker, type WorkerOptions } from '@temporalio/worker';
import { createActivities } from '../activities/index.js';
import { Sites } from '../activities/sites.js';
import { Provider } from '../core/agent/provider.js';
import { TASK_QUEUES } from '../core/domain/workflow-names.js';
import type { Logger } from '../core/logger.js';
import { packagePath } from '../core/package-root.js';
import type { Policy } from '../core/records/intake.js';
import { sandboxesFor } from '../core/sandbox/from-settings.js';
import { type Settings, webhookSettings } from '../core/settings.js';
import type { Store } from '../core/store/store.js';
import { connectWorker } from './temporal/connect-worker.js';
import { claimWorkFolder } from './work-folder.js';

export interface WorkerSetting {
  settings: Settings;
  store: Store;
  policy: Policy;
  logger: Logger;
  /** Temporal's address; by default that of its standard variables. */
  address?: string;
}

export interface RunningWorker {
  /** Rejects if the worker fails, and resolves once it has stopped. */
  stopped: Promise<void>;
  /** Lets model calls in flight finish, and hands their steps to other workers. */
  stop(): Promise<void>;
}

function routeTemporalLogs(logger: Logger): void {
  const forward = (level: string, message: string, meta?: object): void => {
    // Most of our queues have only activities, on purpose.
    if (message.startsWith('No workflows registered')) return;
    if (level === 'WARN' || level === 'ERROR') logger[level === 'WARN' ? 'warn' : 'error']({ temporal: meta }, message);
  };
  const at = (level: string) => (message: string, meta?: object) => forward(level, message, meta);
  Runtime.install({
    // The command that owns the process decides what a signal means.
    shutdownSignals: [],
    logger: {
      log: forward,
      trace: at('TRACE'),
      debug: at('DEBUG'),
      info: at('INFO'),
      warn: at('WARN'),
      error: at('ERROR'),
    },
    telemetryOptions: { logging: { filter: { core: 'ERROR', other: 'ERROR' }, forward: {} } },
  });
}

/** At most one in a process. */
export async function startWorker({ settings, store, policy, logger, address }: WorkerSetting): Promise<RunningWorker> {
  const provider = new Provider(settings, policy.models);
  routeTemporalLogs(logger);
  const [sandboxes, work, { connection, namespace }] = await Promise.all([
    sandboxesFor(settings),
    claimWorkFolder(join(settings.AUTOBUILD_HOME, 'work')),
    connectWorker(address),
  ]);
  const sites = new Sites(sandboxes, work.folder, store, logger);
  const [temporal, webhook] = [new Client({ connection, namespace }), webhookSettings(settings)];
  const activities = createActivities({
    store,
    provider,
    sites,
    toolchain: sandboxes.toolchain,
    logger,
    temporal,
    webhook,
  });

  const create = (queue: keyof typeof TASK_QUEUES, options: Partial<WorkerOptions>): Promise<Worker> =>
    Worker.create({
      connection,
      namespace,
      taskQueue: TASK_QUEUES[queue],
      activities: activities[queue],
      maxHeartbeatThrottleInterval: '1s',
      // The open polls of a frozen worker swallow tasks, each of which must then time out.
      maxConcurrentActivityTaskPolls: 2,
      ...options,
    });
  const workers = await Promise.all([
    create('control', {
      workflowBundle: { codePath: packagePath('dist/workflow-bundle.js') },
      maxCachedWorkflows: 500,
      maxConcurrentActivityTaskPolls: 4,
      stickyQueueScheduleToStartTimeout: '3s',
    }),
    create('agents', { maxConcurrentActivityTaskExecutions: settings.AUTOBUILD_AGENT_SLOTS }),
    create('evaluations', { maxConcurrentActivityTaskExecutions: settings.AUTOBUILD_EVALUATION_SLOTS }),
    ...(webhook ? [create('webhooks', { maxConcurrentActivityTaskExecutions: 10 })] : []),
  ]);

  const shutDown = (): void =>
    workers.filter((worker) => worker.getState() === 'RUNNING').forEach((worker) => worker.shutdown());
  const runs = workers.map((worker) => worker.run().finally(shutDown));
  const stopped = Promise.allSettled(runs).then(async () => {
    await sites.close();
    await Promise.all([sandboxes.close(), work.release(), connection.close()]);
    await Promise.all(runs);
  });
  logger.info({ namespace }, 'The worker is running');
  return { stopped, stop: () => (shutDown(), stopped) };
}
