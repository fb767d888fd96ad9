import { Client, Connection, isGrpcServiceError } from '@temporalio/client';
import { loadClientConnectConfig } from '@temporalio/envconfig';
import { messageOf, UserError } from '../../core/domain/errors.js';
import { oneLine } from '../../core/domain/text.js';
import { stretched } from '../../core/machine/load.js';

const DEFAULT_ADDRESS = '127.0.0.1:7233';
const CONNECT_TIMEOUT_MS = 5000;
const GRPC_NOT_FOUND = 5;
const GRPC_REFUSALS = new Set([7, 16]);

type StandardOptions = ReturnType<typeof loadClientConnectConfig>['connectionOptions'];

export interface TemporalSettings {
  options: Pick<StandardOptions, 'tls' | 'apiKey' | 'metadata'> & { address: string };
  namespace: string;
}

/**
 * Temporal's standard variables and configuration file. They describe the server that they name, so any other
 * `address`, such as the embedded server's, gets neither their credentials nor their namespace.
 */
export function temporalSettings(address?: string): TemporalSettings {
  try {
    const { connectionOptions: options, namespace } = loadClientConnectConfig();
    if (address && address !== options.address) return { options: { address }, namespace: 'default' };
    return { options: { ...options, address: options.address || DEFAULT_ADDRESS }, namespace: namespace || 'default' };
  } catch (error) {
    throw new UserError(`Temporal's settings cannot be read (${messageOf(error)}); check the TEMPORAL_* variables.`);
  }
}

export function connectionError({ options, namespace }: TemporalSettings, error: unknown): UserError {
  const grpc = [error, (error as Error).cause].find(isGrpcServiceError);
  const reason = oneLine(grpc?.details ?? messageOf(error), 200);
  const server = `Temporal at ${options.address}`;
  if (Number(grpc?.code) === GRPC_NOT_FOUND) {
    return new UserError(`${server} has no namespace "${namespace}"; create it, or correct TEMPORAL_NAMESPACE.`);
  }
  if (GRPC_REFUSALS.has(Number(grpc?.code))) {
    return new UserError(
      `${server} refused access to namespace "${namespace}" (${reason}); check TEMPORAL_API_KEY or the client certificate, and TEMPORAL_NAMESPACE.`,
    );
  }
  return new UserError(
    `${server} cannot be reached ${options.tls ? 'over TLS ' : ''}(${reason}); start \`autobuild serve\`, or check TEMPORAL_ADDRESS and TEMPORAL_TLS.`,
    { cause: error },
  );
}

/** A client for a namespace that is known to exist. Close it with `client.connection.close()`. */
export async function connectClient(address?: string): Promise<Client> {
  const settings = temporalSettings(address);
  const { options, namespace } = settings;
  const timeoutMs = stretched(CONNECT_TIMEOUT_MS);
  let connection: Connection | undefined;
  try {
    connection = Connection.lazy({ ...options, connectTimeout: timeoutMs });
    await connection.ensureConnected();
    const service = connection.workflowService;
    await connection.withDeadline(Date.now() + timeoutMs, () => service.describeNamespace({ namespace }));
    return new Client({ connection, namespace });
  } catch (error) {
    await connection?.close();
    throw connectionError(settings, error);
  }
}
