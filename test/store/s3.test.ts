import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, request } from 'node:http';
import { afterAll, afterEach, beforeAll, beforeEach, describe, expect, it, onTestFinished, vi } from 'vitest';
import { openStore } from '../../core/store/open.js';
import { s3Store } from '../../core/store/s3.js';
import { freePort } from '../support/ports.js';
import { skipS3, startTestS3 } from '../support/s3.js';
import { behavesAsAStore } from './contract.js';

const failure = (name, text) => ({ name, message: expect.stringContaining(text) });
const refuse = (response, status, code) =>
  response.writeHead(status).end(`<Error><Code>${code}</Code><Message>${code}</Message></Error>`);

describe.skipIf(skipS3)('a store in S3', () => {
  let server;
  beforeAll(async () => void (server = await startTestS3()));
  afterAll(() => server?.stop());
  beforeEach(() => Object.entries(server.env).forEach(([name, value]) => vi.stubEnv(name, value)));
  afterEach(() => vi.unstubAllEnvs());

  const openEmpty = () => openStore(`${server.location}/${randomUUID()}`);

  describe('like every store', () => behavesAsAStore(openEmpty));

  /** Puts a proxy before the server. `faults` handle the next requests, one each; the rest pass through. */
  async function faultyNetwork() {
    const faults = [];
    const proxy = createServer((incoming, response) => {
      const relay = (answer) => answer.pipe(response.writeHead(answer.statusCode, answer.headers));
      const forward = (onAnswer = relay) => {
        const { method, headers, url } = incoming;
        incoming.pipe(request(server.endpoint + url, { method, headers }, onAnswer));
      };
      (faults.shift() ?? (() => forward()))({ forward, response });
    });
    const port = await freePort();
    await once(proxy.listen(port, '127.0.0.1'), 'listening');
    onTestFinished(() => proxy.close().closeAllConnections());
    vi.stubEnv('AWS_ENDPOINT_URL', `http://127.0.0.1:${port}`);
    return faults;
  }
  const loseResponse = ({ forward, response }) => forward(() => response.destroy());
  const conflict = ({ response }) => refuse(response, 409, 'ConditionalRequestConflict');

  it('reads the same place however its slashes are typed', async () => {
    await (await openStore(`S3://${server.bucket}//one/two/`)).put('key', 'value');
    expect(String(await (await openStore(`s3://${server.bucket}`)).get('one/two/key'))).toBe('value');
  });

  it("knows its own create from another writer's after a lost response", async () => {
    const faults = await faultyNetwork();
    const store = await openEmpty();
    faults.push(loseResponse);
    expect(await store.create('turn', 'same')).toBe(true);
    faults.push(loseResponse);
    expect(await store.create('turn', 'same')).toBe(false);
    expect(faults).toEqual([]);
  });

  it('tries a create again after a conflict', async () => {
    const faults = await faultyNetwork();
    const store = await openEmpty();
    faults.push(conflict, conflict);
    expect(await store.create('turn', 'mine')).toBe(true);
    faults.push(conflict);
    expect(await store.create('turn', 'late')).toBe(false);
    expect(String(await store.get('turn'))).toBe('mine');
  });

  it('has an outage, not an empty key, while the server fails, and recovers', async () => {
    const faults = await faultyNetwork();
    const store = await openEmpty();
    await store.put('ledger', 'recorded');
    faults.push(...Array(3).fill(({ response }) => response.destroy()));
    await expect(store.get('ledger')).rejects.toMatchObject({ name: 'Outage' });
    faults.push(({ response }) => refuse(response, 404, 'NoSuchBucket'));
    await expect(store.get('ledger')).rejects.toMatchObject({ name: 'Outage' });
    expect(String(await store.get('ledger'))).toBe('recorded');
  });

  it('asks again when the server is silent, and gives up on a download that stalls', async () => {
    const faults = await faultyNetwork();
    faults.push(
      () => {},
      ({ response }) => refuse(response, 404, 'NoSuchKey'),
    );
    const patient = s3Store(server.bucket, 'silent', { silenceMs: 1000, callMs: 60_000 });
    expect(await patient.get('key')).toBeUndefined();

    faults.push(({ response }) => response.writeHead(200, { 'content-length': 100 }).write('half'));
    const hasty = s3Store(server.bucket, 'silent', { silenceMs: 60_000, callMs: 300 });
    await expect(hasty.get('key')).rejects.toMatchObject(failure('Outage', 'did not answer in time'));
  });

  it('is refused when the server ignores create-if-absent', async () => {
    const faults = await faultyNetwork();
    const passThrough = ({ forward }) => forward();
    faults.push(passThrough, passThrough, ({ response }) => response.end());
    await expect(openEmpty()).rejects.toMatchObject(failure('UserError', 'does not honour create-if-absent'));
  });

  it('is refused when the bucket is missing', async () => {
    await expect(openStore('s3://misspelt/x')).rejects.toMatchObject(failure('UserError', 'create the bucket'));
  });

  it.each([
    ['AWS_ACCESS_KEY_ID', 'wrong'],
    ['AWS_SECRET_ACCESS_KEY', 'wrong'],
    ['AWS_SECRET_ACCESS_KEY', undefined],
  ])('is refused when %s is %s', async (name, value) => {
    vi.stubEnv(name, value);
    await expect(openEmpty()).rejects.toMatchObject(failure('UserError', 'check AWS_ACCESS_KEY_ID'));
  });

  it('is refused when nothing listens', async () => {
    vi.stubEnv('AWS_ENDPOINT_URL', `http://127.0.0.1:${await freePort()}`);
    await expect(openEmpty()).rejects.toMatchObject(failure('UserError', 'check AWS_ENDPOINT_URL'));
  });
});
