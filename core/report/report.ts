// A build's report: one HTML file that opens offline and runs no script.
import { readFile } from 'node:fs/promises';
import { Liquid } from 'liquidjs';
import { describeBuild } from '../domain/build.js';
import { durationText } from '../domain/duration.js';
import { UserError } from '../domain/errors.js';
import { sumOf, TOKEN_CLASSES } from '../domain/models.js';
import { type Check, failuresOf, idsWith } from '../domain/round.js';
import { dollars, plural } from '../domain/text.js';
import { outsideServicesOf } from '../outside-services.js';
import { packagePath } from '../package-root.js';
import type { BuildRecords } from '../records/build-records.js';
import { clip } from '../sandbox/inside/clip.js';
import { findingsOf } from './findings.js';
import { inlinePictures } from './pictures.js';
import { redacted } from './redact.js';
import { exactDollars, grouped, OUTCOME_WORDS, percent, RESULT_WORDS, TOKEN_CLASS_WORDS } from './wording.js';

/** Characters of code and output, shared among all the checks shown. */
const CHECK_TEXT = 3_000_000;

/** The font packages are only installed for development, so the files come from the built dashboard. */
const fontOf = (name: string): Promise<string> =>
  readFile(packagePath(`dist/dashboard/assets/${name}.woff2`), 'base64');

const excerpt = (text: string, bytes: number): string => clip(text, bytes, '\n[the middle is left out]\n');

const liquid = new Liquid({
  root: packagePath('core/report'),
  outputEscape: 'escape',
  cache: true,
  strictFilters: true,
  jsTruthy: true,
});
const filters = { clip: excerpt, dollars, duration: durationText, exactDollars, grouped, percent, plural, sumOf };
for (const [name, filter] of Object.entries(filters)) liquid.registerFilter(name, filter);

/** Failures first, and every check's first screenshot before any check's second. */
function screenshotsByWorth(checks: Check[]): string[] {
  const failed = checks.filter(({ outcome }) => outcome === 'failed');
  const lists = [...failed, ...checks].map(({ evidence }) => evidence.screenshots);
  return [...lists.flatMap((keys) => keys.slice(0, 1)), ...lists.flat()];
}

/** Reports on the round that shipped, else on the best one. */
export async function reportHtml(records: BuildRecords): Promise<string> {
  const stored = await records.facts();
  const facts = stored && { ...stored, rounds: redacted(stored.rounds, stored.order.settings) };
  const build = facts && describeBuild(facts);
  const round = facts?.rounds.find(({ number }) => number === build?.bestRound);
  if (!facts || !round) throw new UserError('There is no report yet: ask again once a round has been graded.');

  const { order, spec, rounds } = facts;
  const findings = findingsOf(round, rounds);
  const checks = [
    ...[...findings.criteria, ...findings.bugs].flatMap((finding) => finding.checks),
    ...findings.overrides.map(({ check }) => check),
  ];
  const [pictures, services, contract, text, stencil] = await Promise.all([
    inlinePictures(records.store, [...round.screenshots, ...screenshotsByWorth(checks)]),
    outsideServicesOf(records.store, round.commit),
    records.criteria(round.sprint),
    fontOf('schibsted-grotesk-latin-wght-normal'),
    fontOf('big-shoulders-stencil-latin-700-normal'),
  ]);
  const unbuilt = spec?.sprints.slice(round.sprint) ?? [];
  const globals = {
    ...findings,
    build,
    spec,
    round,
    rounds,
    services,
    unbuilt,
    prompt: order.prompt,
    hosts: order.hosts,
    settingNames: Object.keys(order.settings),
    verdict: unbuilt.length ? 'FAIL' : round.verdict,
    proven: idsWith(round, 'pass').length,
    failures: failuresOf(round),
    howToVerify: Object.fromEntries(contract.map(({ id, verify }) => [id, verify])),
    rubrics: [...new Map(rounds.flatMap(({ scores }) => scores.map((score) => [score.id, score] as const))).values()],
    pictures: Object.fromEntries(pictures),
    textLength: Math.min(8000, Math.floor(CHECK_TEXT / (2 * checks.length))),
    fonts: { text, stencil },
    tokenClasses: TOKEN_CLASSES,
    words: { result: RESULT_WORDS, outcome: OUTCOME_WORDS, tokens: TOKEN_CLASS_WORDS },
  };
  return (await liquid.renderFile('report.liquid', {}, { globals })) as string;
}
