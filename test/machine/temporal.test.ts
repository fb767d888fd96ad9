import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer as createHttp2Server } from 'node:http2';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { Client, Connection } from '@temporalio/client';
import { afterAll, afterEach, beforeAll, describe, expect, it, onTestFinished, vi } from 'vitest';
import { packagePath } from '../../core/package-root.js';
import { connectWorker } from '../../worker/temporal/connect-worker.js';
import { connectClient, temporalSettings } from '../../worker/temporal/connect.js';
import { startEmbeddedTemporal } from '../../worker/temporal/embedded.js';
import { ensureSearchAttributes } from '../../worker/temporal/search-attributes.js';
import { BuildCostUsd, BuildStatus } from '../../workflows/search-attributes.js';
import { tempFolder } from '../support/folders.js';
import { freePort } from '../support/ports.js';
import { startTestTemporal, temporalOptions } from '../support/temporal.js';

const userError = (text) => ({ name: 'UserError', message: expect.stringContaining(text) });
const DAY_SECONDS = 24 * 3600;

afterEach(() => vi.unstubAllEnvs());

async function clientOf(address) {
  const client = await connectClient(address);
  onTestFinished(() => client.connection.close());
  return client;
}

const startBuild = (client, workflowId) =>
  client.workflow.start('build', {
    workflowId,
    taskQueue: 'nobody',
    typedSearchAttributes: [
      { key: BuildStatus, value: 'queued' },
      { key: BuildCostUsd, value: 1.5 },
    ],
  });

/** The child of `parent` that serves on `port`. */
const serverPid = (parent, port) =>
  readFileSync(`/proc/${parent}/task/${parent}/children`, 'utf8')
    .trim()
    .split(' ')
    .map(Number)
    .find((pid) => readFileSync(`/proc/${pid}/cmdline`, 'utf8').includes(`--port\0${port}\0`));

describe('the embedded server', () => {
  it('dies with a killed parent, and at once starts again with its workflows', async () => {
    const options = { ...(await temporalOptions()), folder: join(tempFolder(), 'C# apps? 100%') };
    const script = `
      const { startEmbeddedTemporal } = await import(process.argv[1]);
      console.log((await startEmbeddedTemporal(JSON.parse(process.argv[2]))).address);`;
    const module = packagePath('dist/worker/temporal/embedded.js');
    const parent = spawn(process.execPath, ['--input-type=module', '-e', script, module, JSON.stringify(options)], {
      env: { ...process.env, ANTHROPIC_API_KEY: 'dummy-secret', AWS_SECRET_ACCESS_KEY: 'dummy-secret' },
      stdio: ['ignore', 'pipe', 'inherit'],
    });
    onTestFinished(() => void parent.kill('SIGKILL'));
    const address = String(await once(parent.stdout, 'data')).trim();
    await startBuild(await clientOf(address), 'survivor');

    const environment = readFileSync(`/proc/${serverPid(parent.pid, options.port)}/environ`, 'utf8');
    expect(environment).toContain('TEMPORAL_VERSION_CHECK_DISABLED=true');
    expect(environment).not.toContain('dummy-secret');
    expect(readdirSync(options.folder)).toContain('temporal.db-wal');

    parent.kill('SIGKILL');
    const second = await startEmbeddedTemporal(options);
    onTestFinished(() => second.stop());
    const survivor = await (await clientOf(second.address)).workflow.getHandle('survivor').describe();
    expect(survivor.status.name).toBe('RUNNING');
    expect(survivor.typedSearchAttributes.get(BuildCostUsd)).toBe(1.5);

    await expect(startEmbeddedTemporal({ ...(await temporalOptions()), folder: options.folder })).rejects.toMatchObject(
      userError('set AUTOBUILD_HOME'),
    );

    process.kill(serverPid(process.pid, options.port), 'SIGKILL');
    expect(await second.crashed).toBe('it was killed by SIGKILL');
  });

  it.each([
    ['port', 'AUTOBUILD_TEMPORAL_PORT'],
    ['uiPort', 'AUTOBUILD_TEMPORAL_UI_PORT'],
  ])('names the cure when its %s is taken', async (field, variable) => {
    const options = await temporalOptions();
    const squatter = createServer().listen(options[field], '127.0.0.1');
    onTestFinished(() => void squatter.close());
    await expect(startEmbeddedTemporal(options)).rejects.toMatchObject(
      userError(`Port ${options[field]} is taken; stop the program that uses it, or set ${variable}`),
    );
  });

  it('reports a damaged database and leaves it as it is', async () => {
    const options = await temporalOptions();
    const [database, damaged] = [join(options.folder, 'temporal.db'), 'not a database'.repeat(100)];
    writeFileSync(database, damaged);
    await expect(startEmbeddedTemporal(options)).rejects.toMatchObject(userError('file is not a database'));
    expect(readFileSync(database, 'utf8')).toBe(damaged);
  });
});

