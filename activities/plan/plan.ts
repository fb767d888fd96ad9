import { runStep } from '../../core/agent/loop.js';
import { defineTool } from '../../core/agent/step.js';
import { ToolError } from '../../core/domain/errors.js';
import { uses } from '../../core/domain/request.js';
import { asOneSprint, Spec, specProblems } from '../../core/domain/spec.js';
import { type BuildState, stepKey } from '../../core/domain/state.js';
import type { Job } from '../services.js';
import { brief, render } from '../shared/prompts.js';

/** At lean density, fewer stories than this serve as the criteria themselves. */
const STORIES_WORTH_A_CONTRACT = 5;

export async function plan(job: Job): Promise<Pick<BuildState, 'plan' | 'sprints' | 'negotiates'>> {
  const { key, order, records, state } = job;
  const inSprints = uses(order, 'sprints');
  const earlierSpec = (await records.origin.find())?.spec ?? null;
  const rejected = (await records.plan(stepKey({ ...state, stepsDone: state.stepsDone - 1 }, 'plan')).find()) ?? null;

  const spec = await runStep(
    {
      key,
      role: 'planner',
      model: order.models.planner,
      system: () => render(job, 'plan/system'),
      brief: () => brief(job, 'plan/brief', { inSprints, rejected, earlierSpec }),
      finish: defineTool({
        name: 'submit_spec',
        description: 'Hands in the product spec.',
        input: Spec,
        run(given) {
          const spec = { ...(inSprints ? given : asOneSprint(given)), kind: order.kind ?? given.kind };
          const problems = specProblems(spec);
          if (problems.length)
            throw new ToolError(`Send the whole spec again, with this mended:\n${problems.join('\n')}`);
          return spec;
        },
      }),
    },
    job,
  );
  await records.plan(key).write(spec);

  const stories = spec.features.flatMap((feature) => feature.stories).length;
  const negotiates = uses(order, 'contract') && (order.density === 'full' || stories >= STORIES_WORTH_A_CONTRACT);
  return { plan: key, sprints: spec.sprints.length, negotiates };
}
