import { readFileSync, statSync, writeFileSync } from 'node:fs';
import { Client, Connection } from '@temporalio/client';
import sharp from 'sharp';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { Build } from '../../core/domain/build.js';
import { UserError } from '../../core/domain/errors.js';
import { buildIdFor } from '../../core/records/intake.js';
import { diskStore } from '../../core/store/disk.js';
import { readToken, tokenPath } from '../../core/token.js';
import { tempFolder } from '../support/folders.js';
import { freePort } from '../support/ports.js';
import { newKey, refusal, serve, temporal, TOKENS } from './service.js';
import { end, publish, spend, stored, waiting } from './stored.js';

const TIMER = { prompt: 'A timer' };
const workflow = (id) => temporal.client.workflow.getHandle(id);
const ids = ({ builds }) => builds.map(({ id }) => id);

async function unreachableTemporal() {
  const connection = Connection.lazy({ address: `127.0.0.1:${await freePort()}`, connectTimeout: 500 });
  onTestFinished(() => connection.close());
  return new Client({ connection });
}

describe('starting a build', () => {
  test("stores it and starts its workflow under the team's fairness key", async () => {
    const { red } = await serve();
    const build = Build.parse(await red.start({ prompt: 'A [timer](http://example.test)' }));
    expect(build).toMatchObject({ status: 'queued', team: 'red', costUsd: 0 });
    const description = await workflow(build.id).describe();
    expect(description).toMatchObject({ type: 'build', priority: { fairnessKey: 'red' } });
    expect(await description.staticSummary()).toContain('\\[timer\\]');
  });

  test('gives one build for one key, under a race and across processes', async () => {
    const one = await serve();
    const other = await serve({ store: one.store });
    const key = newKey();
    const builds = await Promise.all([one, other, one, other].map(({ red }) => red.start(TIMER, key)));
    expect(new Set(builds.map(({ id }) => id)).size).toBe(1);
    expect(ids(await one.red.list())).toEqual([builds[0].id]);
    expect(await refusal(one.red.start({ prompt: 'Another' }, key))).toMatch(/^422 Idempotency-Key/);
    expect((await one.blue.start(TIMER, key)).id).not.toBe(builds[0].id);
  });

  test('a build cut off before its workflow reads failed, until the request is repeated', async () => {
    const api = await serve();
    const key = newKey();
    vi.setSystemTime(Date.now() - 60_000);
    const { id } = await stored(api, TIMER, { id: buildIdFor('red', key) });
    vi.useRealTimers();
    await expect.poll(async () => (await api.red.build(id)).status).toBe('failed');
    expect(await api.red.start(TIMER, key)).toMatchObject({ id, status: 'queued' });
    expect((await workflow(id).describe()).status.name).toBe('RUNNING');
  });

  test('a repeated key does not run a build again that Temporal has forgotten', async () => {
    const api = await serve();
    const key = newKey();
    const { id } = await end(await stored(api, TIMER, { id: buildIdFor('red', key) }));
    expect(await api.red.start(TIMER, key)).toMatchObject({ id, status: 'abandoned' });
    await expect(workflow(id).describe()).rejects.toThrow(/not found/i);
  });

  test('names the field of each mistake, and stores nothing', async () => {
    const api = await serve();
    const mistakes = [
      [{ prompt: ' ' }, /^prompt: is empty/],
      [{ prompt: 'x'.repeat(3_000_000) }, /^prompt: must be at most 100,000/],
      [{ ...TIMER, budget: 5 }, /^budget: no such field; the fields are .*budgetUsd/],
      [{ ...TIMER, models: { judge: 'x' } }, /^models: judge: no such field; the fields are planner/],
      [{ ...TIMER, model: 'unpriced-1' }, /^model: "unpriced-1" has no price/],
      [{ ...TIMER, attachments: [{ name: 'a.png', data: 'AAAA' }] }, /^attachments: a.png/],
      ['{"prompt":', /^body: is not valid JSON/],
      ['', /^prompt: is required/],
    ];
    for (const [body, detail] of mistakes) {
      const response = await api.call('POST', '/v1/builds', { body });
      expect(response.headers.get('content-type')).toContain('application/problem+json');
      expect(await response.json()).toMatchObject({ status: 400, detail: expect.stringMatching(detail) });
    }
    expect(await api.store.list('builds')).toEqual([]);
  });

  test('takes a large attachment and gives it back as an image', async () => {
    const { red } = await serve();
    const create = { width: 1000, height: 1000, channels: 3, background: 'red' } as const;
    const png = await sharp({ create }).png({ compressionLevel: 0 }).toBuffer();
    const attachments = [{ name: '<b>.html', data: png.toString('base64') }];
    const { id } = await red.start({ ...TIMER, attachments });
    const file = await red.file(id, (await red.brief(id)).attachments[0].file);
    expect([file.type, file.size]).toEqual(['image/png', png.length]);
  });
});

