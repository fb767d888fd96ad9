import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { S3 } from '@aws-sdk/client-s3';
import { vi } from 'vitest';
import { cachePath, programPath } from '../../core/machine/programs.js';
import { condaProgram, skipWithoutConda } from './conda.js';
import { tempFolder } from './folders.js';
import { freePort } from './ports.js';

const WEED = cachePath('seaweedfs/bin/weed');
const BUCKET = 'builds';
const credentials = { accessKeyId: 'test-key', secretAccessKey: 'test-secret' };

/** For `describe.skipIf`. */
export const skipS3 = skipWithoutConda('seaweedfs', 'weed');

export const installSeaweed = () => condaProgram('seaweedfs', 'weed');

/** Points the SDK at `endpoint` and away from the developer's own profile and the machine's role. */
const s3Environment = (endpoint) => ({
  AWS_ENDPOINT_URL: endpoint,
  AWS_ACCESS_KEY_ID: credentials.accessKeyId,
  AWS_SECRET_ACCESS_KEY: credentials.secretAccessKey,
  AWS_CONFIG_FILE: '/dev/null',
  AWS_SHARED_CREDENTIALS_FILE: '/dev/null',
  AWS_EC2_METADATA_DISABLED: 'true',
});

/** A real S3 server on loopback with one empty bucket. `env` reaches it; call `stop` when done. */
export async function startTestS3() {
  await installSeaweed();
  const folder = tempFolder();
  const identity = {
    name: 'test',
    credentials: [{ accessKey: credentials.accessKeyId, secretKey: credentials.secretAccessKey }],
    actions: ['Admin', 'Read', 'Write', 'List'],
  };
  writeFileSync(join(folder, 's3.json'), JSON.stringify({ identities: [identity] }));

  const flags = {
    dir: folder,
    ip: '127.0.0.1',
    'ip.bind': '127.0.0.1',
    'master.telemetry': false,
    'master.peers': 'none',
    'master.volumeSizeLimitMB': 64,
    'volume.max': 32,
    'volume.minFreeSpace': '10MiB',
    s3: true,
    's3.config': join(folder, 's3.json'),
    's3.port.iceberg': 0,
  };
  for (const part of ['master', 'volume', 'filer', 's3']) {
    flags[`${part}.port`] = await freePort();
    flags[`${part}.port.grpc`] = await freePort();
  }
  const args = Object.entries(flags).map(([name, value]) => `-${name}=${value}`);
  // Bubblewrap ends the server with a test process that is killed, and keeps its sockets out of the real /tmp.
  const mounts = ['--dev-bind', '/', '/', '--tmpfs', '/tmp', '--bind', folder, folder, '--ro-bind', WEED, WEED];
  const server = spawn(programPath('bwrap'), [...mounts, '--die-with-parent', WEED, 'server', ...args], {
    cwd: folder,
    env: { HOME: folder },
    stdio: ['ignore', 'ignore', 'pipe'],
  });
  let log = '';
  server.stderr.on('data', (chunk) => (log = (log + chunk).slice(-2000)));
  const closed = once(server, 'close');
  async function stop() {
    server.kill('SIGKILL');
    await closed;
  }

  const endpoint = `http://127.0.0.1:${flags['s3.port']}`;
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED = 'true';
  const s3 = new S3({ endpoint, credentials, region: 'us-east-1', forcePathStyle: true, maxAttempts: 1 });
  try {
    const patience = { timeout: 90_000, interval: 100 };
    await vi.waitFor(() => s3.createBucket({ Bucket: BUCKET }), patience);
    // A new server takes one write at once, and holds the next until it has warmed up, about 15 s after its start.
    for (const Body of ['first', 'second']) {
      await vi.waitFor(() => s3.putObject({ Bucket: BUCKET, Key: 'ready', Body }), patience);
    }
    await s3.deleteObject({ Bucket: BUCKET, Key: 'ready' });
  } catch (error) {
    await stop();
    throw new Error(`SeaweedFS did not start:\n${log}`, { cause: error });
  } finally {
    s3.destroy();
  }
  return { endpoint, bucket: BUCKET, location: `s3://${BUCKET}/autobuild`, env: s3Environment(endpoint), stop };
}
