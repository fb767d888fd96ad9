import { execFileSync } from 'node:child_process';
import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { dirname, join, relative } from 'node:path';
import { execa } from 'execa';
import { afterEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { assertChromiumLoads, ensurePrograms, testProgram } from '../../core/machine/install.js';
import { cachePath, onPath, programPath } from '../../core/machine/programs.js';
import { packagePath } from '../../core/package-root.js';
import { tempFolder } from '../support/folders.js';
import { freePort } from '../support/ports.js';

const userError = (text) => ({ name: 'UserError', message: expect.stringContaining(text) });
const ARCHIVE = `temporal_cli_1.7.0_linux_${process.arch === 'x64' ? 'amd64' : process.arch}.tar.gz`;
const quiet = () => {};

afterEach(() => {
  vi.unstubAllEnvs();
  vi.restoreAllMocks();
});

function writeScript(path, body) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return path;
}

/** An empty cache, and a PATH with nothing but basic tools. Gives a function that adds a script to that PATH. */
function bareMachine() {
  const bin = tempFolder();
  for (const tool of ['flock', 'tar', 'gzip', 'cp', 'mkdir']) symlinkSync(onPath(tool), join(bin, tool));
  vi.stubEnv('PATH', bin);
  vi.stubEnv('XDG_CACHE_HOME', tempFolder());
  return (name, body = '') => writeScript(join(bin, name), body);
}

/** Serves a release of the Temporal CLI. `answer` sends the archive and may be replaced. */
async function releaseServer() {
  const source = dirname(writeScript(join(tempFolder(), 'temporal'), 'echo downloaded'));
  const archive = execFileSync('tar', ['-cz', '-C', source, 'temporal']);
  const checksums = `${createHash('sha256').update(archive).digest('hex')}  ${ARCHIVE}\n`;
  const release = { answer: vi.fn((response) => response.end(archive)) };
  const server = createServer(({ url }, response) => {
    if (url === `/${ARCHIVE}`) release.answer(response);
    else response.end(checksums);
  });
  const port = await freePort();
  await once(server.listen(port, '127.0.0.1'), 'listening');
  onTestFinished(() => server.close().closeAllConnections());
  vi.stubEnv('AUTOBUILD_TEMPORAL_MIRROR', `http://127.0.0.1:${port}/`);
  return release;
}

/** A process of its own, which believes that it is root. */
function installElsewhere(name) {
  const script = `process.getuid = () => 0;
    await (await import(process.argv[1])).ensurePrograms(['${name}'], console.log);`;
  return execa(process.execPath, ['--input-type=module', '-e', script, packagePath('dist/core/machine/install.js')]);
}

describe('finding a program', () => {
  it('looks on PATH, then in the cache, then sends the user to setup', () => {
    const addToPath = bareMachine();
    expect(() => programPath('temporal')).toThrow('run `autobuild setup`');
    const cached = writeScript(cachePath('temporal/bin/temporal'), '');
    expect(programPath('temporal')).toBe(cached);
    const preferred = addToPath('temporal');
    expect(programPath('temporal')).toBe(preferred);
  });

  it('passes over a snap, and over a relative folder on PATH', () => {
    const addToPath = bareMachine();
    addToPath('chromium-browser', 'exec /snap/bin/chromium "$@"');
    const chrome = addToPath('google-chrome');
    expect(programPath('chromium')).toBe(chrome);

    vi.stubEnv('PATH', relative('.', dirname(addToPath('bwrap'))));
    expect(() => programPath('bwrap')).toThrow('Bubblewrap is not installed');
  });
});