describe('outages', () => {
  test('without Temporal, reads answer and writes are a 503 that leaves nothing', async () => {
    const api = await serve({ client: await unreachableTemporal() });
    const records = await stored(api);
    await publish(records, waiting('budget'));
    const { id } = records;
    const writes = [api.red.start(TIMER), api.red.decide(id, 'retry'), api.red.ready()].map(refusal);
    expect((await api.red.build(id)).status).toBe('waiting');
    expect(await Promise.all(writes)).toEqual(Array(3).fill(expect.stringMatching(/^503 Temporal/)));
    expect(ids(await api.red.list({ status: 'waiting' }))).toEqual([id]);
    expect(await api.store.list('builds')).toEqual([id]);
    expect((await api.call('GET', '/healthz')).status).toBe(200);
  });

  test('a broken store is a 503, and a damaged record a 500; only the log has the cause', async () => {
    const file = `${tempFolder()}/not-a-folder`;
    writeFileSync(file, '');
    const broken = await serve({ store: diskStore(file) });
    expect(await refusal(broken.red.start(TIMER))).toBe('503 The store cannot be used just now; try again shortly.');

    const api = await serve();
    const { id, store } = await stored(api);
    await store.put('order.json', '{"format":1,"data":{}}');
    expect(await refusal(api.red.build(id))).toMatch(
      /^500 The service failed; its log has the cause under request \S+$/,
    );
    expect(readFileSync(api.logFile, 'utf8')).toContain('order.json is damaged');
  });
});

describe('reading', () => {
  test('a terminated workflow reads failed, with no card, and takes no decision', async () => {
    const api = await serve();
    const { id } = await api.red.start(TIMER);
    await publish(api.records(id), waiting('rounds'));
    expect((await api.red.build(id)).card).toMatchObject({ wait: 1, reason: 'rounds' });
    await workflow(id).terminate();
    await expect.poll(async () => ids(await api.red.list({ status: 'failed' }))).toEqual([id]);
    await expect.poll(() => api.red.build(id)).toMatchObject({ status: 'failed', waitingFor: null, card: null });
    expect(await refusal(api.red.decide(id, 'retry'))).toMatch(/^409 retry cannot apply: the build has ended/);
  });

  test('pages and filters the list, newest first', async () => {
    const api = await serve();
    const first = await end(await stored(api, { prompt: 'Ärger log' }, { parent: 'batch-1' }));
    const second = await stored(api, {}, { team: 'blue' });
    await publish(second, waiting('budget'));
    const third = await stored(api);
    const found = async (query) => ids(await api.operator.list(query));

    const page = await api.operator.list({ limit: 2 });
    expect(ids(page)).toEqual([third.id, second.id]);
    expect(await api.operator.list({ cursor: page.next })).toMatchObject({ builds: [{ id: first.id }], next: null });
    expect(await found({ status: 'queued' })).toEqual([third.id]);
    expect(await found({ waitingFor: 'budget' })).toEqual([second.id]);
    expect(await found({ team: 'blue' })).toEqual([second.id]);
    expect(await found({ parent: 'batch-1' })).toEqual([first.id]);
    expect(await found({ q: 'äRGER' })).toEqual([first.id]);
    expect(await found({ before: page.builds[1].createdAt })).toEqual([first.id]);
    expect(await refusal(api.operator.list({ cursor: 'x' }))).toMatch(/^400 cursor/);
    expect(await refusal(api.operator.list({ before: 'yesterday' }))).toMatch(/^400 before: must be a day/);
  });

  test('a page reads a bounded number of builds, and the client goes on to fill it', async () => {
    const api = await serve();
    const oldest = await end(await stored(api, { prompt: 'The needle' }));
    const reads = vi.spyOn(api.store, 'get');
    const names = await api.store.list('catalog');
    const halfStored = Array.from({ length: 1200 }, (_, at) => `${Date.now() + at}.red.build-${at}`);
    vi.spyOn(api.store, 'list').mockImplementation(async () => [...names, ...halfStored]);

    expect(await (await api.call('GET', '/v1/builds?q=needle')).json()).toEqual({
      builds: [],
      next: expect.any(String),
    });
    expect(new Set(reads.mock.calls.map(([key]) => key.split('/')[1])).size).toBe(500);
    expect(ids(await api.red.list({ q: 'needle' }))).toEqual([oldest.id]);
  });
});

