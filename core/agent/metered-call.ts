// The only way to the model: reserve, call, settle.
import { setTimeout as sleep } from 'node:timers/promises';
import { type CallSize, committedUsd, type Role } from '../domain/spend.js';
import { dollars } from '../domain/text.js';
import type { Attempt } from './attempt.js';
import type { Backoff } from './backoff.js';
import { type Fault, faultOf } from './provider-faults.js';
import type { Exchange, ModelReply, ModelRequest, StreamEvent } from './provider.js';
import { Parked } from './stops.js';

export interface Call {
  role: Role;
  request: Omit<ModelRequest, 'max_tokens'>;
  size: CallSize;
  onEvent?: (event: StreamEvent) => void;
}

export function outOfBudget({ ledger, state }: Attempt): Parked {
  const left = Math.max(0, state.limits.budgetUsd - committedUsd(ledger.spend));
  const detail = `${dollars(left)} is left of the ${dollars(state.limits.budgetUsd)} cap, too little for the next model call.`;
  return new Parked({ reason: 'budget', detail });
}

export function outageOf({ provider }: Attempt, backoff: Backoff, detail: string): Parked {
  const retryInMs = Math.max(backoff.remainingMs, provider.patienceMs / 4);
  return new Parked({
    reason: 'provider',
    detail: `${detail} The build goes on by itself once it answers.`,
    retryInMs,
  });
}

/** One call, without retries. Throws `Parked` if the budget has no room for it. */
export async function callOnce(
  attempt: Attempt,
  call: Call,
  signal: AbortSignal,
): Promise<Exchange & { maxTokens: number }> {
  const { ledger, provider } = attempt;
  const { model } = call.request;
  const reservation = await ledger.reserve(provider.spec(model), call.size);
  if (!reservation) throw outOfBudget(attempt);
  const exchange = await provider.send({ ...call.request, max_tokens: reservation.maxTokens }, signal, call.onEvent);
  await ledger.settle(
    reservation,
    provider.bill(call.role, model, exchange.usage),
    'error' in exchange && exchange.accepted,
  );
  return { ...exchange, maxTokens: reservation.maxTokens };
}

export type Answer = { reply: ModelReply; maxTokens: number } | { fault: Fault };

/** Calls until there is a reply, or a fault that the conversation itself must mend. Parks the build for any other. */
export async function callPatiently(attempt: Attempt, call: Call): Promise<Answer> {
  const { provider, ledger, stopping, aborted, probing } = attempt;
  const backoff = provider.backoff(call.request.model);
  let deadline = Date.now() + provider.patienceMs;
  let detail = "The model's API is turning this worker's calls away.";

  for (let failures = 0; await ledger.idle(backoff.turn(deadline, stopping)); failures++) {
    stopping.throwIfAborted();
    const startedAt = Date.now();
    const exchange = await callOnce(attempt, call, aborted);
    if ('reply' in exchange) {
      backoff.succeeded();
      return exchange;
    }
    aborted.throwIfAborted();
    const fault = faultOf(exchange.error);
    if (fault.kind === 'account') throw new Parked({ reason: 'provider', detail: fault.detail });
    if (fault.kind !== 'passing') return { fault };

    ledger.forget(Date.now() - startedAt);
    backoff.failed(startedAt, fault.retryAfterMs);
    detail = fault.detail;
    if (!failures) deadline = Date.now() + provider.patienceMs;
    if (probing || Date.now() > deadline) break;
    if (!failures) await ledger.idle(attempt.records.emit({ type: 'notice', text: `${detail} Trying again.` }));
    // Other builds' successes clear the shared back-off, so a call that keeps failing also waits by itself.
    await ledger.idle(sleep(Math.min(250 * 2 ** failures, provider.patienceMs / 4), undefined, { signal: stopping }));
  }
  throw outageOf(attempt, backoff, detail);
}
