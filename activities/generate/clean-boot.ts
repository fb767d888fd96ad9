import type { AppSetting } from '../../core/checks/contract.js';
import { openGrader } from '../../core/checks/grader.js';
import { type AppKind, PROOFS_FOLDER, type RunCommands } from '../../core/domain/work.js';
import { listFiles, searchCommit } from '../../core/sandbox/git/repository.js';

const SECRET_NAME = /KEY|TOKEN|SECRET|PASSWORD/;

async function secretsIn(commit: string, { env, store }: AppSetting): Promise<string[]> {
  const secrets = Object.entries(env).filter(([name, value]) => SECRET_NAME.test(name) && value.length >= 8);
  const pattern = secrets.map(([, value]) => value.replace(/[^\w]/g, '\\$&')).join('|');
  const found = pattern ? await searchCommit(store, commit, new RegExp(pattern, 'g')) : [];
  return secrets.filter(([, value]) => found.includes(value)).map(([name]) => name);
}

/** Why a commit cannot be graded, in words for the generator. Nothing if a clean checkout of it installs and starts. */
export async function objectionTo(
  setting: AppSetting,
  work: { commit: string; run: RunCommands },
  kind?: AppKind,
): Promise<string | undefined> {
  if (kind && kind !== 'cli' && !work.run.start)
    return 'run.start is missing: give the command that starts the server.';
  const [files, secrets] = await Promise.all([listFiles(setting.store, work.commit), secretsIn(work.commit, setting)]);
  if (files.some((path) => path.split('/')[0] === PROOFS_FOLDER)) {
    return `The folder /app/${PROOFS_FOLDER} is kept for the tests that ship with the app. Give yours another name.`;
  }
  if (secrets.length)
    return `A file holds the value of ${secrets.join(' and ')}, which must not ship. Read it from the environment instead.`;
  const grader = await openGrader(setting, work);
  await grader.close();
  return grader.boot.ok ? undefined : grader.boot.log;
}