describe('tokens', () => {
  test("every route in the description wants a token, and hides one team's build from another", async () => {
    const api = await serve();
    const { id } = await stored(api);
    const { paths } = await (await fetch(`${api.url}/openapi.json`)).json();
    const open = [];
    for (const [template, operations] of Object.entries(paths)) {
      const path = template.replace('{id}', id).replace(/\{.+?\}/, '1');
      for (const [name, { summary, responses }] of Object.entries(operations)) {
        expect([summary, Object.keys(responses).length], template).toEqual([expect.any(String), 2]);
        const body = { steer: { guidance: 'Blue' }, raise: { totalUsd: 9 } }[template.split('/').pop()];
        const statusFor = async (authorization) =>
          (await api.call(name.toUpperCase(), path, { body, headers: { authorization } })).status;
        if ((await statusFor('Bearer wrong')) !== 401) open.push(template);
        if (template.includes('{id}')) expect(await statusFor(`Bearer ${TOKENS.blue}`), template).toBe(404);
      }
    }
    expect(open).toEqual(['/healthz', '/readyz', '/openapi.json']);
    expect(ids(await api.blue.list({ team: 'red' }))).toEqual([]);
    expect(await api.blue.me()).toEqual({ team: 'blue', operator: false, temporalUrl: null });
    expect((await api.operator.build(id)).team).toBe('red');
  });

  test('one is generated at the first start, kept private, and kept', async () => {
    const env = { AUTOBUILD_TOKEN: '', AUTOBUILD_HOME: `${tempFolder()}/home` };
    const [one, other] = await Promise.all([serve({ env }), serve({ env })]);
    expect(one.token).toMatch(/^[0-9a-f]{48}$/);
    expect([other.token, await readToken(one.settings)]).toEqual([one.token, one.token]);
    expect(statSync(tokenPath(one.settings)).mode & 0o777).toBe(0o600);
    expect(await one.operator.me()).toMatchObject({ team: 'default', operator: true });
    await one.call('GET', `/v1/builds/${one.token}?token=${one.token}`);
    await expect.poll(() => readFileSync(one.logFile, 'utf8')).toContain('"route":"/v1/builds/:id"');
    expect(readFileSync(one.logFile, 'utf8')).not.toContain(one.token);
  });

  test('a shared token or a taken port stops the start with one sentence', async () => {
    await expect(serve({ env: { AUTOBUILD_TOKEN: TOKENS.red } })).rejects.toThrow(/a token is used twice/);
    const { settings } = await serve();
    const second = serve({ env: { AUTOBUILD_PORT: String(settings.AUTOBUILD_PORT) } });
    await expect(second).rejects.toThrow(UserError);
    await expect(second).rejects.toThrow(/is in use; .* AUTOBUILD_PORT/);
  });
});

