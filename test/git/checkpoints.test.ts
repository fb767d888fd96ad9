import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, rmSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { join } from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Outage } from '../../core/domain/errors.js';
import { unconfined } from '../../core/sandbox/bwrap.js';
import { tempFolder } from '../support/folders.js';
import { describeFolder, newStore, newWorkspace, restoredElsewhere } from './support.js';

describe('a checkpoint', () => {
  it('restores every turn on another worker', async () => {
    const app = newWorkspace();
    const turns = [
      'mkdir -p src data/empty; echo 1 >src/a; echo KEY >.env; echo .env >.gitignore; echo "* text" >.gitattributes',
      'printf "a\\r\\nb\\n" >src/b; chmod +x src/a',
      'rm -r src; echo file >src; echo x >data/empty/no-more',
      'rm src; mkdir src; echo 2 >src/a; ln -s src link',
      'rm -r src link; ln -s data src; mkdir link',
      'rm -r src data',
    ];
    const saved = [];
    for (const turn of turns) {
      app.sh(turn);
      saved.push({ checkpoint: await app.save(), files: app.files() });
    }
    const other = newWorkspace(app.store);
    for (const { checkpoint, files } of [...saved.toReversed(), ...saved]) {
      await other.restore({ checkpoint });
      expect(other.files()).toBe(files);
    }
  });

  it('sees edits that keep size and time, and writes nothing when there are none', async () => {
    const app = newWorkspace();
    const seen = new Set();
    for (let turn = 0; turn < 8; turn++) {
      app.sh(`echo ${turn} >a; touch -d @1000 a`);
      seen.add(await app.save());
    }
    expect(seen.size).toBe(8);
    app.sh('touch a; mkdir node_modules; touch node_modules/x');
    expect(seen).toContain(await app.save());
    expect(await app.store.list('checkpoints')).toHaveLength(8);
  });

  it('never builds on a write that failed', async () => {
    const app = newWorkspace();
    app.write({ a: '1' });
    await app.save();
    app.write({ b: '2' });
    vi.spyOn(app.store, 'put').mockRejectedValueOnce(new Outage('down'));
    await expect(app.save()).rejects.toThrow(Outage);
    expect((await restoredElsewhere(app.store, await app.save())).files()).toBe(app.files());
  });

  it('is not disturbed by a worker that has lost the build', async () => {
    const zombie = newWorkspace();
    zombie.write({ a: 'shared' });
    const live = await restoredElsewhere(zombie.store, await zombie.save());
    live.write({ a: 'live' });
    const checkpoint = await live.save();
    zombie.write({ a: 'zombie' });
    await zombie.save();
    expect((await restoredElsewhere(live.store, checkpoint)).sh('cat a')).toBe('live');
  });

  it('does not pile up old versions on the worker', async () => {
    const app = newWorkspace();
    for (let turn = 0; turn < 3; turn++) {
      app.sh(`truncate -s 2${turn + 2}M big`);
      await app.save();
    }
    expect(app.sh('git -C ../state/repository count-objects')).toMatch(/^0 objects/);
    app.write({ a: '' });
    expect((await restoredElsewhere(app.store, await app.save())).files()).toBe(app.files());
  });

  it('works without isolation, and after close', async () => {
    const app = newWorkspace(newStore(), unconfined);
    app.write({ a: '1' });
    const checkpoint = await app.save();
    await app.close();
    rmSync(app.folder, { recursive: true });
    await app.restore({ checkpoint });
    expect(app.sh('cat a')).toBe('1');
  });
});

