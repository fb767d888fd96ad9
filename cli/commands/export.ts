import { resolve } from 'node:path';
import { UserError } from '../../core/domain/errors.js';
import { withApi } from '../connection/link.js';
import { checkFolder, cloneInto, freeFolder, pushTo, saveReport } from '../repository.js';
import { printResult } from '../terminal/output.js';

interface ExportFlags {
  push?: string;
  branch: string;
  json?: boolean;
}

export async function exportBuild(id: string, wanted: string | undefined, flags: ExportFlags): Promise<void> {
  const { push, branch } = flags;
  if (push === undefined) await checkFolder(wanted);
  else if (wanted !== undefined) throw new UserError('Give either a folder or --push, and export twice for both.');

  await withApi(async (api) => {
    const build = await api.build(id);
    const best = build.rounds.find(({ number }) => number === build.bestRound);
    if (!best) throw new UserError('No round of this build has been graded, so it has no repository to export yet.');
    const commit = build.shippedCommit ?? best.commit;
    const what = `${build.shippedCommit ? 'the shipped commit' : 'the best graded commit'}, ${commit.slice(0, 12)},`;
    if (push !== undefined) {
      await pushTo(api, id, push, branch);
      // The address is not repeated, since it may hold a password.
      return printResult(flags, { id, commit, branch }, `Pushed ${what} to the branch ${branch}.`);
    }
    const folder = await freeFolder(build, wanted);
    await cloneInto(api, id, folder);
    printResult(flags, { id, commit, folder }, `Wrote ${what} to ${folder}`);
  });
}

export async function report(id: string, wanted: string | undefined, flags: { json?: boolean }): Promise<void> {
  const file = resolve(wanted ?? `${id}.html`);
  await withApi((api) => saveReport(api, id, file));
  printResult(flags, { id, report: file }, `Wrote the report to ${file}`);
}