describe('the bill', () => {
  test('sums by team, role and model, and a spreadsheet reads it as text', async () => {
    const api = await serve();
    await spend(await stored(api), 2);
    await spend(await stored(api, {}, { parent: 'batch-1' }), 3);
    await spend(await stored(api, {}, { team: 'blue' }), 7, '=1+1');

    const { lines, ...totals } = await api.operator.usage();
    expect(totals).toEqual({ builds: 3, costUsd: 12, heldUsd: 0 });
    expect(lines[1]).toMatchObject({ team: 'red', role: 'generator', calls: 2, costUsd: 5, tokens: { output: 2000 } });
    expect((await api.red.usage()).costUsd).toBe(5);
    expect((await api.red.usage({ team: 'blue' })).costUsd).toBe(0);
    expect((await api.operator.usage({ parent: 'batch-1' })).costUsd).toBe(3);
    expect((await api.operator.usage({ to: '2020-01-01' })).builds).toBe(0);
    expect((await api.operator.usage({ from: '2020-01-01' })).builds).toBe(3);
    expect((await api.blue.usageCsv()).split('\n')[1]).toMatch(/^blue,generator,'=1\+1,1,7.000000,0,0,0,0,1000,/);
  });

  test('outlives a deleted build, whose records, history and key do not', async () => {
    const api = await serve();
    const key = newKey();
    const { id } = await api.red.start(TIMER, key);
    await spend(api.records(id), 4);
    expect(await refusal(api.red.delete(id))).toMatch(/^409 The build is queued/);
    await end(api.records(id));
    await workflow(id).terminate();
    const deletion = vi.spyOn(temporal.client.workflowService, 'deleteWorkflowExecution');
    await api.red.delete(id);

    expect(await refusal(api.red.build(id))).toMatch(/^404/);
    expect(await refusal(api.blue.delete(id))).toMatch(/^404/);
    expect([await api.store.list('builds'), ids(await api.red.list())]).toEqual([[], []]);
    expect(await api.red.usage()).toMatchObject({ builds: 1, costUsd: 4 });
    expect(await refusal(api.red.start(TIMER, key))).toMatch(/^410 Idempotency-Key/);
    // Temporal takes up to a minute to carry a deletion out.
    expect(deletion).toHaveBeenCalledWith({ namespace: 'default', workflowExecution: { workflowId: id } });
    expect(deletion).toHaveResolved();
  });

  test("pruning takes only the caller's builds that ended long ago", async () => {
    const api = await serve();
    vi.setSystemTime(Date.now() - 3 * 86_400_000);
    const [old, endedToday, foreign] = [await stored(api), await stored(api), await stored(api, {}, { team: 'blue' })];
    await Promise.all([end(old), end(foreign)]);
    vi.useRealTimers();
    await end(endedToday);

    expect((await api.red.prune({ olderThan: '2d', dryRun: true })).deleted).toEqual([old.id]);
    expect(await api.store.list('builds')).toHaveLength(3);
    expect((await api.red.prune({ olderThan: '2d' })).deleted).toEqual([old.id]);
    expect(new Set(ids(await api.operator.list()))).toEqual(new Set([foreign.id, endedToday.id]));
  });

  test('metrics are for the operator', async () => {
    const api = await serve();
    const records = await stored(api);
    await Promise.all([spend(records, 2.5), publish(records, waiting('budget')), api.red.me()]);
    const text = await (await api.call('GET', '/metrics')).text();
    expect(text).toContain('autobuild_builds{status="waiting"} 1\n');
    expect(text).toContain('autobuild_builds_waiting{reason="budget"} 1\n');
    expect(text).toContain('autobuild_cost_usd{team="red"} 2.5\n');
    expect(text).toContain('duration_seconds_count{method="GET",route="/v1/me",status="200"} 1\n');
    expect(Number(/oldest_wait_seconds\{reason="budget"\} (.*)/.exec(text)[1])).toBeGreaterThanOrEqual(60);
    const asTeam = await api.call('GET', '/metrics', { headers: { authorization: `Bearer ${TOKENS.red}` } });
    expect(asTeam.status).toBe(403);
  });
});
