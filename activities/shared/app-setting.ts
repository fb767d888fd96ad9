import { type Gateway, openGateway } from '../../core/agent/gateway.js';
import type { AppSetting } from '../../core/checks/contract.js';
import type { Job } from '../services.js';

/** Runs `work` with what the build's app needs around it: its test settings, and the model gateway. */
export async function withAppSetting<T>(
  job: Job,
  work: (setting: () => AppSetting, gateway: Gateway) => Promise<T>,
): Promise<T> {
  const gateway = openGateway(job);
  const env = { ...job.order.settings, ...gateway.env };
  try {
    return await work(
      () => ({
        site: job.site(),
        store: job.records.store,
        env,
        hosts: job.order.hosts,
        services: gateway.services,
        signal: job.stopping,
      }),
      gateway,
    );
  } finally {
    await gateway.close();
  }
}
