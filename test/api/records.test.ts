import { execFileSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { describe, expect, test } from 'vitest';
import { tempFolder } from '../support/folders.js';
import { refusal, serve } from './service.js';
import { end, grade, publish, spend, stored } from './stored.js';

const bytes = async (blob) => Buffer.from(await blob.arrayBuffer());

async function notices(records, ...texts) {
  for (const text of texts) await records.emit({ type: 'notice', text });
}

describe('events', () => {
  test('a stream ends only after the events that follow the last state', async () => {
    const api = await serve();
    const records = await stored(api);
    const seen = [];
    const following = api.red.follow(records.id, ({ text }) => seen.push(text));
    await publish(records, { status: 'abandoned' });
    await notices(records, 'one\n\ndata: forged');
    await expect.poll(() => seen).toHaveLength(1);
    await notices(records, 'two');
    await records.summary.write(await records.describe());
    await following;
    expect(seen).toEqual(['one\n\ndata: forged', 'two']);
  });

  test('a follower misses and repeats nothing across a restart, and does not hold up the close', async () => {
    const api = await serve();
    const records = await stored(api);
    await notices(records, 'a', 'b', 'c');
    const seen = [];
    const following = api.red.follow(records.id, ({ text }) => seen.push(text), { tail: 1 });
    await expect.poll(() => seen).toEqual(['c']);
    await api.close();
    await notices(records, 'd', 'e');
    await end(records);
    await serve({ store: api.store, env: { AUTOBUILD_PORT: String(api.settings.AUTOBUILD_PORT) } });
    await following;
    expect(seen).toEqual(['c', 'd', 'e']);
    expect(await refusal(api.blue.follow(records.id, () => undefined))).toMatch(/^404 There is no build/);
  });

  test('pages go forwards and backwards', async () => {
    const api = await serve();
    const records = await end(await stored(api));
    await notices(records, 'a', 'b', 'c', 'd', 'e');
    const page = async (range) => (await api.red.events(records.id, range)).events.map(({ id }) => id);
    expect(await page({})).toEqual([0, 1, 2, 3, 4]);
    expect(await page({ after: 0, limit: 2 })).toEqual([1, 2]);
    expect(await page({ before: 4, limit: 2 })).toEqual([2, 3]);
    expect(await page({ after: 0, before: 3 })).toEqual([1, 2]);
    expect(await page({ tail: 2 })).toEqual([3, 4]);
    expect(await page({ tail: 0 })).toEqual([]);
    expect(await page({ after: 99 })).toEqual([]);
    const stream = await (await api.call('GET', `/v1/builds/${records.id}/events?after=3`)).text();
    expect(stream.match(/^(id|event): .*/gm)).toEqual(['id: 4', 'event: end']);
  });
});

test('the brief names settings and never shows their values', async () => {
  const api = await serve();
  const records = await stored(api, { settings: { WEATHER_KEY: 'hush-hush' } });
  await records.guidance.append('Use blue');
  const brief = await api.red.brief(records.id);
  expect(brief).toMatchObject({ prompt: 'A timer', options: { settings: ['WEATHER_KEY'] }, guidance: ['Use blue'] });
  expect(JSON.stringify(brief)).not.toContain('hush-hush');
});

test('gives rounds, their diffs, and the source as an archive and a repository', async () => {
  const api = await serve();
  const records = await stored(api);
  const { id } = records;
  expect(await refusal(api.red.archive(id))).toMatch(/^409 The build has no source yet/);
  const from = await grade(records, { 'app.js': 'one\n' });
  const to = await grade(records, { 'app.js': 'two\n' });

  expect((await api.red.round(id, 1)).commit).toBe(from);
  expect(await refusal(api.red.round(id, 3))).toBe('404 There is no round 3; the build has 2 graded rounds.');
  expect(await api.red.diff(id, 2)).toMatchObject({ from, to, patch: expect.stringContaining('-one\n+two') });
  const input = await bytes(await api.red.archive(id));
  expect(execFileSync('tar', ['xzO', 'app.js'], { input }).toString()).toBe('two\n');
  const cwd = tempFolder();
  writeFileSync(`${cwd}/app.bundle`, await bytes(await api.red.bundle(id)));
  const log = execFileSync('sh', ['-c', 'git clone -q app.bundle app && git -C app log --format=%H'], { cwd });
  expect(log.toString()).toBe(`${to}\n${from}\n`);
});

test("a follow-up starts from one of the caller's own ended builds, and a report cannot run scripts", async () => {
  const api = await serve();
  const earlier = await stored(api);
  const commit = await grade(earlier, { 'app.js': 'one\n' });
  const request = { prompt: 'Add laps', from: earlier.id };
  expect(await refusal(api.red.start(request))).toMatch(/^400 from: .* is still running/);
  await end(earlier);
  expect(await refusal(api.blue.start(request))).toMatch(/^400 from: there is no build/);
  const { id } = await api.red.start(request);
  expect((await api.records(id).origin.read()).commit).toBe(commit);

  const report = await api.call('GET', `/v1/builds/${earlier.id}/report.html`);
  expect(await report.text()).toContain('It counts.');
  expect(report.headers.get('content-security-policy')).toMatch(/^sandbox allow-downloads; default-src 'none'/);
});

test('a transcript shows what was said, without signatures', async () => {
  const api = await serve();
  const records = await stored(api);
  const thinking = { type: 'thinking', thinking: 'Look first.', signature: 'opaque' };
  const call = { type: 'tool_use', id: 't1', name: 'bash', input: { command: 'ls' } };
  const at = new Date().toISOString();
  const journal = records.journal('001-generate');
  await journal.append({ type: 'resumed', at, context: 0, holder: 'worker' });
  await journal.append({ type: 'reply', at, context: 0, content: [thinking, call], promptTokens: 1, outputTokens: 1 });

  expect(await api.red.steps(records.id)).toEqual({ steps: [{ key: '001-generate', phase: 'generate' }] });
  const parts = [
    { type: 'thinking', text: 'Look first.' },
    { type: 'call', call: 't1', tool: 'bash', input: { command: 'ls' } },
  ];
  expect(await api.red.transcript(records.id, '001-generate', { after: 0 })).toEqual({
    entries: [{ id: 1, at, type: 'reply', parts }],
    total: 2,
  });
  expect(await refusal(api.red.transcript(records.id, '../states'))).toMatch(/^404 There is no step/);
});

test('costs are sampled from the first entry to the last', async () => {
  const api = await serve();
  const records = await stored(api);
  expect(await api.red.costs(records.id)).toEqual({ points: [] });
  for (let usd = 1; usd <= 120; usd++) await spend(records, usd);
  const { points } = await api.red.costs(records.id);
  expect([points.length, points[0].costUsd, points[99].costUsd]).toEqual([100, 1, 120]);
});

test('only evidence and attachments are served, and never as a page', async () => {
  const api = await serve();
  const records = await stored(api);
  await records.store.put('evidence/shot.png', 'png');
  await records.store.put('evidence/page.html', '<script></script>');
  const get = (path) => api.call('GET', `/v1/builds/${records.id}/files/${path}`);

  expect((await get('evidence/shot.png')).headers.get('content-type')).toBe('image/png');
  expect(Object.fromEntries((await get('evidence/page.html')).headers)).toMatchObject({
    'content-type': 'application/octet-stream',
    'x-content-type-options': 'nosniff',
    'content-security-policy': expect.stringMatching(/^sandbox/),
  });
  for (const path of [
    'order.json',
    'evidence%2F..%2Forder.json',
    'evidence/shot.png/x',
    'evidence/',
    'attachments/0',
  ]) {
    expect((await get(path)).status, path).toBe(404);
  }
});

test('offers the priced models, the presets and the defaults', async () => {
  const { models, presets, defaults } = await (await serve()).red.models();
  expect(models.map(({ id }) => id)).toContain(defaults.model);
  expect(presets.map(({ id }) => id)).toContain('fullstack');
  expect(defaults.budgetUsd).toBe(100);
});

test("the dashboard's own routes get its page, under a strict policy, and other misses a problem", async () => {
  const { url } = await serve();
  for (const path of ['/', '/builds/build-1?tab=a.b']) {
    const page = await fetch(url + path);
    expect([page.status, page.headers.get('content-type')]).toEqual([200, 'text/html; charset=utf-8']);
    expect(page.headers.get('content-security-policy')).toMatch(/^default-src 'self';img-src 'self' blob: data:;/);
  }
  for (const path of ['/v1/nothing', '/assets/gone.js']) {
    expect(await (await fetch(url + path)).json()).toMatchObject({ status: 404 });
  }
});
