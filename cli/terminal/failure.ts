import { inspect } from 'node:util';
import { ApiError } from '../../api/client.js';
import { Outage, UserError } from '../../core/domain/errors.js';
import { tell, withInvocation } from './output.js';

/** An error that a person can mend, in the CLI's terms rather than HTTP's. Nothing for a bug of ours. */
export function sentenceFor(error: unknown): string | undefined {
  if (error instanceof ApiError && error.status === 401) {
    return 'The service refused the token; set AUTOBUILD_TOKEN to the one that it was given, or AUTOBUILD_HOME to its data folder.';
  }
  if (!(error instanceof ApiError || error instanceof UserError || error instanceof Outage)) return undefined;
  return withInvocation(
    error.message
      .replace(/^Idempotency-Key/, '--key')
      .replace('GET /v1/builds lists', '`autobuild list` shows')
      .replace('GET /v1/batches lists', '`autobuild batches` shows'),
  );
}

export const reportFailure = (error: unknown): void => tell(sentenceFor(error) ?? inspect(error));
