// Builds written straight into a store, for sizes and contents that no scripted model would reach in time.
import { randomUUID } from 'node:crypto';
import sharp from 'sharp';
import { MODELS } from '../../core/domain/models.js';
import { BuildRequest } from '../../core/domain/request.js';
import { summarize } from '../../core/domain/round.js';
import { costOf, NOTHING_SPENT, priceOf } from '../../core/domain/spend.js';
import { afterRound, initialState } from '../../core/domain/state.js';
import { BuildRecords } from '../../core/records/build-records.js';
import { acceptBuild, buildIdFor } from '../../core/records/intake.js';
import { addCommit } from '../../core/sandbox/git/repository.js';

export const HOSTILE = `"'></pre></title><img src=x onerror="window.ran=1"><script>window.ran=1</script>{{ 7 | times: 7 }}`;

export const png = (background = 'teal') =>
  sharp({ create: { width: 1280, height: 800, channels: 3, background } })
    .png()
    .toBuffer();

export const check = (criterion, outcome, { screenshots = [] as string[], text = '', ...rest } = {}) => ({
  criterion,
  outcome,
  code: `await page.goto('/'); // ${criterion} ${outcome} ${text}`,
  reason: outcome === 'proof' ? '' : `Timed out ${text}`,
  evidence: { screenshots, output: `Output of ${criterion} ${text}`, trace: 'evidence/trace.zip' },
  replayed: false,
  controlled: outcome === 'proof',
  ...rest,
});

export const criterion = (id, result, finding = '', behavior = `The behaviour of ${id}`) => ({
  id,
  result,
  finding,
  behavior,
});

export const specOf = (title, goals = ['Everything']) => ({
  title,
  summary: `All about ${title}`,
  kind: 'fullstack',
  designLanguage: `The look of ${title}`,
  features: goals.map((goal, at) => ({ id: `F${at + 1}`, name: goal, stories: [`A story of ${goal}`] })),
  sprints: goals.map((goal, at) => ({ goal, features: [`F${at + 1}`] })),
});

const spendLine = (role, model, tokens) => ({ role, model, calls: 12, tokens, usd: priceOf(MODELS[model], tokens) });

/** Two dollars and fifty cents, nine tenths of whose prompt tokens came from the cache. */
const TOKENS = { input: 0, cacheWrite5m: 100_000, cacheWrite1h: 0, cacheRead: 900_000, output: 91_000 };

/** `rounds` and `state` hold only what differs from a passed round and from the state that follows from them. */
export async function seedBuild(
  store,
  { request = {}, spec, rounds = [], state = {}, files = {}, team = 'default' } = {},
) {
  const policy = { models: MODELS, presets: {}, allowedHosts: ['*'] };
  const id = buildIdFor(team, randomUUID());
  const order = await acceptBuild(store, BuildRequest.parse({ prompt: 'A list', ...request }), policy, { id, team });
  const records = new BuildRecords(store, id);
  let now = initialState(order);
  if (spec) {
    await records.plan('001-plan').write(spec);
    now = { ...now, plan: '001-plan', sprints: spec.sprints.length };
  }
  await records.store.put('evidence/shot.png', await png());
  await records.store.put('evidence/trace.zip', 'a trace');

  let commit;
  for (const [at, given] of rounds.entries()) {
    const source = { ...files, 'app.js': `export const round = ${at + 1};\n` };
    commit = await addCommit(records.store, { parent: commit, files: source, message: 'A round' });
    const round = {
      number: at + 1,
      sprint: 1,
      round: at + 1,
      commit,
      run: { start: 'node app.js' },
      kind: 'fullstack',
      verdict: 'PASS',
      criteria: [criterion('C1', 'pass')],
      bugs: [],
      scores: [{ id: 'craft', name: 'Craft', weight: 1, threshold: 5, score: 6 + at, reasoning: 'Tidy.' }],
      score: 6 + at,
      target: 6,
      checks: [check('C1', 'proof')],
      screenshots: ['evidence/shot.png'],
      kept: { helpers: '', checks: [] },
      ...given,
    };
    await records.round(round.number).write(round);
    const criteria = round.criteria.map(({ id, behavior }) => ({ id, behavior, feature: 'F1', verify: `Try ${id}` }));
    await records.contract(1).write({ sprint: 1, criteria, sha256: '0'.repeat(64) });
    now = { ...now, ...afterRound(now, summarize(round)) };
  }
  const lines = [spendLine('generator', 'claude-opus-5-6', TOKENS)];
  const entry = { ...NOTHING_SPENT, at: order.createdAt, holder: 'seed', rank: 0 };
  await records.ledger.append(entry);
  await records.ledger.append({ ...entry, at: new Date().toISOString(), lines, costUsd: costOf(lines) });
  const shipped = now.best && { round: now.best.number, commit: (await records.round(now.best.number).read()).commit };
  const ending = shipped && !state.status ? { status: 'shipped', shipped } : { status: 'abandoned' };
  await records.states.append({ ...now, ...ending, version: 1, ...state });
  return records;
}
