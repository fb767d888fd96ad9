import { NativeConnection } from '@temporalio/worker';
import { connectClient, connectionError, temporalSettings } from './connect.js';

/** Apart from `connect.ts`, so that a process without a worker never loads the native module. */
export async function connectWorker(address?: string): Promise<{ connection: NativeConnection; namespace: string }> {
  // The native connection has no deadline and does not check the namespace, so a client goes first.
  await (await connectClient(address)).connection.close();
  const settings = temporalSettings(address);
  try {
    return { connection: await NativeConnection.connect(settings.options), namespace: settings.namespace };
  } catch (error) {
    throw connectionError(settings, error);
  }
}
