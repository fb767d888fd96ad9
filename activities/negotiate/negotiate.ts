import { hash } from 'node:crypto';
import { runStep } from '../../core/agent/loop.js';
import { defineTool } from '../../core/agent/step.js';
import {
  impliedCriteria,
  nextCriterionId,
  Proposal,
  proposalProblems,
  Review,
  WHOLE_REQUEST,
} from '../../core/domain/contract.js';
import { ToolError } from '../../core/domain/errors.js';
import { featuresOf } from '../../core/domain/spec.js';
import type { BuildState } from '../../core/domain/state.js';
import { oneLine } from '../../core/domain/text.js';
import { BuildRecords } from '../../core/records/build-records.js';
import type { Job, Services } from '../services.js';
import { brief, render } from '../shared/prompts.js';

/** What both sides of the table know. */
async function table(records: BuildRecords, state: BuildState) {
  const spec = await records.spec(state);
  const inherited = (await records.origin.find())?.criteria ?? [];
  const earlier = [...inherited, ...(await records.contracts(state.sprint - 1)).flatMap(({ criteria }) => criteria)];
  return {
    spec,
    sprint: state.sprint,
    reviewsLeft: state.reviewsLeft,
    sprintFeatures: spec ? featuresOf(spec, state.sprint) : [WHOLE_REQUEST],
    allFeatures: spec?.features ?? [WHOLE_REQUEST],
    inherited,
    earlier,
    nextId: nextCriterionId(earlier),
    proposal: state.proposal ? await records.proposal(state.proposal).read() : null,
    objections: state.review ? (await records.review(state.review).read()).objections : [],
  };
}

export async function propose(job: Job): Promise<string> {
  const { key, order, records, state } = job;
  const known = await table(records, state);
  const proposal = await runStep(
    {
      key,
      role: 'generator',
      model: order.models.generator,
      system: () => render(job, 'negotiate/propose'),
      brief: () => brief(job, 'negotiate/brief', { ...known, reviewing: false }),
      finish: defineTool({
        name: 'propose_contract',
        description: "Proposes this sprint's criteria, all of them.",
        input: Proposal,
        run(given) {
          const problems = proposalProblems(given.criteria, known);
          if (problems.length)
            throw new ToolError(`Send all criteria again, with this mended:\n${problems.join('\n')}`);
          return given;
        },
      }),
    },
    job,
  );
  await records.proposal(key).write(proposal);
  return key;
}

export async function review(job: Job): Promise<{ key: string; accept: boolean; objections: string }> {
  const { key, order, records, state } = job;
  const known = await table(records, state);
  const result = await runStep(
    {
      key,
      role: 'evaluator',
      model: order.models.evaluator,
      system: () => render(job, 'negotiate/review'),
      brief: () => brief(job, 'negotiate/brief', { ...known, reviewing: true }),
      finish: defineTool({
        name: 'review_contract',
        description: 'Accepts the proposal as it stands, or sends it back with objections.',
        input: Review,
        run(given) {
          if (!given.accept && !given.objections.length)
            throw new ToolError('To send the proposal back, give at least one objection.');
          return given;
        },
      }),
    },
    job,
  );
  await records.review(key).write(result);
  return { key, accept: result.accept, objections: oneLine(result.objections.join(' '), 1500) };
}

/** Seals the sprint's contract, once and for good: the last proposal, or the criteria that the spec or prompt implies. */
export async function agree({ store }: Services, id: string, state: BuildState): Promise<void> {
  const records = new BuildRecords(store, id);
  const { spec, sprint, sprintFeatures, earlier, proposal } = await table(records, state);
  const { prompt } = await records.order.read();
  const criteria = proposal?.criteria ?? impliedCriteria(spec ? sprintFeatures : undefined, prompt, earlier);
  const sha256 = hash('sha256', JSON.stringify(criteria));
  await records.contract(sprint).create({ sprint, criteria, sha256 });
}
