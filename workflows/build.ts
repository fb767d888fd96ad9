// A build, as a story. It is told from `run.state` alone, so it can start again in a fresh history before any step.
import { uses } from '../core/domain/request.js';
import { openCriteria } from '../core/domain/round.js';
import { afterRound, reachedPlateau, sprintStart } from '../core/domain/state.js';
import { plural } from '../core/domain/text.js';
import type { BuildInput } from '../core/domain/workflow-names.js';
import { BuildRun, type Ending } from './build-run.js';

export async function build(input: BuildInput): Promise<Ending> {
  const run = new BuildRun(input);
  return run.toTheEnd(async () => {
    await plan(run);
    while (run.state.sprint <= run.state.sprints) {
      await agreeOnContract(run);
      if (run.rules.task === 'contract') return null;
      await buildInRounds(run);
      run.update(sprintStart(run.state.sprint + 1, run.state.maxRounds));
    }
    return run.rules.mode === 'design' ? run.state.best : run.state.last;
  });
}

async function plan(run: BuildRun): Promise<void> {
  while (!run.state.plan && run.rules.task === 'build' && uses(run.rules, 'planner')) {
    run.update(await run.step('plan'));
    // Guidance at this wait sends the plan back.
    if (run.rules.approvePlan)
      await run.wait({
        reason: 'approval',
        detail: `The spec is written, in ${plural(run.state.sprints, 'sprint')}, and needs your approval.`,
      });
  }
}

async function agreeOnContract(run: BuildRun): Promise<void> {
  if (run.state.next !== 'propose' && run.state.next !== 'review') return;
  while (run.state.negotiates && run.state.reviewsLeft) {
    if (run.state.next === 'propose') run.update({ proposal: await run.step('propose'), next: 'review' });
    const { key, accept, objections } = await run.step('review');
    run.update({ review: key, reviewsLeft: run.state.reviewsLeft - 1, next: 'propose' });
    if (accept) break;
    // Guidance at this wait grants more reviews; without any, the last proposal stands.
    if (!run.state.reviewsLeft)
      await run.wait({ reason: 'contract', detail: `The evaluator still objects to the contract: ${objections}` });
  }
  await run.sealContract();
  run.update({ next: 'generate' });
}

async function buildInRounds(run: BuildRun): Promise<void> {
  for (;;) {
    if (run.state.next === 'generate') run.update({ work: await run.step('generate'), next: 'evaluate' });
    const round = await run.step('evaluate');
    const text = `Sprint ${round.sprint}, round ${run.state.round + 1}: ${round.verdict}, ${round.passed} proven, score ${round.score}.`;
    run.update(afterRound(run.state, round), {
      type: 'round',
      number: round.number,
      verdict: round.verdict,
      score: round.score,
      text,
    });

    const standing = sprintStanding(run);
    if (standing === 'done') return;
    if (standing === 'out of rounds') {
      await run.wait({
        reason: 'rounds',
        detail: `Sprint ${round.sprint} of ${run.state.sprints} still fails after ${plural(run.state.round, 'round')}.`,
      });
    }
  }
}

function sprintStanding({ state, rules }: BuildRun): 'done' | 'goes on' | 'out of rounds' {
  const roundsLeft = state.round < state.roundsAllowed;
  if (rules.task === 'grade' || !uses(rules, 'feedback')) return 'done';
  if (rules.mode === 'design') {
    if (roundsLeft && !reachedPlateau(state)) return 'goes on';
    // Taste is not held to a threshold, but an app that does not work is never shipped unasked.
    return openCriteria(state.best).every((id) => state.waived.includes(id)) ? 'done' : 'out of rounds';
  }
  if (state.last?.verdict !== 'FAIL') return 'done';
  return roundsLeft ? 'goes on' : 'out of rounds';
}
