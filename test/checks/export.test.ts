import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import type { Suite } from '../../core/checks/contract.js';
import { exportSuite, PROOFS_COMMAND } from '../../core/checks/export.js';
import { freePort } from '../support/ports.js';
import { tempFolder } from '../support/folders.js';
import { BOARD, BOARD_CHECKS, BOARD_HELPERS } from './apps.js';
import { SERVE, writeFiles } from './support.js';

const HOSTILE = [
  {
    criterion: '../../x',
    title: `'); process.exit(1); // \`\${a}\` */ \\\n\u2028`,
    code: 'const app = `a\n  b`; expect(app).toBe("a\\n  b"); // });',
  },
  {
    criterion: '../../x',
    title: '',
    code: 'const open = 1 <!-- not a comment in a module\nreturn expect(open).toBe(1);',
  },
];

test('the suite passes in a clean folder, leaves the working copy alone, and fails once a bug is planted', async () => {
  const honest = Object.entries(BOARD_CHECKS).map(([title, code], index) => ({
    criterion: `C${index + 1}`,
    title,
    code,
  }));
  const run = { ...SERVE, install: 'echo installed > installed.txt && test ! -e .env', port: await freePort() };
  const suite: Suite = {
    kind: 'fullstack',
    run,
    settings: [],
    helpers: BOARD_HELPERS,
    proofs: [...honest, ...HOSTILE],
  };
  const files = await exportSuite(suite);
  expect(Object.keys(files).filter((path) => !/^proofs\/[\w./-]+$/.test(path) || path.includes('..'))).toEqual([]);
  expect(files['proofs/README.md']).toContain(PROOFS_COMMAND);

  const project = tempFolder();
  // A retry would hide data that leaks from one proof to the next, so the first try must pass on a busy machine too.
  const LIMITS = 'proofs/support/limits.js';
  const patient = files[LIMITS].replace('ACTION_TIMEOUT_MS = 5000', 'ACTION_TIMEOUT_MS = 30_000');
  writeFiles(project, { ...BOARD, ...files, [LIMITS]: patient, '.env': 'DATABASE_URL=production' });
  const before = readdirSync(project);
  const prove = (options = '') =>
    execa(PROOFS_COMMAND + options, { shell: true, cwd: project, reject: false, all: true });
  const intact = await prove();
  expect(intact.all).toContain('8 passed');
  expect(intact.exitCode).toBe(0);
  expect(readdirSync(project)).toEqual(before);
  expect(readFileSync(join(project, 'data/notes.json'), 'utf8')).toBe(BOARD['data/notes.json']);

  const broken = await exportSuite({
    ...suite,
    proofs: [{ criterion: 'B', title: 'broken', code: '}); import "x"; (() => {' }],
  });
  writeFiles(project, {
    [LIMITS]: files[LIMITS],
    'server.cjs': BOARD['server.cjs'].replace('[...notes(), body]', 'notes()'),
    'proofs/tests/B.proof.js': broken['proofs/tests/1-B.proof.js']!,
  });
  const planted = await prove(' -- --grep "C5|C6|broken"');
  expect(planted.all).toMatch(/2 failed.*C6: data after a restart.*B: broken.*1 (passed|flaky)/s);
  expect(planted.exitCode).toBe(1);
});
