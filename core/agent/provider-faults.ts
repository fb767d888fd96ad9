import { APIError } from '@anthropic-ai/sdk';
import { messageOf } from '../domain/errors.js';
import { oneLine } from '../domain/text.js';

/** A failed model call, sorted by who can act. */
export interface Fault {
  /**
   * `passing`: time mends it. `account`: a person must mend the key, the credit or the model's name. `context`: the
   * conversation cannot be sent again, but a fresh one can. `garbled`: the model's reply was unreadable. `request`: our bug.
   */
  kind: 'passing' | 'account' | 'context' | 'garbled' | 'request';
  detail: string;
  retryAfterMs?: number;
}

// These 400s have no error code, so their wording is all that there is.
const OUT_OF_MONEY = /credit balance|reached your specified|usage limit|retention/i;
const BAD_CONTEXT =
  /prompt is too long|thinking.? block|different conversation|cannot be modified|image|media_processing|compaction/i;

const CURES: Record<number, string> = {
  401: 'Set ANTHROPIC_API_KEY to a valid key, and start autobuild again.',
  403: "Check the key's permissions in the Anthropic Console.",
  404: 'Check that the model is open to this key, and ANTHROPIC_BASE_URL if it is set.',
};
const BILLING_CURE = 'Check billing and limits in the Anthropic Console.';

function retryAfterMs(headers: Headers | undefined): number | undefined {
  const seconds = Number(headers?.get('retry-after') ?? NaN);
  return Number.isFinite(seconds) ? seconds * 1000 : undefined;
}

export function faultOf(error: unknown): Fault {
  if (!(error instanceof APIError)) {
    return {
      kind: /parse tool/i.test(messageOf(error)) ? 'garbled' : 'passing',
      detail: oneLine(messageOf(error), 300),
    };
  }
  const { status, errorCode, type, headers } = error as APIError<number | undefined, Headers | undefined>;
  const said = oneLine(error.apiMessage ?? error.message, 300).replace(/\.$/, '');
  const detail = status
    ? `The model's API answered ${status}: ${said}.`
    : `The call to the model's API failed: ${said}.`;
  const refused = status === 400 || type === 'invalid_request_error';

  if (status && CURES[status]) return { kind: 'account', detail: `${detail} ${CURES[status]}` };
  if (
    status === 402 ||
    type === 'billing_error' ||
    errorCode?.endsWith('spend_limit_reached') ||
    (refused && OUT_OF_MONEY.test(said))
  ) {
    return { kind: 'account', detail: `${detail} ${BILLING_CURE}` };
  }
  if (status === 413 || (refused && BAD_CONTEXT.test(`${errorCode} ${said}`))) return { kind: 'context', detail };
  if (refused || (status && status < 500 && ![408, 409, 429].includes(status))) return { kind: 'request', detail };
  if (status && headers?.get('x-should-retry') === 'false')
    return { kind: 'account', detail: `${detail} It asks not to be retried.` };
  return { kind: 'passing', detail, retryAfterMs: retryAfterMs(headers) };
}
