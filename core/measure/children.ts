// What each child build of a measurement is asked to do.
import { type AuditRequest, partsRemovedIn, type Slot, slotsOf } from '../domain/audit.js';
import type { Criterion } from '../domain/contract.js';
import type { Child } from '../domain/measurement.js';
import { BuildRequest, type BuildRequestInput, type Order } from '../domain/request.js';
import { NOTHING_KEPT } from '../domain/round.js';
import { acceptBuild, type Intake } from '../records/intake.js';
import { copyCommit } from '../sandbox/git/repository.js';
import { commitSpecimen, readCalibrationSet } from './calibration-set.js';
import { modelFor } from './order.js';
import { outcomeOf } from './outcome.js';
import type { MeasurementOrder, MeasurementRecords } from './records.js';

type Assignment = BuildRequestInput & Pick<Intake, 'origin' | 'without'>;

/** Nobody watches a measurement, so a child that would wait ends with what it has. */
const UNATTENDED = { after: '1s', decision: 'ship' } as const;

async function calibrationCase({ cases }: MeasurementOrder, { index }: Child): Promise<Assignment | undefined> {
  const specimen = (await readCalibrationSet()).find(({ name }) => name === cases[index]?.name);
  return specimen && { prompt: specimen.brief.request, origin: (store) => commitSpecimen(store, specimen) };
}

/** The last proposal stands if the reviews ran out, as it does when a person lets a build go on. */
export async function sharedContract(records: MeasurementRecords, prompt: number): Promise<Criterion[] | undefined> {
  const child = records.child({ task: 'contract', index: prompt });
  const state = await child.states.last();
  return state?.proposal ? (await child.proposal(state.proposal).read()).criteria : undefined;
}

async function auditChild(
  records: MeasurementRecords,
  request: AuditRequest,
  { task, index }: Child,
): Promise<Assignment | undefined> {
  const { prompts, kind, scope, timeLimit } = request;
  if (task === 'contract') return { prompt: prompts[index] as string, kind };
  const slot = slotsOf(request)[index] as Slot;
  const prompt = prompts[slot.prompt] as string;
  const criteria = await sharedContract(records, slot.prompt);
  if (!criteria) return undefined;
  if (task === 'build') return { prompt, kind, scope, timeLimit, without: partsRemovedIn(slot.variant) };

  // The graded commit, not the shipped one: that adds the variant's own spec, contracts and proofs.
  const built = records.child({ task: 'build', index });
  const round = (await outcomeOf(built))?.round;
  if (!round) return undefined;
  const { commit, run } = round;
  const origin: Intake['origin'] = async (store) => {
    await copyCommit(built.store, store, commit);
    return { prompt, spec: null, commit, run, criteria, kept: NOTHING_KEPT };
  };
  return { prompt, kind, origin };
}

/** Stores a child build, unless what it needs from earlier children is missing. Safe to call again. */
export async function acceptChild(records: MeasurementRecords, child: Child): Promise<Order | undefined> {
  const order = await records.order.read();
  const { id, team, request, sharesUsd, policy } = order;
  const assignment = await (request.type === 'audit'
    ? auditChild(records, request, child)
    : calibrationCase(order, child));
  if (!assignment) return undefined;

  const { origin, without, ...asked } = assignment;
  const buildRequest = BuildRequest.parse({
    ...asked,
    model: modelFor(request, child.task),
    effort: request.effort,
    density: 'full',
    budgetUsd: sharesUsd[child.task],
    warnUsd: sharesUsd[child.task],
    ifUnanswered: UNATTENDED,
  } satisfies BuildRequestInput);
  const intake = { id: records.child(child).id, team, parent: id, task: child.task, origin, without, capIsFixed: true };
  return acceptBuild(records.store, buildRequest, { ...policy, allowedHosts: [] }, intake);
}
