import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { buffer } from 'node:stream/consumers';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { UserError } from '../../core/domain/errors.js';
import {
  addCommit,
  archive,
  bundleOf,
  checkOut,
  copyCommit,
  diffCommits,
  listFiles,
  readCommitFile,
  searchCommit,
} from '../../core/sandbox/git/repository.js';
import { tempFolder } from '../support/folders.js';
import { describeFolder, newStore, newWorkspace, restoredElsewhere, shIn } from './support.js';

async function seeded(files: Record<string, string>) {
  const store = newStore();
  return { store, commit: await addCommit(store, { parent: null, files, message: 'Seed' }) };
}

describe('a commit of the workspace', () => {
  it('honours every .gitignore, and never holds secrets or dependencies', async () => {
    const app = newWorkspace();
    app.write({
      '.gitignore': '\uFEFFdist/\r\n*.db\r\n!node_modules/\r\n!.env\r\n',
      '.env': 'KEY=1',
      '.env.example': 'KEY=',
      'api/.env.production': 'KEY=2',
      'api/.gitignore': 'uploads\n!seed.db\n',
      'api/seed.db': '',
      'api/uploads/a.png': '',
      'api/main.py': '',
      'app.db': '',
      'dist/deep/index.js': '',
      'node_modules/x/index.js': '',
      'myenv/pyvenv.cfg': '',
      'myenv/bin/pip': '',
    });
    app.sh('git init -q api');
    const commit = await app.commit({ parent: null, message: 'Round 1' });
    expect(await listFiles(app.store, commit)).toEqual([
      '.env.example',
      '.gitignore',
      'api/.gitignore',
      'api/main.py',
      'api/seed.db',
    ]);
    expect((await restoredElsewhere(app.store, await app.save())).sh('cat .env')).toBe('KEY=1');
  });

  it('survives the agent deleting its work, and clones with a readable history', async () => {
    const app = newWorkspace();
    await app.restore(null);
    app.write({ 'src/a.js': 'one\n' });
    const first = await app.commit({ parent: null, message: 'Round 1' });
    const second = await app.commit({ parent: first, message: "Round 2: it's $(unchanged)" });
    app.sh('rm -rf ./src ./.git');
    expect(await listFiles(app.store, await app.commit({ parent: second, message: 'Round 3' }))).toEqual([]);

    const followUp = newStore();
    await copyCommit(app.store, followUp, second);
    const folder = tempFolder();
    writeFileSync(join(folder, 'app.bundle'), await bundleOf(followUp, second));
    expect(shIn(folder, 'git clone -q app.bundle c; cd c; git branch; git log --format="%an %s"; cat src/a.js')).toBe(
      "* main\nautobuild Round 2: it's $(unchanged)\nautobuild Round 1\none\n",
    );
  });

  it('checks out and archives exact bytes and modes, whatever .gitattributes says', async () => {
    const app = newWorkspace();
    app.write({
      '.gitattributes': '* text eol=crlf ident export-subst\nrun.sh export-ignore\n',
      'a.txt': 'unix\nwindows\r\n$Id$ $Format:%H$',
      'run.sh': 'true\n',
    });
    app.sh('chmod +x run.sh; ln -s a.txt link');
    const commit = await app.commit({ parent: null, message: 'Round 1' });
    const [checkout, unpacked] = [tempFolder(), tempFolder()];
    await checkOut(app.store, commit, checkout);
    shIn(unpacked, 'tar xz', await buffer(await archive(app.store, { commit })));
    expect(describeFolder(checkout)).toBe(app.files());
    expect(describeFolder(unpacked)).toBe(app.files());
  });
});

describe('the stored repository', () => {
  it('archives a checkpoint without its secrets', async () => {
    const app = newWorkspace();
    app.write({ '.env': 'x', 'a/.ENV.local': 'x', 'a/.env.example': '', 'a/env.js': '' });
    const tarball = await buffer(await archive(app.store, { checkpoint: await app.save() }));
    expect(shIn(tempFolder(), 'tar tz', tarball)).toBe('a/\na/.env.example\na/env.js\n');
  });

  it('adds files on top of a parent, after removing folders', async () => {
    const { store, commit } = await seeded({ 'proofs/old.ts': '', 'proofs-not.md': '', 'README.md': 'old', e2e: '' });
    const picture = Buffer.from([0, 255, 10]);
    const files = { 'README.md': 'né', 'proofs/é.png': picture, 'e2e/a.ts': '', '.env': 'x' };
    const next = await addCommit(store, { parent: commit, files, removeFolders: ['proofs'], message: 'Ship' });
    expect(await listFiles(store, next)).toEqual(['README.md', 'e2e/a.ts', 'proofs-not.md', 'proofs/é.png']);
    expect(await readCommitFile(store, next, 'proofs/é.png')).toEqual(picture);
    expect(String(await readCommitFile(store, next, 'README.md'))).toBe('né');
    expect(await readCommitFile(store, next, 'proofs')).toBeUndefined();
  });

  it.each(['../a', '/a', 'a//b', 'a/.Git/config', ''])('refuses the path %j', async (path) => {
    await expect(seeded({ [path]: '' })).rejects.toThrow(UserError);
  });

  it('shows lock files and binaries in the stat only', async () => {
    const { store, commit } = await seeded({ 'a.js': 'one\n' });
    const files = {
      '.gitattributes': '* -diff\n',
      'a.js': 'two\n',
      'logo.png': Buffer.from([0, 1]),
      'package-lock.json': '{}',
      'api/uv.lock': 'x',
    };
    const next = await addCommit(store, { parent: commit, files, message: 'Next' });
    const { stat, patch } = await diffCommits(store, commit, next);
    for (const name of Object.keys(files)) expect(stat).toContain(name);
    expect(patch).toContain('-one\n+two\n');
    expect(patch).not.toMatch(/lock|logo/);
  });

  it('bounds a huge patch and says so', async () => {
    const { store, commit } = await seeded({ 'a.txt': 'é€\n'.repeat(200_000) });
    const { patch } = await diffCommits(store, null, commit);
    expect(Buffer.byteLength(patch)).toBeLessThan(201_000);
    expect(patch).toMatch(/\+é€\n\[The patch is cut/);
  });

  it('finds the distinct matches in text files', async () => {
    const { store, commit } = await seeded({
      'a.js': 'process.env.PORT + process.env.API_KEY',
      'b.bin': '\0process.env.BINARY',
      'c.js': '',
      'd.js': 'é process.env.PORT process.env.ZONE',
    });
    expect(await searchCommit(store, commit, /(?<=process\.env\.)\w+/)).toEqual(['API_KEY', 'PORT', 'ZONE']);
  });

  it('names a missing commit, and leaves no temporary files', async () => {
    const { store, commit } = await seeded({ a: '' });
    const temporary = tempFolder();
    vi.stubEnv('TMPDIR', temporary);
    onTestFinished(() => void vi.unstubAllEnvs());
    await expect(listFiles(store, 'f'.repeat(40))).rejects.toThrow('is not in the store');
    await expect(listFiles(store, '--all')).rejects.toThrow('Not a commit hash');
    (await archive(store, { commit })).destroy();
    expect(readdirSync(temporary)).toEqual([]);
  });
});
