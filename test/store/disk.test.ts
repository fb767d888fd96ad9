import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { describe, expect, it } from 'vitest';
import { programPath } from '../../core/machine/programs.js';
import { packagePath } from '../../core/package-root.js';
import { openStore } from '../../core/store/open.js';
import { tempFolder } from '../support/folders.js';
import { behavesAsAStore } from './contract.js';

describe('a store on disk', () => {
  behavesAsAStore(() => openStore(join(tempFolder(), 'new/store')));

  it('is left empty by opening it', async () => {
    const folder = tempFolder();
    await openStore(folder);
    expect(readdirSync(folder)).toEqual([]);
  });

  it('does not report a key as taken when a file blocks its folder', async () => {
    const store = await openStore(tempFolder());
    await store.put('journal', 'a file');
    await expect(store.create('journal/1', 'x')).rejects.toMatchObject({ name: 'Outage' });
  });

  it('is refused where a file is in its place', async () => {
    const file = join(tempFolder(), 'file');
    writeFileSync(file, 'mine');
    await expect(openStore(file)).rejects.toMatchObject({
      name: 'UserError',
      message: expect.stringContaining('must be a writable folder'),
    });
  });

  it.each(['', 'gs://bucket', 's3://', 's3:/bucket', 'https://store.test/bucket'])(
    'is not made in a folder named "%s"',
    async (location) => {
      await expect(openStore(location)).rejects.toThrow('set AUTOBUILD_STORE to a folder or to s3://bucket/prefix');
    },
  );

  it('loses nothing on a full disk, and works again once there is room', async () => {
    const script = `
      import { readdirSync, rmSync, writeFileSync } from 'node:fs';
      const { openStore } = await import(process.argv[1]);
      const store = await openStore('store');
      await store.put('b/state', 'recorded');
      try { writeFileSync('ballast', Buffer.alloc(2e6)); } catch {}
      const failures = [];
      for (const write of [() => store.put('b/state', 'newer'), () => store.create('b/turn', 'reply')]) {
        failures.push(await write().catch((error) => error.name + ' ' + error.cause.code));
      }
      const whileFull = { failures, state: String(await store.get('b/state')), files: readdirSync('store/b') };
      rmSync('ballast');
      const mended = { created: await store.create('b/turn', 'reply'), turn: String(await store.get('b/turn')) };
      console.log(JSON.stringify({ whileFull, mended }));`;
    const disk = tempFolder();
    const { stdout } = await execa(programPath('bwrap'), [
      ...'--unshare-all --ro-bind / / --size 1048576 --tmpfs'.split(' '),
      disk,
      '--chdir',
      disk,
      process.execPath,
      '--input-type=module',
      `--eval=${script}`,
      packagePath('dist/core/store/open.js'),
    ]);
    expect(JSON.parse(stdout)).toEqual({
      whileFull: { failures: ['Outage ENOSPC', 'Outage ENOSPC'], state: 'recorded', files: ['state'] },
      mended: { created: true, turn: 'reply' },
    });
  });
});
