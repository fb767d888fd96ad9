import { runStep } from '../../core/agent/loop.js';
import { defineTool, type Step } from '../../core/agent/step.js';
import type { AppSetting } from '../../core/checks/contract.js';
import { ToolError } from '../../core/domain/errors.js';
import { uses } from '../../core/domain/request.js';
import type { Spec } from '../../core/domain/spec.js';
import { dollars, oneLine, shorten } from '../../core/domain/text.js';
import type { UserBlock } from '../../core/domain/transcript.js';
import { GeneratorMemory, Submission, type Work } from '../../core/domain/work.js';
import { listFiles } from '../../core/sandbox/git/repository.js';
import type { Job } from '../services.js';
import { withAppSetting } from '../shared/app-setting.js';
import { brief, leftUsd, presetFor, render } from '../shared/prompts.js';
import { objectionTo, refuseSecrets } from './clean-boot.js';
import { feedbackFrom, feedbackScreenshots } from './feedback.js';
import { generatorTools } from './tools.js';
import { Workbench } from './workbench.js';

const MOST_REJECTIONS = 3;

const RESUMED =
  'This step was interrupted and has been resumed. Your files are as your last finished turn left them, and dependencies are installed again where needed. Your processes, browser page and anything outside /app are gone: start the app again before you use it.';
const WRAP_UP =
  'The budget or the time is nearly used up, and grading needs some of what is left. Start nothing new: get what exists to run, then call submit_work and say in the self-check what is missing.';

async function generatorBrief(job: Job, spec: Spec | null, before?: Work, commit?: string): Promise<UserBlock[]> {
  const { records, state } = job;
  const last = state.last && uses(job.order, 'feedback') ? await records.round(state.last.number).read() : null;
  const own = (await records.contract(state.sprint).read()).criteria;
  const binding = (await records.criteria(state.sprint)).filter(({ id }) => !state.waived.includes(id));
  const isOwn = ({ id }: { id: string }): boolean => own.some((criterion) => criterion.id === id);
  const text = await brief(job, 'generate/brief', {
    spec,
    state,
    criteria: binding.filter(isOwn),
    earlier: binding.filter((criterion) => !isOwn(criterion)),
    before: before ?? null,
    files: commit ? (await listFiles(records.store, commit)).join('\n') : '',
    trend: job.order.mode === 'design' ? (await records.rounds(state)).map(({ score }) => score) : [],
    feedback: last && feedbackFrom({ ...last, criteria: last.criteria.filter(({ id }) => !state.waived.includes(id)) }),
  });
  return [...text, ...(last ? await feedbackScreenshots(records.store, last) : [])];
}

function commitMessage({ state }: Job, spec: Spec | null, summary: string): string {
  const goal = spec?.sprints[state.sprint - 1]?.goal ?? 'Build the app';
  const subject = state.round ? `Address the findings of round ${state.round}` : goal;
  return `${oneLine(state.sprints > 1 ? `Sprint ${state.sprint}: ${subject}` : subject, 72)}\n\n${shorten(summary, 4000)}`;
}

async function generateWith(job: Job, setting: () => AppSetting): Promise<Work> {
  const { key, order, records, state } = job;
  const spec = await records.spec(state);
  const kind = order.kind ?? spec?.kind;
  const before = state.work ? await records.work(state.work).read() : undefined;
  const parent = before?.commit ?? (await records.origin.find())?.commit;
  // Not for ever: it may be this worker's own disk that is full, and then another should take the step.
  const workbench = new Workbench(setting, (save) => job.patiently(save, job.provider.patienceMs), parent);
  workbench.checkpoint = before?.checkpoint;
  let rejections = 0;
  // Said apart from the brief, which must not change if the step's contexts are to share it in the cache.
  const news = [`The build has ${dollars(leftUsd(job))} left, for all remaining building and grading.`];

  async function submit(submission: Submission): Promise<Work> {
    await workbench.playground.get();
    const message = commitMessage(job, spec, submission.summary);
    const commit = await job.site().workspace.commit({ parent: parent ?? null, message });
    await refuseSecrets(setting(), commit, submission);
    const bootFailure = await objectionTo(setting(), { commit, run: submission.run }, kind);
    if (bootFailure !== undefined && rejections < MOST_REJECTIONS) {
      const last = ++rejections === MOST_REJECTIONS ? ' If it fails once more, the round fails.' : '';
      throw new ToolError(`Not accepted. Mend this and submit again.${last}\n\n${bootFailure}`);
    }
    return {
      ...submission,
      commit,
      bootFailure,
      checkpoint: await workbench.saveAtRest(`Sprint ${state.sprint}, round ${state.round + 1}`),
    };
  }

  const step: Step<Work> = {
    key,
    role: 'generator',
    model: (state.escalated && order.strongerModel) || order.models.generator,
    system: async () => render(job, 'generate/system', { kind, preset: await presetFor(job, kind ?? 'fullstack') }),
    brief: () => generatorBrief(job, spec, before, parent),
    finish: defineTool({
      name: 'submit_work',
      description:
        'Hands your work in for grading. A clean checkout is installed and started first; if that fails, you get the log and go on.',
      input: Submission,
      run: submit,
    }),
    workshop: {
      tools: generatorTools(workbench.playground.get),
      save: async (): Promise<GeneratorMemory> => ({ rejections, checkpoint: await workbench.save() }),
      load(saved) {
        ({ rejections, checkpoint: workbench.checkpoint } = GeneratorMemory.parse(saved));
      },
      resumed: RESUMED,
      wrapUp: WRAP_UP,
      takeNotices: () => [...news.splice(0), ...workbench.takeNotices()],
    },
  };
  return runStep(step, job).finally(() => workbench.close());
}

export async function generate(job: Job): Promise<string> {
  await job.records.work(job.key).write(await withAppSetting(job, (setting) => generateWith(job, setting)));
  return job.key;
}