describe('a running server', () => {
  let temporal;
  beforeAll(async () => void (temporal = await startTestTemporal()));
  afterAll(() => temporal?.stop());

  it('serves its UI and keeps finished workflows for 90 days', async () => {
    expect((await fetch(temporal.uiUrl)).status).toBe(200);
    const { config } = await temporal.client.workflowService.describeNamespace({ namespace: 'default' });
    expect(Number(config.workflowExecutionRetentionTtl.seconds)).toBe(90 * DAY_SECONDS);
  });

  it("connects a worker, and keeps another server's settings away from this one", async () => {
    vi.stubEnv('TEMPORAL_API_KEY', 'dummy');
    vi.stubEnv('TEMPORAL_NAMESPACE', 'elsewhere');
    const { connection, namespace } = await connectWorker(temporal.address);
    await connection.close();
    expect(namespace).toBe('default');
  });

  it('names a namespace that does not exist', async () => {
    vi.stubEnv('TEMPORAL_ADDRESS', temporal.address);
    vi.stubEnv('TEMPORAL_NAMESPACE', 'typo');
    await expect(connectWorker()).rejects.toMatchObject(userError('has no namespace "typo"'));
  });

  it('registers missing search attributes, from two processes at once', async () => {
    const workflowExecutionRetentionPeriod = { seconds: DAY_SECONDS };
    await temporal.client.workflowService.registerNamespace({ namespace: 'bare', workflowExecutionRetentionPeriod });
    vi.stubEnv('TEMPORAL_ADDRESS', temporal.address);
    vi.stubEnv('TEMPORAL_NAMESPACE', 'bare');
    const client = await clientOf();
    await expect(startBuild(client, 'early')).rejects.toThrow();
    await Promise.all([ensureSearchAttributes(client), ensureSearchAttributes(client)]);
    await expect(startBuild(client, 'late')).resolves.toMatchObject({ workflowId: 'late' });
  });

  it('registers nothing when all are there', async () => {
    const add = vi.spyOn(temporal.client.connection.operatorService, 'addSearchAttributes');
    await ensureSearchAttributes(temporal.client);
    expect(add).not.toHaveBeenCalled();
  });
});

describe('an external server', () => {
  /** Answers every call with PERMISSION_DENIED, and keeps the authorization headers. */
  async function refusingServer() {
    const [port, authorizations] = [await freePort(), []];
    const server = createHttp2Server().on('stream', (stream, headers) => {
      authorizations.push(headers.authorization);
      const refusal = { 'content-type': 'application/grpc', 'grpc-status': 7, 'grpc-message': 'Unauthorized' };
      stream.respond({ ':status': 200, ...refusal }, { endStream: true });
    });
    await once(server.listen(port, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    return { address: `127.0.0.1:${port}`, authorizations };
  }

  it('gets TLS with an API key', () => {
    vi.stubEnv('TEMPORAL_ADDRESS', 'temporal.test:7233');
    vi.stubEnv('TEMPORAL_NAMESPACE', 'team.a1b2c');
    vi.stubEnv('TEMPORAL_API_KEY', 'dummy');
    expect(temporalSettings('temporal.test:7233')).toMatchObject({
      options: { address: 'temporal.test:7233', apiKey: 'dummy', tls: true },
      namespace: 'team.a1b2c',
    });
  });

  it('is sent the API key, and its refusal is explained', async () => {
    const { address, authorizations } = await refusingServer();
    vi.stubEnv('TEMPORAL_ADDRESS', address);
    vi.stubEnv('TEMPORAL_API_KEY', 'dummy');
    vi.stubEnv('TEMPORAL_TLS', 'false');
    await expect(connectClient()).rejects.toMatchObject(userError('check TEMPORAL_API_KEY'));
    expect(authorizations).toContain('Bearer dummy');
  });

  it('gives the command when it may not register search attributes', async () => {
    const { address } = await refusingServer();
    const connection = Connection.lazy({ address });
    onTestFinished(() => connection.close());
    await expect(ensureSearchAttributes(new Client({ connection, namespace: 'team' }))).rejects.toMatchObject(
      userError(`temporal operator search-attribute create --address ${address} --namespace team --name BuildStatus`),
    );
  });

  it('says so when nothing listens', async () => {
    const address = `127.0.0.1:${await freePort()}`;
    await expect(connectClient(address)).rejects.toMatchObject(userError(`Temporal at ${address} cannot be reached`));
  });
});
