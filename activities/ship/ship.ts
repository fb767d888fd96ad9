// Turns a graded commit into a repository that its owner can carry on with. The graded code is not touched.
import { exportSuite } from '../../core/checks/export.js';
import { criteriaMarkdown } from '../../core/domain/contract.js';
import { idsWith, type Round } from '../../core/domain/round.js';
import { secretsOf, withoutValues } from '../../core/domain/secrets.js';
import { specMarkdown } from '../../core/domain/spec.js';
import type { BuildState } from '../../core/domain/state.js';
import { oneLine } from '../../core/domain/text.js';
import { standing } from '../../core/domain/verdict.js';
import { PROOFS_FOLDER } from '../../core/domain/work.js';
import { outsideServicesOf } from '../../core/outside-services.js';
import { BuildRecords } from '../../core/records/build-records.js';
import { addCommit, listFiles, readCommitFile } from '../../core/sandbox/git/repository.js';
import type { Services } from '../services.js';
import { envExample, withRunSection } from './readme.js';

export interface Shipment {
  id: string;
  state: BuildState;
  round: number;
}

/** The proofs of what passed, and the checks of bugs that were fixed. */
function proofsOf(round: Round): { criterion: string; title: string; code: string }[] {
  const passed = idsWith(round, 'pass');
  return standing(round.checks).flatMap(({ criterion, code, outcome }) => {
    const behavior = round.criteria.find(({ id }) => id === criterion)?.behavior;
    if (outcome !== 'proof' || (behavior !== undefined && !passed.includes(criterion))) return [];
    return [{ criterion, code, title: oneLine(behavior ?? 'A check outside the contract', 160) }];
  });
}

async function contractsMarkdown(records: BuildRecords, round: Round): Promise<string> {
  const inherited = (await records.origin.find())?.criteria ?? [];
  const sections = (await records.contracts(round.sprint)).map(
    ({ sprint, criteria, sha256 }) =>
      `## Sprint ${sprint}\n\n${criteriaMarkdown(criteria)}\n\nSHA-256 of these criteria as agreed: \`${sha256}\``,
  );
  return `${['# Contracts', ...(inherited.length ? [`## Inherited\n\n${criteriaMarkdown(inherited)}`] : []), ...sections].join('\n\n')}\n`;
}

/** Gives the shipped commit. */
export async function ship({ store: root }: Services, { id, state, round: number }: Shipment): Promise<string> {
  const records = new BuildRecords(root, id);
  const { store } = records;
  const [order, round, spec] = await Promise.all([
    records.order.read(),
    records.round(number).read(),
    records.spec(state),
  ]);
  const { commit, run } = round;
  const readme = (await listFiles(store, commit)).find((path) => /^readme\.md$/i.test(path)) ?? 'README.md';
  const [oldReadme, oldExample, services] = await Promise.all([
    readCommitFile(store, commit, readme),
    readCommitFile(store, commit, '.env.example'),
    outsideServicesOf(store, commit),
  ]);
  const settings = Object.keys(order.settings);
  const proofs = proofsOf(round);
  const title = oneLine(spec?.title ?? order.prompt, 80);
  const unbuilt = spec?.sprints.slice(round.sprint).map(({ goal }) => goal) ?? [];

  const files = {
    ...(proofs.length > 0 && (await exportSuite({ run, settings, helpers: round.kept.helpers, proofs }))),
    [`${PROOFS_FOLDER}/spec.md`]: `${spec ? `${specMarkdown(spec)}\n\n#` : ''}# The request\n\n${order.prompt}\n`,
    [`${PROOFS_FOLDER}/contracts.md`]: await contractsMarkdown(records, round),
    [readme]: withRunSection(oldReadme?.toString() ?? `# ${title}\n`, {
      round,
      services,
      settings,
      unbuilt,
      proofs: proofs.length,
    }),
    '.env.example': envExample(oldExample?.toString() ?? '', [
      ...settings,
      ...services.map(({ variable }) => variable),
    ]),
  };
  const message = `Add the proofs and how to run the app\n\nThe code is that of ${commit.slice(0, 12)}, graded ${round.verdict}.`;
  const secrets = secretsOf(order.settings);
  const harmless = Object.entries(files).map(([path, text]) => [path, withoutValues(text, secrets)] as const);
  return addCommit(store, { parent: commit, files: Object.fromEntries(harmless), message });
}
