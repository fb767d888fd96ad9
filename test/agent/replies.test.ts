import { once } from 'node:events';
import { createServer } from 'node:http';
import { describe, expect, onTestFinished, test } from 'vitest';
import { MODELS } from '../../core/domain/models.js';
import { broken, emptyReply, httpError, promptTooLong, stopped } from '../../simulator/faults.js';
import { bash, call, say, together } from '../../simulator/turns.js';
import { done, loopWith, parkedBy, providerAt } from './support.js';

test.each(Object.keys(MODELS))('requests are ones that %s accepts', async (model) => {
  const loop = await loopWith([bash('a'), together(bash('b'), bash('c')), done], { model, order: { effort: 'high' } });
  expect(await loop.run()).toBe('done');
  expect(loop.simulator.refusals).toEqual([]);
  expect((await loop.records.spend()).costUsd).toBeCloseTo(loop.simulator.billUsd, 8);
});

describe('a reply that leads nowhere', () => {
  const kinds = [
    ['cut inside a call', () => stopped('max_tokens'), 'smaller pieces'],
    ['empty', emptyReply, 'was empty'],
    ['prose only', () => say('Shall I go on?'), 'Nobody reads prose'],
    ['a refusal', () => stopped('refusal'), 'safety filter'],
    ['against the schema', () => stopped('schema_enforcement_failed'), 'could not be read'],
    ['invalid JSON', () => broken('invalid-json'), 'could not be read'],
    ['an unknown tool', () => call('teleport'), 'no tool named "teleport"'],
    ['invalid arguments', () => call('bash', { command: 7 }), 'command:'],
  ];

  test.each(kinds)('%s is not run, and the model is told', async (_kind, turn, told) => {
    const loop = await loopWith([bash('a'), turn(), bash('b'), done]);
    await loop.run();
    expect(loop.ran).toEqual(['a', 'b']);
    expect(loop.heard()).toContain(told);
    expect(loop.simulator.refusals).toEqual([]);
  });

  test.each(kinds)('%s four times over parks the build, which a retry continues', async (_kind, turn) => {
    const loop = await loopWith([turn(), turn(), turn(), turn(), done]);
    expect(await parkedBy(loop.run())).toMatchObject({ reason: 'stuck' });
    expect(await loop.run()).toBe('done');
  });

  test('for a reason that we do not know stops safely', async () => {
    const loop = await loopWith([stopped('solar_flare'), done]);
    expect((await parkedBy(loop.run())).detail).toContain('solar_flare');
    expect(loop.ran).toEqual([]);
  });
});

test('the same few calls over and over get a warning, then stop the build', async () => {
  const loop = await loopWith(Array.from({ length: 60 }, (_, at) => bash(`try ${at % 2}`)));
  expect(await parkedBy(loop.run())).toMatchObject({ reason: 'stuck' });
  expect(loop.told.findIndex(({ text }) => text.includes('repeating the same'))).toBe(9);
  expect(loop.ran).toHaveLength(18);
});

test('a finishing call runs after the other calls of its turn', async () => {
  const loop = await loopWith([together(done, bash('last edit'))]);
  await loop.run();
  expect(loop.ran).toEqual(['last edit']);
});

describe('the provider', () => {
  test.each([
    ['500', httpError(500)],
    ['529', httpError(529)],
    ['a ramp limit', httpError(429, { errorCode: 'ramp_limit_exceeded' })],
    ['an error event', broken('error-event')],
    ['a dropped socket', broken('dropped-socket')],
    ['an early end', broken('early-eof')],
    ['a stream of pings', broken('silence')],
  ])('is tried again after %s', async (_name, fault) => {
    const env = fault.breakage === 'silence' ? { AUTOBUILD_MODEL_STALL: '2s' } : {};
    const loop = await loopWith([fault, bash('a'), done], { env });
    await loop.run();
    expect(loop.ran).toEqual(['a']);
    const { costUsd, heldUsd } = await loop.records.spend();
    expect(heldUsd > 0).toBe(!!fault.breakage);
    expect(costUsd + heldUsd).toBeGreaterThanOrEqual(loop.simulator.billUsd - 1e-9);
  });

  test.each([
    ['a wrong key', httpError(401), 'ANTHROPIC_API_KEY'],
    ['a billing error', httpError(402), 'billing'],
    ['no permission', httpError(403), 'permissions'],
    ['an unknown model', httpError(404), 'model'],
    ['low credit', httpError(400, { message: 'Your credit balance is too low' }), 'billing'],
    ['our own spend limit', httpError(400, { message: 'You have reached your specified API usage limits' }), 'billing'],
    ['a spend limit', httpError(429, { errorCode: 'enforced_spend_limit_reached' }), 'billing'],
    ['a plea not to retry', httpError(500, { headers: { 'x-should-retry': 'false' } }), 'not to be retried'],
  ])('needs a person after one call for %s', async (_name, fault, cure) => {
    const loop = await loopWith([fault, done]);
    expect(await parkedBy(loop.run())).toEqual({ reason: 'provider', detail: expect.stringContaining(cure) });
    expect(loop.told).toHaveLength(1);
    expect(await loop.run()).toBe('done');
  });

  test('that is overloaded before its reply begins has billed nothing, though it answered 200', async () => {
    const event = JSON.stringify({ type: 'error', error: { type: 'overloaded_error', message: 'Overloaded' } });
    const server = createServer((_request, response) =>
      response.setHeader('content-type', 'text/event-stream').end(`event: error\ndata: ${event}\n\n`),
    );
    await once(server.listen(0, '127.0.0.1'), 'listening');
    onTestFinished(() => void server.close());
    const request = { model: 'claude-opus-5-6', max_tokens: 9, messages: [{ role: 'user', content: 'Hello' }] };
    const exchange = await providerAt(`http://127.0.0.1:${server.address().port}`).send(
      request,
      new AbortController().signal,
    );
    expect(exchange).toMatchObject({ accepted: false, error: { type: 'overloaded_error' } });
  });

  test('is left alone for as long as it asks', async () => {
    const loop = await loopWith([httpError(429, { headers: { 'retry-after': '2' } }), done]);
    const startedAt = Date.now();
    await loop.run();
    expect(Date.now() - startedAt).toBeGreaterThanOrEqual(2000);
    expect((await loop.records.spend()).workedMs).toBeLessThan(Date.now() - startedAt - 1900);
  });

  test('that stays down parks the build until a later try', async () => {
    const loop = await loopWith([() => httpError(529)], { env: { AUTOBUILD_OUTAGE_PATIENCE: '1s' } });
    expect(await parkedBy(loop.run())).toMatchObject({ reason: 'provider', retryInMs: expect.any(Number) });
  });

  test.each([promptTooLong(), httpError(413), stopped('model_context_window_exceeded')])(
    'that finds the context too large gets a fresh one',
    async (fault) => {
      const loop = await loopWith([bash('first'), fault, done]);
      await loop.run();
      expect(loop.told[2].text).toMatch(/Build the thing[^]*Your last calls:\n- bash first/);
    },
  );

  test('that refuses a request for another reason is not asked again', async () => {
    const loop = await loopWith([bash('a'), httpError(400, { message: 'tools.0: unheard of' }), done]);
    expect(await parkedBy(loop.run())).toEqual({ reason: 'error', detail: expect.stringContaining('unheard of') });
  });
});