describe('installing', () => {
  it('says and writes nothing when all is there', async () => {
    const addToPath = bareMachine();
    const names = ['temporal', 'chromium', 'bwrap'] as const;
    names.forEach((name) => addToPath(name));
    const report = vi.fn();
    await ensurePrograms(names, report);
    expect(report).not.toHaveBeenCalled();
    expect(existsSync(cachePath())).toBe(false);
  });

  it('downloads Temporal once when two processes need it', async () => {
    bareMachine();
    const release = await releaseServer();
    await Promise.all([installElsewhere('temporal'), installElsewhere('temporal')]);
    expect(release.answer).toHaveBeenCalledOnce();
    expect((await execa(programPath('temporal'))).stdout).toBe('downloaded');
  });

  it('starts afresh after a download that was killed', async () => {
    bareMachine();
    const release = await releaseServer();
    const killed = installElsewhere('temporal');
    release.answer.mockImplementationOnce((response) => response.write('half', () => killed.kill('SIGKILL')));
    await expect(killed).rejects.toMatchObject({ signal: 'SIGKILL' });
    await ensurePrograms(['temporal'], quiet);
    expect(readdirSync(cachePath('temporal/bin'))).toEqual(['temporal']);
  });

  it.each([
    ['does not match its checksum', (response) => response.end('something else')],
    ['HTTP 503', (response) => response.writeHead(503).end()],
  ])('installs nothing from a bad download: %s', async (reason, answer) => {
    bareMachine();
    (await releaseServer()).answer.mockImplementation(answer);
    await expect(ensurePrograms(['temporal'], quiet)).rejects.toMatchObject(userError(reason));
    expect(readdirSync(cachePath('temporal/bin'))).toEqual([]);
  });

  it('takes Temporal from conda-forge alone where micromamba exists', async () => {
    const addToPath = bareMachine();
    addToPath('micromamba', 'echo "$@" > "$0.log"; mkdir -p "$5/bin"; cp "$0" "$5/bin/temporal"');
    await ensurePrograms(['temporal'], quiet);
    expect(programPath('temporal')).toBe(cachePath('temporal/bin/temporal'));
    expect(readFileSync(`${onPath('micromamba')}.log`, 'utf8')).toMatch(
      /--override-channels -c conda-forge temporalio-cli/,
    );
  });

  it('gives an ordinary user the command for bubblewrap before it downloads anything', async () => {
    bareMachine()('dnf');
    const release = await releaseServer();
    vi.spyOn(process, 'getuid').mockReturnValue(1000);
    await expect(ensurePrograms(['temporal', 'bwrap'], quiet)).rejects.toMatchObject(
      userError('run `sudo dnf install -y bubblewrap`'),
    );
    expect(release.answer).not.toHaveBeenCalled();
  });

  it("passes on the package manager's complaint", async () => {
    bareMachine()('apk', 'echo "no such package" >&2; exit 1');
    vi.spyOn(process, 'getuid').mockReturnValue(0);
    await expect(ensurePrograms(['bwrap'], quiet)).rejects.toMatchObject(
      userError('`apk add bubblewrap` failed (no such package)'),
    );
  });

  it('runs the package manager again when it was interrupted after unpacking', async () => {
    const addToPath = bareMachine();
    addToPath('apk', 'cp "$0" "${0%/*}/bwrap"; kill -9 $PPID');
    await expect(installElsewhere('bwrap')).rejects.toMatchObject({ signal: 'SIGKILL' });
    addToPath('apk');
    expect((await installElsewhere('bwrap')).stdout).toContain('Installing bubblewrap with apk');
    expect((await installElsewhere('bwrap')).stdout).toBe('');
  });
});

describe('testing a program', () => {
  it('gives the versions of the real ones', async () => {
    expect(await testProgram('temporal')).toMatch(/^Server \d+\.\d+/);
    expect(await testProgram('chromium')).toMatch(/^\d+\.\d+/);
  });

  it('names the cure for broken ones', async () => {
    const addToPath = bareMachine();
    addToPath('temporal', 'echo "temporal version 0.11.0"');
    addToPath('chromium', 'echo "error while loading shared libraries: libnss3.so: cannot open" >&2; exit 127');
    await expect(testProgram('temporal')).rejects.toMatchObject(userError('too old'));
    for (const test of [() => testProgram('chromium'), assertChromiumLoads])
      await expect(test()).rejects.toThrow(/lacks the library libnss3.so; run `sudo .* install-deps/);
  });
});
