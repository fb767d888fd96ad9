// The evaluator's step: it explores, writes checks and claims a verdict, which the harness then judges.
import { z } from 'zod';
import { runStep } from '../../core/agent/loop.js';
import { defineTool } from '../../core/agent/step.js';
import type { Grader } from '../../core/checks/contract.js';
import { ToolError } from '../../core/domain/errors.js';
import type { Inspection, Round } from '../../core/domain/round.js';
import type { UserBlock } from '../../core/domain/transcript.js';
import { checksToKeep, type Claims, judge, type Judgement, missingProof, standing } from '../../core/domain/verdict.js';
import { accountsText } from '../../core/domain/work.js';
import { diffCommits } from '../../core/sandbox/git/repository.js';
import type { Job } from '../services.js';
import { OnDemand } from '../shared/on-demand.js';
import { brief, presetFor, render } from '../shared/prompts.js';
import { captioned, looksOf } from '../shared/screenshots.js';
import { bashTool, browserTool } from '../shared/tools.js';
import type { CheckBook } from './check-book.js';
import type { Dossier } from './dossier.js';
import { checkTool, claimsSchema, saveHelpersTool } from './tools.js';

const MOST_SENT_BACK = 2;
/** The evaluator's first turn would be to read a source this small, so it comes with the brief. */
const SMALL_SOURCE = 24_000;

const RESUMED =
  'This step was interrupted and has been resumed. Your checks and helpers are kept. Your copy of the app has started afresh, and your browser page is new.';

const Memory = z.object({ checks: z.array(z.string()), helpers: z.string(), sentBack: z.int() });

export type Graded = Omit<Judgement, 'gaps'> & Pick<Round, 'checks' | 'kept'>;

export interface Evaluation {
  job: Job;
  dossier: Dossier;
  inspection: Inspection;
  book: CheckBook;
  grader: () => Promise<Grader>;
}

async function evaluatorBrief({ job, dossier, inspection, book }: Evaluation): Promise<UserBlock[]> {
  const { records, state } = job;
  const { work, previous, previousCommit, passedBefore } = dossier;
  const replays = book.checks.slice(0, dossier.kept.checks.length);
  const criteria = dossier.criteria.filter(({ id }) => !state.waived.includes(id));
  const holds = ({ id }: { id: string }): boolean => passedBefore.includes(id) && !missingProof(id, replays);
  const diff = await diffCommits(records.store, previousCommit ?? null, work.commit);
  const text = await brief(job, 'evaluate/brief', {
    spec: dossier.spec,
    kind: inspection.kind,
    state,
    open: criteria.filter((criterion) => !holds(criterion)),
    holding: criteria.filter(holds),
    failedReplays: replays.filter(({ outcome }) => outcome !== 'proof'),
    mendedReplays: replays.filter(({ criterion, outcome }) => outcome === 'proof' && !passedBefore.includes(criterion)),
    findings: previous?.criteria.filter(({ id, result }) => result === 'fail' && !state.waived.includes(id)) ?? [],
    bugs: previous?.bugs.map((bug) => ({ ...bug, check: bug.check ?? null })) ?? [],
    scores: previous?.scores ?? [],
    helpers: dossier.kept.helpers,
    run: JSON.stringify({ ...work.run, accounts: undefined }),
    accounts: accountsText(work.run),
    sameCommit: previousCommit === work.commit,
    diff: { ...diff, patch: previousCommit || diff.patch.length <= SMALL_SOURCE ? diff.patch : '' },
    isFirstLook: !previousCommit,
    accessibility: inspection.accessibility,
  });
  return [...text, ...(await captioned(records.store, looksOf(inspection)))];
}

export async function runEvaluator(evaluation: Evaluation): Promise<Graded> {
  const { job, dossier, inspection, book } = evaluation;
  const { criteria, passedBefore, previous } = dossier;
  const preset = await presetFor(job, inspection.kind);
  const playground = new OnDemand(async () => (await evaluation.grader()).playground());
  let sentBack = 0;

  function submit(claims: Claims): Graded {
    const { checks, helpers } = book;
    const facts = {
      criteria,
      passedBefore,
      bugsBefore: previous?.bugs ?? [],
      waived: job.state.waived,
      checks,
      preset,
    };
    const { gaps, ...judgement } = judge(claims, facts);
    if (gaps.length && sentBack < MOST_SENT_BACK) {
      const last =
        ++sentBack === MOST_SENT_BACK
          ? ' After this, what still lacks proof counts as unproven and fails the round.'
          : '';
      throw new ToolError(
        `Not accepted:\n${gaps.join('\n')}\n\nRun the missing checks, or mark as fail what does not work, then submit the whole verdict again.${last}`,
      );
    }
    return { ...judgement, checks, kept: { helpers, checks: checksToKeep({ ...judgement, checks }) } };
  }

  return runStep(
    {
      key: job.key,
      role: 'evaluator',
      model: job.order.models.evaluator,
      system: () => render(job, 'evaluate/system', { preset, kind: inspection.kind }),
      brief: () => evaluatorBrief(evaluation),
      finish: defineTool({
        name: 'submit_verdict',
        description: 'Hands in your findings and scores.',
        input: claimsSchema(preset),
        run: submit,
      }),
      workshop: {
        tools: [
          bashTool(playground.get, 'your own disposable copy of the app, which is installed and running'),
          browserTool(playground.get, () => book.helpers),
          checkTool(book, criteria),
          saveHelpersTool(book),
        ],
        save: () => Promise.resolve({ checks: [...book.names], helpers: book.helpers, sentBack }),
        async load(saved) {
          const memory = Memory.parse(saved);
          ({ sentBack, helpers: book.helpers } = memory);
          await book.load(memory.checks);
        },
        resumed: RESUMED,
        progress() {
          const labels = new Set(
            standing(book.checks).flatMap(({ criterion, replayed }) => (replayed ? [] : criterion)),
          );
          const checked = [...labels].map((id) => ({ id, missing: missingProof(id, book.checks) ?? null }));
          return render(job, 'evaluate/progress', {
            checked,
            helpers: book.helpers === dossier.kept.helpers ? '' : book.helpers,
          });
        },
        takeNotices: () => playground.current?.sandbox.takeNotices() ?? [],
      },
    },
    job,
  ).finally(() => playground.close());
}
