import type { AppSetting } from '../../core/checks/contract.js';
import { openGrader } from '../../core/checks/grader.js';
import { ToolError } from '../../core/domain/errors.js';
import { secretsIn, secretsOf } from '../../core/domain/secrets.js';
import {
  accountsText,
  type AppKind,
  PROOFS_FOLDER,
  type RunCommands,
  type Submission,
} from '../../core/domain/work.js';
import { listFiles, searchCommit } from '../../core/sandbox/git/repository.js';

/** Unlike an app that does not start, this is never let through: it would stay in the repository's history. */
export async function refuseSecrets(
  { env, store }: AppSetting,
  commit: string,
  { summary, run }: Submission,
): Promise<void> {
  const pattern = Object.values(secretsOf(env))
    .map((value) => value.replace(/[^\w]/g, '\\$&'))
    .join('|');
  const inFiles = secretsIn(await searchCommit(store, commit, new RegExp(pattern, 'g')), env);
  const inCall = secretsIn([summary, run.install ?? '', run.start ?? '', accountsText(run)], env);
  const [where, names] = inFiles.length ? ['A file', inFiles] : ['This call', inCall];
  if (!names.length) return;
  throw new ToolError(
    `Not accepted. ${where} holds the value of ${names.join(' and ')}, which must not ship. Use the variable, which is in the app's environment, or its name.`,
  );
}

/** Why a commit cannot be graded, in words for the generator. Nothing if a clean checkout of it installs and starts. */
export async function objectionTo(
  setting: AppSetting,
  work: { commit: string; run: RunCommands },
  kind?: AppKind,
): Promise<string | undefined> {
  if (kind && kind !== 'cli' && !work.run.start)
    return 'run.start is missing: give the command that starts the server.';
  const files = await listFiles(setting.store, work.commit);
  if (files.some((path) => path.split('/')[0] === PROOFS_FOLDER)) {
    return `The folder /app/${PROOFS_FOLDER} is kept for the tests that ship with the app. Give yours another name.`;
  }
  const grader = await openGrader(setting, work);
  await grader.close();
  return grader.boot.ok ? undefined : grader.boot.log;
}
