// Reads a measurement's result from its children's records.
import pLimit from 'p-limit';
import { type AuditRequest, type AuditRun, isAccident, type Slot, slotsOf, tabulateAudit } from '../domain/audit.js';
import { scoreCalibration } from '../domain/calibration.js';
import { type ChildOutcome, CUTOFF_TEXT } from '../domain/measurement.js';
import type { Task } from '../domain/request.js';
import { idsWith } from '../domain/round.js';
import { sharedContract } from './children.js';
import { idlePartsOf, outcomeOf } from './outcome.js';
import type { Measurement, MeasurementRecords } from './records.js';

const READS_AT_ONCE = 8;

type Outcomes = Record<Task, (ChildOutcome | undefined)[]>;
type Standing = Pick<AuditRun, 'status' | 'why'>;

const whyOf = (outcome: ChildOutcome | undefined): string => CUTOFF_TEXT[outcome?.cutoff ?? 'stopped'];

function standingOf(build: ChildOutcome | undefined, grade: ChildOutcome | undefined, isOver: boolean): Standing {
  if (build?.ended && isAccident(build.cutoff)) return { status: 'unmeasured', why: whyOf(build) };
  if (build?.ended && !build.round) return { status: 'failed', why: `nothing to grade: ${whyOf(build)}` };
  if (grade?.round?.bootFailure !== undefined) return { status: 'failed', why: 'the app does not start' };
  if (grade?.round) return { status: 'graded', why: build?.cutoff ? whyOf(build) : null };
  if (grade?.ended) return { status: 'unmeasured', why: `its grading did not finish: ${whyOf(grade)}` };
  return isOver ? { status: 'unmeasured', why: CUTOFF_TEXT.stopped } : { status: 'pending', why: null };
}

function auditRuns(
  records: MeasurementRecords,
  request: AuditRequest,
  outcomes: Outcomes,
  isOver: boolean,
): Promise<AuditRun[]> {
  async function runOf(slot: Slot, index: number): Promise<AuditRun> {
    const [contract, build, grade] = [outcomes.contract[slot.prompt], outcomes.build[index], outcomes.grade[index]];
    const lacksContract = !build && contract?.ended && !(await sharedContract(records, slot.prompt));
    const standing: Standing = lacksContract
      ? { status: 'unmeasured', why: `the prompt has no shared contract: ${whyOf(contract)}` }
      : standingOf(build, grade, isOver);
    const round = standing.status === 'graded' ? grade?.round : undefined;
    const isBaseline = slot.variant === 'everything' && build?.ended;
    return {
      ...slot,
      ...standing,
      build: build?.id ?? null,
      grading: grade?.id ?? null,
      score: round?.score ?? 0,
      passed: round ? idsWith(round, 'pass').length / round.criteria.length : 0,
      costUsd: build?.costUsd ?? 0,
      workedMs: build?.workedMs ?? 0,
      idleParts: isBaseline ? await idlePartsOf(records.child({ task: 'build', index })) : [],
    };
  }
  return pLimit(READS_AT_ONCE).map(slotsOf(request), runOf);
}

export async function describeMeasurement(
  records: MeasurementRecords,
  status: Measurement['status'],
): Promise<Measurement> {
  const { cases, policy: _policy, ...accepted } = await records.order.read();
  const { request, counts } = accepted;
  const read = (task: Task): Promise<Outcomes[Task]> =>
    pLimit(READS_AT_ONCE).map(Array.from({ length: counts[task] }), (_, index) =>
      outcomeOf(records.child({ task, index })),
    );
  const outcomes = { contract: await read('contract'), build: await read('build'), grade: await read('grade') };
  const costUsd = Object.values(outcomes)
    .flat()
    .reduce((sum, outcome) => sum + (outcome?.costUsd ?? 0), 0);
  const summary = (items: { status: string }[]): Measurement => ({
    ...accepted,
    status,
    costUsd,
    done: items.filter((item) => item.status !== 'pending').length,
  });

  if (request.type === 'calibration') {
    const calibration = scoreCalibration(cases, outcomes.grade, status !== 'running');
    return { ...summary(calibration.cases), calibration };
  }
  const runs = await auditRuns(records, request, outcomes, status !== 'running');
  return { ...summary(runs), audit: tabulateAudit(request, runs) };
}
