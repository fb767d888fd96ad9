import { expect, onTestFinished, test } from 'vitest';
import { addsNote, VITE_APP, VITE_RUN } from '../../bench/vite-app.js';
import { check, graderFor } from './support.js';

test('a React, Vite and SQLite app installs from the registry, and each check has a fresh database', async () => {
  const grader = await graderFor(VITE_APP, VITE_RUN);
  onTestFinished(() => grader.close());
  expect(grader.boot).toMatchObject({ ok: true });
  for (const note of ['Tea', 'Milk'])
    expect(await grader.prove(check(addsNote(note)))).toMatchObject({ outcome: 'proof', reason: '' });
});
