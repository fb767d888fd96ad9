import { ApiError } from '../api/client.js';
import pLimit from 'p-limit';
import { EXIT } from './exit-status.js';
import { sentenceFor } from './terminal/failure.js';
import { print, printJson, tell } from './terminal/output.js';

const AT_ONCE = 8;

/** Does one thing to several builds. One that refuses is reported, and does not hold up the others. */
export async function eachBuild<Result extends object>(
  ids: string[],
  { json }: { json?: boolean },
  act: (id: string) => Promise<Result>,
  describe: (result: Result) => string,
): Promise<void> {
  const outcomes = await pLimit(AT_ONCE).map([...new Set(ids)], async (id) => {
    try {
      const result = await act(id);
      if (!json) print(`${id}: ${describe(result)}`);
      return { id, ok: true, ...result };
    } catch (failure) {
      const error = sentenceFor(failure);
      if (error === undefined || (failure instanceof ApiError && failure.status === 401)) throw failure;
      process.exitCode = EXIT.error;
      tell(error.includes(id) ? error : `${id}: ${error}`);
      return { id, ok: false, error };
    }
  });
  if (json) printJson(outcomes);
}