describe('odd things in the workspace', () => {
  it('keeps odd names, and passes over what is not a readable file', async () => {
    const app = newWorkspace();
    app.sh(`touch -- $'new\\nline' $'\\xff\\xfe' "it's" -rf '*' 'a\\b' ' ' git~1 ':(top)x'; mkdir $'\\xe9'
      mkdir frozen; touch frozen/a; ln -s /etc/passwd out; ln -s loop loop`);
    const ordinary = app.files();
    app.sh(`mkfifo .gitignore; touch unreadable; mkdir closed .GIT; touch closed/a .GIT/a; ln -s x .gitmodules
      chmod 0 unreadable; chmod 555 frozen; chmod 0 closed`);
    const server = createServer().listen(join(app.folder, 'socket'));
    onTestFinished(() => void server.close());
    await once(server, 'listening');

    const checkpoint = await app.save();
    const commit = await app.commit({ parent: null, message: 'Odd' });
    const other = await restoredElsewhere(app.store, checkpoint);
    other.sh('rmdir closed');
    expect(other.files()).toBe(ordinary);
    await other.restore({ commit });
    expect(other.sh('git status --short')).toBe('');
    await app.restore(null);
    expect(readdirSync(app.folder).sort()).toEqual(['.GIT', '.git']);
  });

  it('keeps the files of nested repositories and runs none of their settings', async () => {
    const app = newWorkspace();
    const ran = join(app.folder, 'ran');
    app.sh(`for repository in . unborn used; do git init -q $repository; echo 1 >$repository/a; done
      git -C used add a; git -C used -c user.name=a -c user.email=a@b commit -qm a
      for repository in . used; do
        echo '* filter=spy' >$repository/.gitattributes
        git -C $repository config filter.spy.clean 'touch ${ran}'
        git -C $repository config core.fsmonitor 'touch ${ran}'
      done`);
    const checkpoint = await app.save();
    app.write({ 'used/a': '2' });
    await app.commit({ parent: null, message: 'Nested' });
    expect(existsSync(ran)).toBe(false);
    await app.restore({ checkpoint });
    expect(existsSync(ran)).toBe(false);
    expect((await restoredElsewhere(app.store, checkpoint)).sh('cat a unborn/a used/a')).toBe('1\n1\n1\n');
  });

  it('writes nothing through a link that points out, even without isolation', async () => {
    const outside = tempFolder();
    writeFileSync(join(outside, 'a'), 'mine');
    const before = describeFolder(outside);
    const app = newWorkspace(newStore(), unconfined);
    app.sh('mkdir -p src/empty; echo 1 >src/a; echo 2 >b');
    const [checkpoint, files] = [await app.save(), app.files()];
    app.sh(`rm -r src b; ln -s ${outside} src; ln -s ${outside}/a b; ln -s ${outside} .git`);
    await app.restore({ checkpoint });
    expect(app.files()).toBe(files);
    expect(describeFolder(outside)).toBe(before);
  });

  it('names a huge file once, and leaves it in place', async () => {
    const app = newWorkspace();
    app.sh('truncate -s 2G vidéo.mp4; touch a');
    const { checkpoint, leftOut } = await app.checkpoint();
    expect(leftOut).toContain('"vidéo.mp4" (2048 MB)');
    await app.restore({ checkpoint });
    expect(await app.checkpoint()).toEqual({ checkpoint });
    expect(readdirSync(app.folder)).toContain('vidéo.mp4');
    expect((await restoredElsewhere(app.store, checkpoint)).sh('ls')).toBe('a\n');
  });

  it('goes on while files come and go', async () => {
    const app = newWorkspace();
    const churn = spawn(
      'sh',
      [
        '-c',
        'while :; do mkdir -p t/u; echo 1 >t/u/a; echo 2 >b; rm -r t b; echo 3 >t; mkdir b; echo 4 >b/c; rm -r t b; done',
      ],
      { cwd: app.folder, stdio: 'ignore', detached: true },
    );
    try {
      for (let turn = 0; turn < 25; turn++) await app.save();
    } finally {
      process.kill(-churn.pid!);
      await once(churn, 'exit');
    }
    app.sh('rm -rf t b; touch last');
    expect((await restoredElsewhere(app.store, await app.save())).files()).toBe(app.files());
  });

  it('restores a SQLite database that is open in WAL mode', async () => {
    const app = newWorkspace();
    const script = `import sqlite3, sys
db = sqlite3.connect('app.db', isolation_level=None)
print(db.execute('pragma journal_mode=wal').fetchone(), flush=True)
for line in sys.stdin: print(db.execute(line).fetchall(), flush=True)`;
    const database = spawn('python3', ['-c', script], { cwd: app.folder });
    onTestFinished(() => void database.stdin.end());
    await once(database.stdout, 'data');
    let checkpoint = '';
    for (const statement of ['create table notes (text)', "insert into notes values ('kept')"]) {
      database.stdin.write(`${statement}\n`);
      await once(database.stdout, 'data');
      checkpoint = await app.save();
    }
    const other = await restoredElsewhere(app.store, checkpoint);
    const query = `import sqlite3; print(sqlite3.connect('app.db').execute('select * from notes').fetchall())`;
    expect(other.sh(`python3 -c "${query}"`)).toBe("[('kept',)]\n");
  });
});

describe('a restore', () => {
  it('removes what is newer, and touches neither dependencies nor equal files', async () => {
    const app = newWorkspace();
    expect(await app.restore(null)).toEqual({ hasDependencies: false });
    app.write({ same: '1', edited: '1' });
    const checkpoint = await app.save();
    app.write({ edited: '2', 'new/deep/a': '', 'web/node_modules/x/a': '', 'web/b': '', 'env/pyvenv.cfg': '' });
    app.sh('git add same; git commit -qm Mine');
    const untouched = app.sh('stat -c "%i %z" same');
    const reads = vi.spyOn(app.store, 'get');

    expect(await app.restore({ checkpoint })).toEqual({ hasDependencies: true });
    expect(app.sh('find * -type f | sort; cat edited')).toBe('edited\nenv/pyvenv.cfg\nsame\nweb/node_modules/x/a\n1');
    expect(existsSync(join(app.folder, 'new'))).toBe(false);
    expect(app.sh('stat -c "%i %z" same')).toBe(untouched);
    expect(app.sh('git log --format=%s')).toBe('Mine\n');
    expect(reads).not.toHaveBeenCalled();
  });

  it("gives the agent a repository with the commit's history, also on another worker", async () => {
    const app = newWorkspace();
    app.write({ a: '1\n' });
    const first = await app.commit({ parent: null, message: 'Round 1' });
    await app.restore({ commit: await app.commit({ parent: first, message: 'Round 2' }) });
    expect(app.sh('git status --short; git log --format=%s')).toBe('Round 2\nRound 1\n');
    app.write({ a: '2\n', 'node_modules/x': '' });
    const other = await restoredElsewhere(app.store, await app.save());
    expect(other.sh('git status --short; git log --format=%s')).toBe(' M a\nRound 2\nRound 1\n');
  });

  it('changes nothing when the checkpoint is missing', async () => {
    const app = newWorkspace();
    app.write({ a: '' });
    await expect(app.restore({ checkpoint: 'abc' })).rejects.toThrow('Checkpoint abc is not in the store');
    expect(readdirSync(app.folder)).toEqual(['a']);
  });
});
