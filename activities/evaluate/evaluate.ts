import type { Gateway } from '../../core/agent/gateway.js';
import type { AppSetting, Grader } from '../../core/checks/contract.js';
import { openGrader } from '../../core/checks/grader.js';
import { Outage } from '../../core/domain/errors.js';
import { type Inspection, type Round, type RoundSummary, summarize } from '../../core/domain/round.js';
import type { AppKind } from '../../core/domain/work.js';
import type { Job } from '../services.js';
import { withAppSetting } from '../shared/app-setting.js';
import { OnDemand } from '../shared/on-demand.js';
import { CheckBook } from './check-book.js';
import { type Dossier, openDossier } from './dossier.js';
import { type Graded, runEvaluator } from './evaluator.js';

const KIND_OF_SURFACE: Record<Grader['surface'], AppKind> = { cli: 'cli', backend: 'backend', web: 'fullstack' };

async function inspect({ order }: Job, { work, spec }: Dossier, open: () => Promise<Grader>): Promise<Inspection> {
  const declared = order.kind ?? spec?.kind;
  const unseen = { kind: declared ?? 'fullstack', screenshots: [], accessibility: '' };
  if (work.bootFailure !== undefined) return { ...unseen, bootFailure: work.bootFailure };
  const grader = await open();
  if (!grader.boot.ok) return { ...unseen, bootFailure: grader.boot.log };
  const kind = declared ?? KIND_OF_SURFACE[grader.surface];
  if (kind === 'cli' || kind === 'backend' || grader.surface === 'cli') return { ...unseen, kind };
  const { screenshots, shown } = await grader.looks();
  return { kind, screenshots, accessibility: shown.text };
}

/** No model is paid to look at an app that does not start. */
const notStarted = ({ criteria, kept }: Dossier, waived: string[]): Graded => ({
  verdict: 'FAIL',
  criteria: criteria.map(({ id, behavior }) => ({
    id,
    behavior,
    result: waived.includes(id) ? 'waived' : 'fail',
    finding: 'The app does not start.',
  })),
  bugs: [],
  scores: [],
  score: 0,
  target: 0,
  checks: [],
  kept,
});

async function grade(
  job: Job,
  dossier: Dossier,
  setting: () => AppSetting,
  gateway: Gateway,
): Promise<Graded & Inspection> {
  const grader = new OnDemand(() => openGrader(setting(), dossier.work));
  async function runningGrader(): Promise<Grader> {
    const opened = await grader.get();
    if (!opened.boot.ok)
      throw new Outage(`The app started when its evaluation began, but not when it was resumed. ${opened.boot.log}`);
    return opened;
  }
  try {
    const stored = job.records.inspection(job.key);
    if (!(await stored.find())) {
      const seen = await inspect(job, dossier, grader.get);
      // To a worker that froze meanwhile, the app seems not to have started in time.
      await job.ledger.write();
      await stored.create(seen);
    }
    const inspection = await stored.read();
    if (inspection.bootFailure !== undefined) return { ...inspection, ...notStarted(dossier, job.state.waived) };
    const book = new CheckBook(job, runningGrader, gateway, dossier.kept);
    await book.replay();
    return { ...inspection, ...(await runEvaluator({ job, dossier, inspection, book, grader: runningGrader })) };
  } finally {
    await grader.close();
  }
}

export async function evaluate(job: Job): Promise<RoundSummary> {
  const { state, records } = job;
  const dossier = await openDossier(job);
  const graded = await withAppSetting(job, (setting, gateway) => grade(job, dossier, setting, gateway));
  const round: Round = {
    ...dossier.work,
    ...graded,
    number: (state.last?.number ?? 0) + 1,
    sprint: state.sprint,
    round: state.round + 1,
  };
  await records.round(round.number).write(round);
  return summarize(round);
}
