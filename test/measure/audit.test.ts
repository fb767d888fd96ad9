import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, expect, test } from 'vitest';
import { textOf } from '../../simulator/conversation.js';
import {
  after,
  bash,
  check,
  create,
  propose,
  review,
  say,
  spec,
  submit,
  together,
  verdict,
} from '../../simulator/turns.js';
import { autobuild } from '../cli/support.js';
import { counterSpec } from '../support/counter.js';
import { tempFolder } from '../support/folders.js';
import { gate, startService, until } from '../support/service.js';
import { openingOf, toldIn } from './support.js';

let service;
beforeAll(async () => (service = await startService()));
afterAll(() => service.stop());

const audit = (...args) => autobuild(service.env, ['audit', '--kind', 'cli', '--repeats', '1', ...args]);
const FINDING = 'It prints 41.';
const SHARED = 'Running it prints 42.';

/** Twice at the start of a build, its prose fills a context. */
const writeAnswer = ({ opening }) => ({
  text: opening.includes('`/app` is empty') ? 'word '.repeat(28_000) : undefined,
  ...create('/app/answer.js', `console.log(${opening.includes('How the last round was graded') ? 42 : 41})`),
});

/** A model that gets the answer wrong until it is told so. */
const learner = {
  plan: [[spec({ ...counterSpec(2), kind: 'cli' })]],
  propose: [
    [
      ({ opening }) => {
        const features = /This contract is for sprint.*/.exec(opening)[0].match(/F\d/g);
        const behavior = opening.includes('will grade several apps') ? SHARED : 'Negotiated by this build.';
        return propose(features.map((feature) => ({ id: `C${feature[1]}`, feature, behavior, verify: 'Run it.' })));
      },
    ],
  ],
  review: [[review()]],
  generate: [[writeAnswer, writeAnswer, submit({})]],
  evaluate: [
    [
      (request) =>
        together(
          ...openIn(request).map((id) => check(id, "expect((await sh('node answer.js')).stdout).toBe('42\\n');")),
        ),
      (request) =>
        textOf(request.news).includes('Failed.') ? judged(request, FINDING, 3) : judged(request, 'pass', 9),
    ],
  ],
};
const openIn = ({ opening }) => [...opening.matchAll(/^- (C\d) \(/gm)].map(([, id]) => id);
const judged = (request, result, score) =>
  verdict(Object.fromEntries(openIn(request).map((id) => [id, result])), { score })(request);

test('an unquoted prompt is not taken for several', async () => {
  expect((await audit('A', 'kanban', 'board', '--yes')).stderr).toContain('3 prompts of one word each');
});

test('each variant lacks its part, and all are graded alike against one contract', async () => {
  service.model.add('the answer', learner);
  const file = join(tempFolder(), 'prompts.txt');
  writeFileSync(file, '\uFEFF# Prompts\r\n\r\nPrint the answer.\r\n\r\n');
  const { stdout, stderr, code } = await audit('--file', file, '--yes', '--json');
  expect(code, stderr).toBe(0);
  expect(stderr).toMatch(/^This audit of claude-opus-5-6 costs at most \$282\.00/);
  const { id, audit: result, costUsd } = JSON.parse(stdout);
  expect(costUsd).toBeCloseTo(service.simulator.billUsd);

  const lacking = {};
  for (const { variant, build } of result.runs) {
    const told = (await toldIn(service.api, build, 'generate')).join('\n');
    const signs = {
      planner: '<spec>',
      sprints: 'You are building sprint 1 of 2',
      contract: 'Negotiated by this build.',
      resets: 'write_handoff',
      examples: '- **4.**',
      feedback: FINDING,
    };
    lacking[variant] = Object.keys(signs).filter((part) => !told.includes(signs[part]));
    expect(told).not.toContain(SHARED);
  }
  expect(lacking).toEqual({
    everything: [],
    planner: ['planner', 'sprints'],
    sprints: ['sprints'],
    contract: ['contract'],
    resets: ['resets'],
    examples: ['examples'],
    feedback: ['feedback'],
    solo: ['planner', 'sprints', 'contract', 'resets', 'examples', 'feedback'],
  });
  expect(result.runs[0].idleParts).toEqual([]);

  const graders = await Promise.all(result.runs.map(({ grading }) => toldIn(service.api, grading, 'evaluate')));
  const openings = new Set(graders.map(openingOf));
  expect([...openings]).toEqual([expect.stringContaining(SHARED)]);

  const passed = Object.fromEntries(result.rows.map(({ variant, passed }) => [variant, passed.mean]));
  expect(passed).toEqual({
    everything: 1,
    planner: 1,
    sprints: 1,
    contract: 1,
    resets: 1,
    examples: 1,
    feedback: 0,
    solo: 0,
  });
  const table = (await autobuild(service.env, ['audit', '--resume', id])).stdout;
  expect(table).toMatch(/no feedback +1 +0 +0 +3\.0 +0% +\$/);
  expect(table).toMatch(/feedback +cannot tell +1 pair of runs to compare/);
  expect(table).toMatch(/active verification +keep +it can never be pruned/);
});

test('a build that spends its share with nothing to grade is a failure, and the cap holds', async () => {
  const billedBefore = service.simulator.billUsd;
  const spendthrift = (request) => ({ ...say('word '.repeat(8000)), ...bash(`echo ${request.replies.length}`) });
  service.model.add('never finish', { ...learner, generate: [[spendthrift]] });
  const { id } = await service.api.measure({
    type: 'audit',
    prompts: ['You never finish.'],
    repeats: 1,
    variants: ['solo'],
    model: 'claude-haiku-5-5',
    grader: 'claude-haiku-5-5',
    budgetUsd: 0.4,
  });
  const { stdout } = await autobuild(service.env, ['audit', '--resume', id]);
  expect(stdout).toMatch(/solo +1 +1 +0 +0\.0 +0%/);
  expect(stdout).toContain('solo, prompt 1, run 1: nothing to grade: it used up its share of the cap.');
  expect(service.simulator.billUsd - billedBefore).toBeGreaterThan(0.2);
  expect(service.simulator.billUsd - billedBefore).toBeLessThanOrEqual(0.4);
});

test("nobody can raise a child's share, and --stop ends a paused child and starts no other", async () => {
  const [reached, held] = [gate(), gate()];
  service.model.add('be stopped', {
    ...learner,
    propose: [[after(() => (reached.open(), held.opened), say('Hm.'))]],
  });
  const { id } = await service.api.measure({ type: 'audit', prompts: ['It will be stopped.'] });
  await reached.opened;
  const [child] = await until('the child', async () => {
    const { builds } = await service.api.list({ parent: id });
    return builds.length > 0 && builds;
  });
  await service.api.decide(child.id, 'pause');
  held.open();
  await service.settled(child.id);
  await expect(service.api.decide(child.id, 'retry', { budgetUsd: 500 })).rejects.toThrow('is a fixed share');

  const stopped = JSON.parse((await autobuild(service.env, ['audit', '--stop', id, '--json'])).stdout);
  expect(stopped.status).toBe('stopped');
  expect(stopped.audit.rows[0]).toMatchObject({ runs: 0, failed: 0, unmeasured: 3, score: null });
  expect((await service.api.list({ parent: id })).builds).toMatchObject([{ status: 'abandoned' }]);
});
