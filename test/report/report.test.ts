import { randomBytes } from 'node:crypto';
import sharp from 'sharp';
import { expect, test } from 'vitest';
import { UserError } from '../../core/domain/errors.js';
import { reportHtml } from '../../core/report/report.js';
import { diskStore } from '../../core/store/disk.js';
import { tempFolder } from '../support/folders.js';
import { check, criterion, HOSTILE, seedBuild, specOf } from './seed.js';

const seeded = (options) => seedBuild(diskStore(tempFolder()), options);
const wordsOf = (html) => html.replace(/<style>.*<\/style>|<[^>]+>/gs, ' ').replace(/\s+/g, ' ');

test('says what was proven, what failed, what was waived or left, what stood in, and the cost', async () => {
  const records = await seeded({
    request: { settings: { WEATHER_KEY: 'a-test-value' }, hosts: ['api.example.com'] },
    spec: specOf('Tides', ['Tables', 'Alerts']),
    files: { 'mail.js': 'process.env.SMTP_URL' },
    rounds: [
      {
        verdict: 'FAIL',
        criteria: [criterion('C1', 'pass'), criterion('C2', 'fail', 'Nothing is saved'), criterion('C3', 'waived')],
        bugs: [{ severity: 'major', finding: 'Anyone can delete', check: 'B1' }],
        checks: [
          check('C1', 'proof', { screenshots: ['evidence/shot.png', 'evidence/lost.png'] }),
          check('C2', 'failed', { text: '?key=a-test-value' }),
          check('B1', 'failed'),
        ],
      },
    ],
  });
  const html = await reportHtml(records);
  for (const words of [
    '1 of 3 criteria proven',
    'C2 fails: Nothing is saved',
    'Waived by a person C3',
    'Sprint 2: Alerts',
    'E-mail went to a test inbox',
    'WEATHER_KEY',
    'api.example.com',
    '// C1 proof',
    'Output of C2 ?key=[WEATHER_KEY]',
    'Output of B1',
    'Not in this file: 1 screenshot',
    'It stops a lazy evaluator, not a forging one',
    'billed $2.50',
    'Cache hit rate: 90%',
    '$0.1800 900,000 tokens',
  ]) {
    expect(wordsOf(html)).toContain(words);
  }
  expect(html.match(/<img src="data:image\/jpeg;base64,/g)).toHaveLength(2);
  expect(html).not.toContain('a-test-value');
});

test('shows a failed check that a pass overrode, even in an earlier round', async () => {
  const overridden = {
    criteria: [criterion('C1', 'pass', 'My first selector was wrong')],
    checks: [check('C1', 'failed', { text: 'first try' }), check('C1', 'proof')],
  };
  const words = wordsOf(await reportHtml(await seeded({ rounds: [overridden, {}] })));
  expect(words).toContain('Sprint 1, round 2 shipped');
  expect(words).toMatch(/reason: My first selector was wrong.*round 1.*C1 failed first try/);
});

test('a build that did not ship is reported at its best round, and one without a round is refused', async () => {
  const worse = { verdict: 'FAIL', criteria: [criterion('C1', 'fail', 'Broken since')] };
  const words = wordsOf(await reportHtml(await seeded({ rounds: [{}, worse], state: { status: 'abandoned' } })));
  expect(words).toMatch(/Nothing has shipped.*abandoned.*round 1\./);
  expect(words).not.toContain('Broken since');
  await expect(reportHtml(await seeded({}))).rejects.toThrow(UserError);
});

test('whatever a user, a model or an app wrote stays text', async () => {
  const round = {
    criteria: [criterion('C1', 'pass', HOSTILE, HOSTILE), criterion('C2', 'fail', HOSTILE, HOSTILE)],
    bugs: [{ severity: 'minor', finding: HOSTILE }],
    scores: [{ id: HOSTILE, name: HOSTILE, weight: 1, threshold: 5, score: 1, reasoning: HOSTILE }],
    checks: ['failed', 'weak', 'proof'].map((outcome) => check('C1', outcome, { text: HOSTILE })),
  };
  const spec = specOf(HOSTILE, [HOSTILE, HOSTILE]);
  const html = await reportHtml(await seeded({ request: { prompt: HOSTILE }, spec, rounds: [round] }));
  expect(html).not.toMatch(/<script|<img src=x/);
  expect(html).toContain('&lt;script&gt;window.ran=1&lt;/script&gt;{{ 7 | times: 7 }}');
});

test('200 criteria with long output and noisy screenshots stay under 13 MB, and none is dropped', async () => {
  const ids = Array.from({ length: 200 }, (_, at) => `C${at + 1}`);
  const checks = ids.map((id) => check(id, 'proof', { screenshots: [`evidence/${id}.png`], text: 'x'.repeat(16_000) }));
  const records = await seeded({ rounds: [{ criteria: ids.map((id) => criterion(id, 'pass')), checks }] });
  const raw = { width: 400, height: 400, channels: 3 } as const;
  const noise = await sharp(randomBytes(480_000), { raw }).png().toBuffer();
  await Promise.all(ids.map((id) => records.store.put(`evidence/${id}.png`, noise)));

  const html = await reportHtml(records);
  expect(Buffer.byteLength(html)).toBeLessThan(13_000_000);
  expect(html.match(/Output of C\d+/g)).toHaveLength(200);
  expect(html).toContain('Not in this file: 1 screenshot');
  expect(html).toContain('the middle is left out');
});
