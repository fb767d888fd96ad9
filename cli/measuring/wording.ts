import type { AuditResult } from '../../core/domain/audit.js';
import type { CalibrationResult } from '../../core/domain/calibration.js';
import { durationText } from '../../core/domain/duration.js';
import { Task } from '../../core/domain/request.js';
import type { Spread } from '../../core/domain/statistics.js';
import { dollars, oneLine, plural } from '../../core/domain/text.js';
import type { Measurement, Quote } from '../../core/measure/records.js';
import { table } from '../terminal/output.js';

const CHILD_NAMES: Record<Task, string> = { contract: 'shared contract', build: 'build', grade: 'grading' };
const MISTAKES = { falsePass: 'false pass', falseFail: 'false fail', unproven: 'unproven' };

type PageOf = (build: string | null) => string;

export function quoteText({ request, capUsd, counts, sharesUsd }: Quote): string {
  const shares = Task.options
    .filter((task) => counts[task])
    .map((task) => `${plural(counts[task], CHILD_NAMES[task])} of at most ${dollars(sharesUsd[task])}`);
  return `This ${request.type} of ${request.model} costs at most ${dollars(capUsd)}: ${shares.join(', ')}.`;
}

function calibrationText({ broken, working, cases }: CalibrationResult, pageOf: PageOf): string[] {
  const marked = cases.map((one) => ({
    ...one,
    mistakes: one.criteria.flatMap(({ id, mark, finding }) =>
      mark === 'right' || mark === 'ungraded' ? [] : [{ label: `${id} ${MISTAKES[mark]}`, finding }],
    ),
  }));
  const rows = marked.map(({ name, status, why, mistakes, costUsd, build }) => {
    const graded = mistakes.map(({ label }) => label).join(', ') || 'all right';
    const result = { graded, pending: 'not graded yet', unfinished: `did not finish: ${why}` }[status];
    return [name, result, dollars(costUsd), pageOf(build)];
  });
  const findings = marked.flatMap(({ name, mistakes }) =>
    mistakes.filter(({ finding }) => finding).map(({ label, finding }) => `${name} ${label}: ${oneLine(finding, 300)}`),
  );
  const tally = (name: string, kind: string, { total, right, wrong, unproven, ungraded }: typeof broken): string =>
    `${name}: ${wrong} of ${total} ${kind} criteria (${right} right, ${unproven} unproven, ${ungraded} not graded)`;
  return [
    table([['Case', 'Result', 'Cost', 'Evidence'], ...rows]),
    findings.join('\n'),
    `${tally('False passes', 'broken', broken)}\n${tally('False fails', 'working', working)}`,
  ];
}

const spreadText = (spread: Spread | null, text: (value: number) => string): string =>
  spread ? text(spread.mean) + (spread.deviation === null ? '' : ` ± ${text(spread.deviation)}`) : '-';

const variantName = (variant: string): string => (['everything', 'solo'].includes(variant) ? variant : `no ${variant}`);

function auditText({ rows, verification, runs }: AuditResult, pageOf: PageOf): string[] {
  const figures = rows.map(({ variant, runs, failed, unmeasured, score, passed, costUsd, workedMs }) => [
    variantName(variant),
    ...[runs, failed, unmeasured].map(String),
    spreadText(score, (value) => value.toFixed(1)),
    spreadText(passed, (share) => `${Math.round(share * 100)}%`),
    spreadText(costUsd, dollars),
    spreadText(workedMs, durationText),
  ]);
  const advice = rows.flatMap(({ variant, removed }) =>
    removed ? [[variant === 'solo' ? 'all six together' : variant, removed.advice, removed.reason]] : [],
  );
  const remarks = runs.flatMap(({ variant, prompt, repeat, why, build }) =>
    why && build ? [`${variantName(variant)}, prompt ${prompt + 1}, run ${repeat + 1}: ${why}. ${pageOf(build)}`] : [],
  );
  const neverBuilt = new Set(runs.flatMap(({ why, build }) => (why && !build ? [`Never built: ${why}.`] : [])));
  return [
    table([['Variant', 'Runs', 'Failed', 'Unmeasured', 'Score', 'Criteria passed', 'Cost', 'Time'], ...figures]),
    'Means ± standard deviations. A failed run left nothing to grade, and counts as 0.',
    table([['Part', 'Advice', 'Why'], ...advice, ['active verification', verification.advice, verification.reason]]),
    [...remarks, ...neverBuilt].join('\n'),
  ];
}

export function resultText(measurement: Measurement, url: string): string {
  const { id, request, status, calibration, audit, costUsd, capUsd } = measurement;
  const pageOf: PageOf = (build) => (build ? `${url}/builds/${build}/contract` : '');
  return [
    `${id}, of ${request.model}: ${status}`,
    ...(calibration ? calibrationText(calibration, pageOf) : []),
    ...(audit ? auditText(audit, pageOf) : []),
    `Cost: ${dollars(costUsd)} of at most ${dollars(capUsd)}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}
