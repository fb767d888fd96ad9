// Follows a batch until it ends, needs a person, or the user interrupts; then says how it stands and what it cost.
import type { ApiClient } from '../../api/client.js';
import type { BuildPage, BuildRow } from '../../api/schemas.js';
import { type Batch, batchHasEnded } from '../../core/domain/batch.js';
import { progressText } from '../../core/domain/pool.js';
import { dollars, plural } from '../../core/domain/text.js';
import { poll } from '../../core/poll.js';
import { usageText } from '../commands/usage.js';
import { isUnreachable } from '../connection/link.js';
import { EXIT, exitStatusOf } from '../exit-status.js';
import { catchInterruption, rest } from '../interruption.js';
import { commandLine, print, printJson, table, tell } from '../terminal/output.js';
import { statusText } from './summary.js';

const POLL_MS = 500;
const LIST_LAG_MS = 5000;
const AWAY = 'The service does not answer. The batch is safe; waiting for the service to return.';

const isAtRest = ({ status, needsPerson }: Batch): boolean => needsPerson || batchHasEnded(status);

function lineOf(batch: Batch): string {
  if (batch.status === 'queued') return batch.text;
  const ruled = batch.status === 'waiting' && !batch.needsPerson;
  return ruled ? `${progressText(batch)} ${batch.text} Unanswered waits end by their rule.` : progressText(batch);
}

async function watch(api: ApiClient, first: Batch, say: (text: string) => void, signal: AbortSignal): Promise<Batch> {
  let batch = first;
  let said = '';
  while (!isAtRest(batch) && !signal.aborted) {
    await rest(POLL_MS, signal);
    const latest = await api
      .batch(batch.id)
      .catch((error) => (isUnreachable(error) ? undefined : Promise.reject(error)));
    batch = latest ?? batch;
    const line = latest ? lineOf(latest) : AWAY;
    if (line !== said) say(line);
    said = line;
  }
  return batch;
}

function statusTable(builds: BuildRow[]): string {
  const labelOf = (build: BuildRow): string =>
    build.status === 'shipped' ? `shipped (${build.verdict})` : statusText(build);
  const rows = [...new Set(builds.map(labelOf))].sort().map((label) => {
    const group = builds.filter((build) => labelOf(build) === label);
    return [label, String(group.length), dollars(group.reduce((sum, { costUsd }) => sum + costUsd, 0))];
  });
  return table([['STATUS', 'BUILDS', 'COST'], ...rows]);
}

function nextSteps({ id, waitingFor }: Batch): string {
  const rows = [
    ['Its builds:', commandLine('list', '--parent', id)],
    ...(waitingFor === 'budget'
      ? [['To raise the total:', commandLine('batches', 'raise', id, '--total', 'USD')]]
      : []),
    ...(waitingFor === 'builds'
      ? [['To decide many at once:', commandLine('retry', '--parent', id, '--waiting-for', 'REASON')]]
      : []),
    ...(waitingFor ? [['To follow it again:', commandLine('batches', 'follow', id)]] : []),
  ];
  return table(rows);
}

/** Once a batch has finished, that of its worst build. */
const exitStatusOfBatch = ({ status }: Batch, builds: BuildRow[]): number =>
  status === 'waiting' || status === 'abandoned' || status === 'failed'
    ? EXIT[status]
    : Math.max(EXIT.ok, ...builds.map(exitStatusOf));

export async function seeBatchThrough(api: ApiClient, started: Batch, { json }: { json?: boolean }): Promise<void> {
  const { id } = started;
  const say = json ? tell : print;
  const signal = catchInterruption();
  say(`Following ${id}: ${plural(started.builds.length, 'build')} under a total of ${dollars(started.totalUsd)}.`);
  const batch = await watch(api, started, say, signal);
  if (!isAtRest(batch)) {
    process.exitCode = EXIT.interrupted;
    tell(
      `\nInterrupted. The batch goes on in the service; to follow it again:\n  ${commandLine('batches', 'follow', id)}`,
    );
    if (json) printJson(batch);
    return;
  }

  const builds = await currentRows(api, batch);
  const usage = await api.usage({ parent: id });
  process.exitCode = exitStatusOfBatch(batch, builds);
  if (json) return printJson({ ...batch, rows: builds, usage });
  print([`\n${batch.text}`, statusTable(builds), usageText(usage, ['team', 'model']), nextSteps(batch)].join('\n\n'));
}

/** Lists lag by a few seconds, so this reads them again until they agree with the batch, or should have. */
async function currentRows(api: ApiClient, { id, counts }: Batch): Promise<BuildRow[]> {
  const agrees = ({ builds }: BuildPage): boolean =>
    Object.entries(counts).every(
      ([status, count]) => builds.filter((build) => build.status === status).length === count,
    );
  const page = await poll(() => api.list({ parent: id, limit: Infinity }), agrees, {
    forMs: LIST_LAG_MS,
    everyMs: POLL_MS,
  });
  return page.builds;
}
