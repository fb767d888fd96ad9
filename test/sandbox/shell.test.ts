import { text } from 'node:stream/consumers';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { describeProcesses } from '../../core/sandbox/inside/processes.js';
import { testSandbox, testSandboxes } from '../support/sandboxes.js';

const SOON = { timeout: 30_000 };
const serve = (port: number) =>
  `node -e "require('http').createServer((q, r) => r.end('served')).listen(${port}, () => console.log('ready'))"`;

describe('commands', () => {
  let box: Awaited<ReturnType<typeof testSandbox>>;
  beforeAll(async () => {
    box = await testSandbox();
  });

  test.each([
    ['starts in /app', 'cd /tmp; cd - >/dev/null; pwd', '/app\n'],
    ['states a failure', 'echo out; echo err >/dev/stderr; exit 3', 'out\nerr\n[Exit code 3.]'],
    ['says when there is no output', 'true', '(no output)'],
    ['gives a question no input', 'read -p "Name? " n', '[Exit code 1.]'],
    ['cleans binary output and colours', String.raw`printf 'a\0b\377\033[31mc\033[0m\r\n'`, 'a\uFFFDb\uFFFDc\n'],
    ['survives its own shell being killed', 'kill -9 $$', '[Exit code 137.]'],
    ['survives /tmp being emptied', 'echo before; find /tmp -mindepth 1 -delete; echo after', 'before\nafter\n'],
    ['takes a command too long for an argument', `wc -c <<'END'\n${'é'.repeat(200_000)}\nEND`, '400001\n'],
    ['shows 16 KB whole', 'head -c 16384 /dev/zero | tr "\\0" x', 'x'.repeat(16_384)],
  ])('%s', async (_name, command, expected) => {
    expect(await box.shell(command)).toBe(expected);
  });

  test('clips 5 MB on one line between characters, and keeps the rest in a file', async () => {
    const shown = await box.shell(`node -e "console.log('first' + '😀'.repeat(1250000)); console.log('the error')"`);
    expect(Buffer.byteLength(shown)).toBeLessThanOrEqual(16_384);
    expect(shown).toMatch(/^first😀.*😀\nthe error\n$/su);
    expect(shown).not.toContain('\uFFFD');
    expect(await box.shell(`wc -c < ${/\/tmp\S+/.exec(shown)?.[0]}`)).toBe('5000016\n');
  });

  test('returns while a child holds the output, and bounds its log', async () => {
    const shown = await box.shell(
      '(until [ -e go ]; do sleep 0.05; done; yes | head -c 30M; touch done; sleep 99) & echo up',
    );
    expect(shown).toMatch(/^up\n\[What it started is still running/);
    const log = /\/tmp\S+\.log/.exec(shown)?.[0];
    const size = Number(await box.shell(`touch go; until [ -e done ]; do sleep 0.05; done; wc -c < ${log}`));
    expect(size).toBeGreaterThan(2 ** 20);
    expect(size).toBeLessThanOrEqual(8 * 2 ** 20);
  });

  test('ends all that a command started when it runs late or is aborted', async () => {
    expect(await box.shell('setsid sleep 771 & sleep 771', 300)).toContain('Stopped at the time limit');
    const signal = AbortSignal.timeout(300);
    await expect(box.sandbox.shell('sleep 771', { timeoutMs: 60_000, signal })).rejects.toThrow(/abort/);
    await vi.waitFor(async () => expect(await box.shell('pgrep -fc "sleep 771"')).toMatch(/^0\n/), SOON);
  });

  test('gives the harness both streams and the code', async () => {
    const result = await box.sandbox.exec('echo $A; echo b >&2; exit 4', { timeoutMs: 60_000, env: { A: 'a' } });
    expect(result).toEqual({ stdout: 'a\n', stderr: 'b\n', code: 4, timedOut: false });
    expect(await box.sandbox.exec('sleep 99', { timeoutMs: 100 })).toMatchObject({ timedOut: true });
  });
});

describe.concurrent('servers', () => {
  test('one in the foreground hands control back and keeps running', async () => {
    const { shell } = await testSandbox();
    expect(await shell(serve(5173))).toMatch(/^ready\n\[Still running, and listening on port 5173\..*\/tmp\/\S+\.log/);
    expect(await shell('curl -s localhost:5173')).toBe('served');
    let said = await shell('pkill -f node');
    await vi.waitFor(async () => {
      said += await shell('true');
      expect(said).toMatch(/The earlier command .* has ended with exit code 143/);
    }, SOON);
  });

  test('a command that waits for its own server is not cut short', async () => {
    const { shell } = await testSandbox();
    const command = `${serve(5173)} & sleep 6; curl -s --retry 20 --retry-connrefused localhost:5173`;
    expect(await shell(command)).toMatch(/^ready\nserved\n/);
  });

  test('a started app can be dialled any number of times, and stops with all its children', async () => {
    const { sandbox } = await testSandbox();
    const app = await sandbox.start(`setsid ${serve(5173)} & wait`);
    await vi.waitFor(async () => expect(await app.log()).toBe('ready\n'), SOON);
    for (let count = 0; count < 1300; count++) (await sandbox.dial(5173)).destroy();
    const connection = await sandbox.dial(5173);
    connection.write('GET / HTTP/1.0\r\n\r\n');
    expect(await text(connection)).toMatch(/served$/);

    await app.stop(0);
    expect(await app.exited).toBe(137);
    await expect(sandbox.dial(5173)).rejects.toThrow('Nothing listens on port 5173.');
    await sandbox.stopProcesses();
    expect(await app.log()).toBe('ready\n');
  });

  test('the worker answers its services', async () => {
    const { shell } = await testSandbox({ services: { 2525: (connection) => connection.end('220 hello') } });
    expect(await shell('cat </dev/tcp/127.0.0.1/2525')).toBe('220 hello');
  });
});

test('without isolation, /app leads to the folder and closing ends what was left running', async () => {
  const { sandbox, shell, folder } = await testSandbox({}, testSandboxes({ isolation: 'none' }));
  await sandbox.edit({ command: 'create', path: '/app/src/a.txt', file_text: 'a' });
  expect(await shell('cd /app/src && pwd && cat a.txt')).toBe(`${folder}/src\na`);
  const pid = Number(await shell('sleep 99 >/dev/null 2>&1 & echo $!'));
  expect(process.kill(pid, 0)).toBe(true);
  await sandbox.close();
  await vi.waitFor(() => expect(describeProcesses('/proc', [pid]).filter(({ ended }) => !ended)).toEqual([]), SOON);
});
