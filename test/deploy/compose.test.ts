// No container engine is needed: Compose resolves the file, and its commands and settings then run as plain processes.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { appendFileSync, cpSync, existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { ApiClient } from '../../api/client.js';
import { programPath } from '../../core/machine/programs.js';
import { packagePath } from '../../core/package-root.js';
import { scriptedModel } from '../../simulator/script.js';
import { startSimulator } from '../../simulator/server.js';
import { workingAnswer } from '../support/answer.js';
import { condaProgram, skipWithoutConda } from '../support/conda.js';
import { tempFolder } from '../support/folders.js';
import { freePort } from '../support/ports.js';
import { installSeaweed, skipS3 } from '../support/s3.js';
import { until } from '../support/service.js';

describe.skipIf(skipS3 || skipWithoutConda('docker-compose'))('docker-compose.yml', () => {
  const folder = tempFolder();
  const run = (program, args, env) =>
    execFileSync(program, args, {
      cwd: folder,
      env: { PATH: process.env.PATH, ...env },
      encoding: 'utf8',
      stdio: 'pipe',
    });
  let compose;
  let services;

  beforeAll(async () => {
    compose = await condaProgram('docker-compose');
    for (const path of ['docker-compose.yml', 'infra'])
      cpSync(packagePath(path), join(folder, path), { recursive: true });
    run('sh', ['infra/make-env.sh']);
    appendFileSync(join(folder, '.env'), 'ANTHROPIC_API_KEY=dummy-key\n');
    ({ services } = JSON.parse(run(compose, ['config', '--format', 'json'])));
  });

  test('has no default password, and making .env again loses none', () => {
    expect(() => run(compose, ['--env-file', '/dev/null', 'config'])).toThrow(/make-env\.sh|your key/);
    expect(() => run('sh', ['infra/make-env.sh'])).toThrow('edit it instead');
    expect(services.postgres.environment.POSTGRES_PASSWORD).toMatch(/^[0-9a-f]{48}$/);
  });

  test('publishes ports on loopback only, grants no privilege, and gives the key to workers alone', () => {
    const all = Object.entries(services);
    expect(all.flatMap(([, { ports = [] }]) => ports.map((port) => `${port.host_ip}:${port.published}`))).toEqual([
      '127.0.0.1:8420',
      '127.0.0.1:8421',
      '127.0.0.1:8233',
    ]);
    expect(all.filter(([, service]) => service.privileged || service.cap_add)).toEqual([]);
    expect(all.filter(([, service]) => service.environment.ANTHROPIC_API_KEY).map(([name]) => name)).toEqual([
      'worker',
    ]);
  });

  test("its S3 store, API and workers finish a build with the file's own commands and settings", async () => {
    const simulator = await startSimulator({ model: scriptedModel({ '': workingAnswer() }), apiKey: 'dummy-key' });
    onTestFinished(() => simulator.close());
    const [api, temporal, s3, master] = [await freePort(), await freePort(), await freePort(), await freePort()];
    const data = join(folder, 'data');
    mkdirSync(data);
    const onLoopback = (env) =>
      JSON.parse(
        JSON.stringify(env)
          .replace('temporal:7233', `127.0.0.1:${temporal}`)
          .replace('s3:8333', `127.0.0.1:${s3}`)
          .replace('0.0.0.0', '127.0.0.1'),
      );
    function start([program, ...args], env, signal = 'SIGKILL') {
      const child = spawn(program, args, { cwd: folder, env: { PATH: process.env.PATH, ...env }, stdio: 'ignore' });
      const exited = once(child, 'exit');
      onTestFinished(async () => {
        child.kill(signal);
        await exited;
      });
    }

    const weedPorts = ['volume.port', 'volume.port.grpc', 'filer.port', 'filer.port.grpc', 's3.port.grpc'];
    const weedFlags = await Promise.all(weedPorts.map(async (name) => `-${name}=${await freePort()}`));
    const weed = dirname(await installSeaweed());
    const weedEnv = {
      ...services.s3.environment,
      PATH: `${weed}:${process.env.PATH}`,
      DATA: data,
      TMPDIR: data,
      MASTER_PORT: String(master),
    };
    // Like a container, this ends the script's children with it and gives them a /tmp of their own.
    const contained = [
      programPath('bwrap'),
      ...'--dev-bind / / --tmpfs /tmp --unshare-pid --die-with-parent'.split(' '),
      ...[folder, weed].flatMap((path) => ['--bind', path, path]),
    ];
    start(
      [
        ...contained,
        'sh',
        'infra/s3.sh',
        `-s3.port=${s3}`,
        '-s3.ip.bind=127.0.0.1',
        '-volume.minFreeSpace=10MiB',
        ...weedFlags,
      ],
      weedEnv,
    );

    // Temporal's development server stands in for the one on PostgreSQL, with the same dynamic settings.
    const dynamic = Object.entries(parse(readFileSync(join(folder, 'infra/temporal/dynamic-config.yaml'), 'utf8')));
    const dynamicFlags = dynamic.flatMap(([name, [{ value }]]) => ['--dynamic-config-value', `${name}=${value}`]);
    start([programPath('temporal'), 'server', 'start-dev', '--headless', '--port', String(temporal), ...dynamicFlags], {
      HOME: data,
      TEMPORAL_VERSION_CHECK_DISABLED: 'true',
    });
    const toolsEnv = {
      ...onLoopback(services['temporal-namespace'].environment),
      HOME: data,
      PATH: `${dirname(programPath('temporal'))}:${process.env.PATH}`,
    };
    await expect
      .poll(() => run('sh', ['infra/temporal/namespace.sh'], toolsEnv), { interval: 1000 })
      .toContain('default');

    await until('the bucket', () => existsSync(join(data, 'bucket-ready')));
    await expect.poll(async () => (await fetch(`http://127.0.0.1:${s3}/autobuild`)).status).toBe(403);

    for (const [index, { command, environment }] of [
      services.api,
      ...Array(Number(services.worker.deploy.replicas)).fill(services.worker),
    ].entries()) {
      const own = {
        HOME: process.env.HOME,
        AUTOBUILD_HOME: join(folder, `home-${index}`),
        AUTOBUILD_PORT: String(api),
        ANTHROPIC_BASE_URL: simulator.url,
      };
      start(
        [process.execPath, packagePath('dist/cli/main.js'), ...command],
        { ...onLoopback(environment), ...own },
        'SIGTERM',
      );
    }
    const { AUTOBUILD_TOKEN: token } = services.api.environment;
    const client = new ApiClient(`http://127.0.0.1:${api}`, token);
    await until('the API', () => client.ready().catch(() => false));
    const { id } = await client.start({ prompt: 'Print the answer.', density: 'minimal' });
    await until('the build to ship', async () => (await client.build(id)).status === 'shipped');

    const metrics = await (
      await fetch(`${client.url}/metrics`, { headers: { authorization: `Bearer ${token}` } })
    ).text();
    const alertedOn = readFileSync(join(folder, 'infra/alerts.yml'), 'utf8').match(/autobuild_\w+/g);
    for (const name of alertedOn) expect(metrics).toContain(`\n${name}{`);
  });
});
