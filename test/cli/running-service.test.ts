import { mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { userInfo } from 'node:os';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { httpError } from '../../simulator/faults.js';
import { after, spec } from '../../simulator/turns.js';
import { failingAnswer } from '../support/answer.js';
import { counterSpec } from '../support/counter.js';
import { tempFolder } from '../support/folders.js';
import { gate, startService, TOKEN, until } from '../support/service.js';
import { autobuild, git, launch } from './support.js';

let service;
/** With a service running, a client needs no key. */
let env;
beforeAll(async () => {
  service = await startService({ env: { AUTOBUILD_OUTAGE_PATIENCE: '1s' } });
  env = { ...service.env, ANTHROPIC_API_KEY: '' };
});
afterAll(() => service?.stop());

const cli = (...args) => autobuild(env, args);
async function json(...args) {
  const { code, stdout, stderr } = await cli(...args, '--json');
  expect(code, stderr).toBe(0);
  return JSON.parse(stdout);
}
const planOnly = (title = 'Counter') => ({ plan: [[spec({ ...counterSpec(), title })]] });
const DOWN = '\u001b[B';

async function awaitingApproval(tag, title) {
  const id = await service.start(tag, planOnly(title), { density: 'lean', approvePlan: true });
  await service.settled(id);
  return id;
}

test('serve says where things are, and keeps the token out of a log', async () => {
  await until('the banner', () => service.log().includes('autobuild is ready'));
  expect(service.log()).toContain(service.api.url);
  expect(service.log()).toContain(service.temporalUiUrl);
  expect(service.log()).not.toContain(TOKEN);
});

describe('a build that fails its only round', () => {
  let id;

  test('in a pipe, run shows the card, says how to decide and exits with 3', async () => {
    service.model.add('tag-failing', failingAnswer(1));
    const { code, stdout, cwd } = await cli('run', 'A counter, tag-failing', '--density=minimal', '--max-rounds=1');
    [id] = /build-\w+/.exec(stdout);
    expect(code).toBe(3);
    expect(stdout).toContain('- C1 fails: Not 42.');
    expect(stdout).toContain(`autobuild ship ${id}`);
    expect(stdout).not.toContain(TOKEN);
    expect(readdirSync(cwd)).toEqual([]);
  });

  test('on a terminal it ships, and spares a folder that has filled up meanwhile', async () => {
    const out = join(tempFolder(), 'app');
    const follow = launch(env, ['follow', id, '--out', out], { terminal: true });
    await follow.shows(/What now\?/);
    mkdirSync(out);
    writeFileSync(join(out, 'answer.js'), 'mine');
    await follow.answer(/Abandon/, `${DOWN.repeat(3)}\r`);
    const { code, stdout } = await follow.ended;
    expect(code).toBe(2);
    expect(stdout).toContain(`${out} is no longer empty`);
    expect(readdirSync(out)).toEqual(['answer.js']);
    expect(readFileSync(join(out, 'answer.js'), 'utf8')).toBe('mine');
    expect(git(`${out}-2`, 'rev-parse', 'HEAD')).toBe((await service.api.build(id)).shippedCommit);
  });

  test('export pushes, but never over other commits; report never overwrites', async () => {
    const remote = tempFolder();
    git(remote, 'init', '-q', '--bare');
    const { commit } = await json('export', id, '--push', remote);
    expect(git(remote, 'rev-parse', 'main')).toBe(commit);
    const author = ['-c', 'user.name=Ada', '-c', 'user.email=ada@example.test'];
    const theirs = git(remote, ...author, 'commit-tree', 'main^{tree}', '-m', 'Theirs');
    git(remote, 'update-ref', 'refs/heads/main', theirs);
    expect((await cli('export', id, '--push', remote)).stderr).toContain('could not push');
    expect(git(remote, 'rev-parse', 'main')).toBe(theirs);

    const { report } = await json('report', id);
    expect((await cli('report', id, report)).stderr).toContain('exists already');
  });

  test('logs, usage and prune agree with the API', async () => {
    const [logs, bill, csv, pruned] = await Promise.all([
      cli('logs', id, '--follow', '--json'),
      cli('usage', '--by', 'role'),
      cli('usage', '--csv'),
      json('prune', '--older-than', '1d'),
    ]);
    expect(logs.stdout.trim().split('\n').map(JSON.parse)).toEqual(await service.events(id));
    expect(bill.stdout).toMatch(/^evaluator +2 /m);
    expect(bill.stdout).toContain(`$${service.simulator.billUsd.toFixed(2)} for 1 build.`);
    expect(csv.stdout).toBe(await service.api.usageCsv());
    expect(pruned.deleted).toEqual([]);
  });

  test('delete goes on past an unknown id, and says so', async () => {
    const { code, stdout, stderr } = await cli('delete', 'build-0', id);
    expect({ code, stdout }).toEqual({ code: 1, stdout: `${id}: deleted.\n` });
    expect(stderr).toMatch(/^There is no build "build-0"; `autobuild list` shows.*\n$/);
  });
});

test('guidance typed at the prompt reaches the planner, and an answer from elsewhere ends the question', async () => {
  const id = await awaitingApproval('tag-typed');
  const follow = launch(env, ['follow', id], { terminal: true });
  // Typed before the question, so it must not approve the plan.
  follow.child.stdin.write(`${DOWN}\r`);
  // Skipping the guidance must not approve it either.
  for (const guidance of ['', 'Count in twos']) {
    await follow.answer(/What now\?[^]*Abandon/, `${DOWN.repeat(2)}\r`);
    await follow.answer(/Guidance for the agents[^]*to skip/, `${guidance}\r`);
  }
  await follow.shows(/Wait 2, for approval[^]*What now\?/);
  expect(service.model.toldTo('tag-typed', 'plan', 2)).toContain('Count in twos');
  await service.api.decide(id, 'abandon', { by: 'Grace' });
  await follow.shows(/no need to answer[^]*abandon, by Grace/);
  expect((await follow.ended).code).toBe(4);
});

test("a decision in bulk reaches the listed builds, and a model's escapes reach no terminal", async () => {
  const ids = await Promise.all([
    awaitingApproval('tag-one', 'Red\u001b[31m\u009b2J\u0007'),
    awaitingApproval('tag-two'),
  ]);
  const shown = await Promise.all([cli('list'), cli('list', '--json'), cli('status', ids[0]), cli('follow', ids[0])]);
  for (const { stdout } of shown) {
    expect(stdout).toContain('Red');
    expect(stdout.replaceAll('\n', '')).not.toMatch(/\p{Cc}/u);
  }
  expect((await cli('approve', ids[0], '--wait', '7')).stderr).toContain('it answers wait 7');

  const outcomes = await json('abandon', '--waiting-for', 'approval');
  expect(new Set(outcomes.map(({ id, ok }) => ok && id))).toEqual(new Set(ids));
  const [{ by }] = await service.decisions(ids[1]);
  expect(by).toContain(userInfo().username);
});

test('in a pipe, a wait that clears by itself is followed through', async () => {
  let down = true;
  const [[plan]] = planOnly().plan;
  const outage = () => (down ? httpError(529) : plan);
  const id = await service.start('tag-outage', { plan: [[outage]] }, { density: 'lean', approvePlan: true });
  const follow = launch(env, ['follow', id]);
  await follow.shows(/for provider[^]*ends by itself/);
  down = false;
  await service.api.decide(id, 'retry', { wait: 1 }).catch(() => undefined);
  await follow.shows(/for approval/);
  expect((await follow.ended).code).toBe(3);
});

test('a closed pipe leaves the build going and says how to come back', async () => {
  const reply = gate();
  service.model.add('tag-piped', { plan: [[after(() => reply.opened, spec(counterSpec()))]] });
  const { id } = await json('submit', 'A counter, tag-piped', '--approve-plan');
  const follow = launch(env, ['follow', id]);
  follow.child.stdout.destroy();
  const { code, stderr } = await follow.ended;
  expect(code).toBe(130);
  expect(stderr.trim()).toBe(
    `The output was closed. The build goes on in the service; to follow it again:\n  autobuild follow ${id}`,
  );
  reply.open();
  expect((await service.settled(id)).waitingFor).toBe('approval');
});
