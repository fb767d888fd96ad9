import { once } from 'node:events';
import { rmSync, writeFileSync } from 'node:fs';
import { connect, createServer } from 'node:net';
import { join } from 'node:path';
import { pipeline } from 'node:stream';
import { describe, expect, test } from 'vitest';
import { programPath } from '../../core/machine/programs.js';
import { bash } from '../../simulator/turns.js';
import { workingAnswer } from '../support/answer.js';
import { tempFolder } from '../support/folders.js';
import { freePort } from '../support/ports.js';
import { skipS3, startTestS3 } from '../support/s3.js';
import { until } from '../support/service.js';
import { fleetFor, hold } from './support.js';

const note = (word) => bash(`echo ${word} >> log.txt`);

/** A line to `endpoint` that can be cut and mended. */
async function lineTo(endpoint) {
  const sockets = new Set();
  const server = createServer((socket) => {
    sockets.add(socket);
    pipeline(socket, connect(Number(new URL(endpoint).port), '127.0.0.1'), socket, () => sockets.delete(socket));
  });
  const port = await freePort();
  const mend = () => once(server.listen(port, '127.0.0.1'), 'listening');
  await mend();
  const cut = () => (server.close(), sockets.forEach((socket) => socket.destroy()));
  return { endpoint: `http://127.0.0.1:${port}`, cut, mend };
}

describe.concurrent('a build goes on', () => {
  test.skipIf(skipS3)(
    'in a fleet, after a worker dies with its disk and the bucket is out of reach',
    async (context) => {
      const s3 = await startTestS3();
      context.onTestFinished(s3.stop);
      const line = await lineTo(s3.endpoint);
      context.onTestFinished(line.cut);
      const fleet = await fleetFor(context, { env: { ...s3.env, AUTOBUILD_STORE: s3.location } });
      const machine = () => ({ AUTOBUILD_HOME: tempFolder(), AWS_ENDPOINT_URL: line.endpoint });

      const firstMachine = machine();
      const first = fleet.worker(firstMachine);
      const [atDeath, atOutage] = [hold(note('two')), hold(note('three'))];
      const id = await fleet.start('in-a-fleet', workingAnswer(note('one'), atDeath.turn, atOutage.turn));
      await atDeath.reached;
      const second = await fleet.readyWorker(machine());
      await first.stop('SIGKILL');
      rmSync(firstMachine.AUTOBUILD_HOME, { recursive: true, maxRetries: 5 });

      await atOutage.reached;
      line.cut();
      atOutage.release();
      await until('the worker to meet the outage', () => fleet.hasLogged(second, 'cannot be used'));
      await line.mend();

      expect(await fleet.settled(id)).toMatchObject({ status: 'shipped', verdict: 'PASS', rounds: [{}] });
      expect(await fleet.read(id, 'log.txt')).toBe('one\ntwo\nthree\n');
      expect(fleet.repeatedCalls()).toBe(1);
    },
  );

  test('once a full disk has room again, with the reply that came meanwhile', async (context) => {
    const disk = tempFolder();
    const smallDisk = ['--dev-bind', '/', '/', '--size', String(64 * 2 ** 20), '--tmpfs', disk, '--die-with-parent'];
    const under = [programPath('bwrap'), ...smallDisk];
    const fleet = await fleetFor(context, { args: [], under, env: { AUTOBUILD_HOME: disk } });
    const held = hold(note('two'));
    const id = await fleet.start('on-a-full-disk', workingAnswer(note('one'), held.turn));
    await held.reached;
    await until('the turn to be journaled', async () =>
      JSON.stringify(await fleet.api.transcript(id, '001-generate')).includes('(no output)'),
    );

    const ballast = join(`/proc/${fleet.logged('The step began')[0].pid}/root`, disk, 'ballast');
    expect(() => writeFileSync(ballast, Buffer.alloc(64 * 2 ** 20))).toThrow('ENOSPC');
    held.release();
    await until('the worker to meet the full disk', () => fleet.logged('ENOSPC').length > 3);
    expect(await fleet.api.build(id)).toMatchObject({
      status: 'running',
      costUsd: expect.closeTo(fleet.simulator.calls[0].usd, 6),
    });
    rmSync(ballast);

    const build = await fleet.ended(id);
    expect(build).toMatchObject({ status: 'shipped', verdict: 'PASS', rounds: [{}], heldUsd: 0 });
    expect(build.costUsd).toBeCloseTo(fleet.simulator.billUsd, 6);
    expect(await fleet.read(id, 'log.txt')).toBe('one\ntwo\n');
    expect(fleet.repeatedCalls()).toBe(0);
  });
});
