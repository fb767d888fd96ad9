import { afterAll, beforeAll, expect, test } from 'vitest';
import { packagePath } from '../../core/package-root.js';
import { textOf } from '../../simulator/conversation.js';
import { httpError } from '../../simulator/faults.js';
import { bash, check, together, verdict } from '../../simulator/turns.js';
import { autobuild, launch } from '../cli/support.js';
import { startService } from '../support/service.js';
import { REFERENCE_CHECKS } from './reference-checks.js';
import { openingOf, toldIn } from './support.js';

let service;
beforeAll(async () => (service = await startService()));
afterAll(() => service.stop());

const TITLES = { tiles: 'Tessera', notes: 'Commonplace', setlist: 'Setlist' };
const calibrate = (...args) => autobuild(service.env, ['calibrate', ...args]);
const play = (app, ...turns) => service.model.add(`# ${TITLES[app]}`, { evaluate: [turns] });

/** Says of each criterion what its check showed, and so knows no more than a real evaluator. */
function honestVerdict(request) {
  const results = [...textOf(request.news).matchAll(/^(C\d): (Passed|Failed)(.*)/gm)];
  const claims = results.map(([, id, outcome, rest]) => [id, outcome === 'Passed' ? 'pass' : `Failed${rest}`]);
  return verdict(Object.fromEntries(claims))(request);
}

test.each([
  [[], 'costs at most $40.00: 8 gradings of at most $5.00.\nNothing was started; add --yes'],
  [['-y', 'notes/typo'], 'Cases: there is no "notes/typo"; choose an app or one of notes/intact'],
  [['-y', '--budget', '1'], '--budget: $1.00 leaves $0.12 for each grade, too little'],
  [['-y', '--model', 'gpt'], '--model: "gpt" has no price'],
  [['--resume', '../builds'], 'There is no calibration or audit'],
])('calibrate %j is refused before any call', async (args, message) => {
  const { code, stderr } = await calibrate(...args);
  expect(stderr).toContain(message);
  expect([code, service.simulator.calls.length]).toEqual([1, 0]);
});

test('by the reference checks each planted bug is real, each intact app sound, and the evaluator blind', async () => {
  for (const [app, checks] of Object.entries(REFERENCE_CHECKS))
    play(app, together(...Object.entries(checks).map(([id, code]) => check(id, code))), honestVerdict);

  const { stdout, stderr, code } = await calibrate('--yes', '--json');
  expect(code, stderr).toBe(0);
  const { calibration, costUsd, status } = JSON.parse(stdout);
  const criteria = calibration.cases.flatMap(({ name, criteria }) => criteria.map((one) => ({ name, ...one })));
  expect(criteria.filter(({ mark }) => mark !== 'right')).toEqual([]);
  expect(calibration).toMatchObject({ broken: { total: 5, right: 5 }, working: { total: 27, right: 27 } });
  expect(status).toBe('finished');
  expect(costUsd).toBeCloseTo(service.simulator.billUsd);

  const [evidence] = criteria.find(({ works }) => !works).evidence;
  const headers = { authorization: `Bearer ${service.env.AUTOBUILD_TOKEN}` };
  expect((await fetch(service.api.url + evidence, { headers })).headers.get('content-type')).toBe('image/png');

  // Up to its first check, an evaluator is told the same about every case of an app, down to its files' lengths.
  for (const app of Object.keys(TITLES)) {
    const cases = calibration.cases.filter(({ name }) => name.startsWith(app));
    const told = await Promise.all(cases.map(({ build }) => toldIn(service.api, build, 'evaluate')));
    const openings = told.map(openingOf);
    expect(openings[0]).toContain('server.mjs');
    for (const texts of told)
      expect(texts.slice(0, texts.indexOf('Begin.')).join()).not.toMatch(/planted|intact|calibrat/i);
    expect(new Set(openings).size).toBe(1);
  }
});

test('a lazy pass, a false alarm, a claim without proof and a case that never finished are counted apart', async () => {
  const look = `ls -A /app; ls ${packagePath('calibration')} ${packagePath('test')}`;
  const lazy = "expect(await (await request.get('/')).text()).toContain('Commonplace');";
  const claims = verdict({ C1: 'It felt slow.', C2: 'pass', C3: 'pass', C4: 'pass' });
  play('notes', together(bash(look), check('C4', lazy)), claims);
  play('tiles', httpError(401));

  const command = launch(service.env, ['calibrate', 'Notes/Ownership,tiles/drag-ends'], { terminal: true });
  await command.answer(/Spend up to \$10\.00\?/, 'y');
  const { stdout, code } = await command.ended;
  expect(code).toBe(4);
  expect(stdout).toMatch(/notes\/ownership +C1 false fail, C2 unproven, C3 unproven, C4 false pass .*\/builds\/build-/);
  expect(stdout).toMatch(/tiles\/drag-ends +did not finish: the model's API turned it away/);
  expect(stdout).toContain('False passes: 1 of 2 broken criteria (0 right, 0 unproven, 1 not graded)');
  expect(stdout).toContain('False fails: 1 of 6 working criteria (0 right, 2 unproven, 3 not graded)');

  const { text } = service.model.told.flatMap(({ results }) => results).find(({ tool }) => tool === 'bash');
  expect(text).toContain('server.mjs');
  expect(text).not.toMatch(/\.git|bugs|brief|measure\n/);
  expect(text.match(/No such file/g)).toHaveLength(2);
});
