import Anthropic from '@anthropic-ai/sdk';
import type {
  BetaMessage,
  BetaRawMessageStreamEvent,
  BetaUsage,
  MessageCreateParamsBase,
} from '@anthropic-ai/sdk/resources/beta/messages/messages.js';
import { UserError } from '../domain/errors.js';
import {
  findModel,
  type ModelSpec,
  type ModelTable,
  type PerClass,
  perClass,
  unpricedModel,
} from '../domain/models.js';
import { priceOf, type Role, type SpendLine } from '../domain/spend.js';
import { requireApiKey, type Settings } from '../settings.js';
import { Backoff } from './backoff.js';
import { faultOf } from './provider-faults.js';

export type ModelRequest = Omit<MessageCreateParamsBase, 'stream'>;
export type ModelReply = BetaMessage;
export type StreamEvent = BetaRawMessageStreamEvent;

/** `accepted`: the API may have begun to bill. `usage` is what it reported before the call failed. */
export type Exchange =
  | { reply: ModelReply; usage: BetaUsage }
  | { error: unknown; accepted: boolean; usage?: BetaUsage };

type TokenReport = Pick<
  BetaUsage,
  'input_tokens' | 'output_tokens' | 'cache_creation' | 'cache_creation_input_tokens' | 'cache_read_input_tokens'
>;

export function tokensOf(usage: TokenReport): PerClass {
  const cacheWrite1h = usage.cache_creation?.ephemeral_1h_input_tokens ?? 0;
  return {
    input: usage.input_tokens ?? 0,
    cacheWrite5m: Math.max(0, (usage.cache_creation_input_tokens ?? 0) - cacheWrite1h),
    cacheWrite1h,
    cacheRead: usage.cache_read_input_tokens ?? 0,
    output: usage.output_tokens ?? 0,
  };
}

const US_ONLY_SURCHARGE = 1.1;

type ProviderSettings = Pick<
  Settings,
  | 'ANTHROPIC_API_KEY'
  | 'ANTHROPIC_BASE_URL'
  | 'AUTOBUILD_MODEL_STALL'
  | 'AUTOBUILD_OUTAGE_PATIENCE'
  | 'AUTOBUILD_CACHE_REFRESH'
>;

/** A worker's one line to the Messages API. It makes single calls; retries belong to the caller alone. */
export class Provider {
  readonly patienceMs: number;
  readonly refreshMs: number;
  private readonly client: Anthropic;
  private readonly backoffs = new Map<string, Backoff>();
  private readonly compacting = new Map<string, boolean>();
  /** An account can be set to run in the US only, at a higher price. Replies say so. */
  private surcharge = 1;

  constructor(
    private readonly settings: ProviderSettings,
    readonly models: ModelTable,
  ) {
    const apiKey = requireApiKey(settings);
    this.client = new Anthropic({
      apiKey,
      authToken: null,
      baseURL: settings.ANTHROPIC_BASE_URL,
      maxRetries: 0,
      openTelemetry: false,
      logLevel: 'off',
    });
    this.patienceMs = settings.AUTOBUILD_OUTAGE_PATIENCE;
    this.refreshMs = settings.AUTOBUILD_CACHE_REFRESH;
  }

  spec(model: string): ModelSpec {
    const spec = findModel(this.models, model);
    if (!spec) throw new UserError(`The model ${unpricedModel(this.models, model)}.`);
    return { ...spec, prices: perClass((name) => spec.prices[name] * this.surcharge) };
  }

  backoff(model: string): Backoff {
    const backoff = this.backoffs.get(model) ?? new Backoff();
    this.backoffs.set(model, backoff);
    return backoff;
  }

  /** Free of charge. Throws a `UserError` if the key or the model is refused, or the API cannot be reached. */
  async verify(model: string): Promise<void> {
    try {
      await this.client.messages.countTokens(
        { model, messages: [{ role: 'user', content: 'Hello' }] },
        { timeout: 15_000 },
      );
    } catch (error) {
      const { kind, detail } = faultOf(error);
      if (kind === 'account') throw new UserError(detail);
      if (error instanceof Anthropic.APIConnectionError) {
        throw new UserError(
          `The model's API at ${this.settings.ANTHROPIC_BASE_URL} cannot be reached; check the network and ANTHROPIC_BASE_URL.`,
        );
      }
    }
  }

  async canCompact(model: string, signal: AbortSignal): Promise<boolean> {
    if (!this.compacting.has(model)) {
      const info = await this.client.beta.models
        .retrieve(model, { betas: [COMPACTION_BETA] }, { signal, timeout: 15_000 })
        .catch(() => undefined);
      if (info) this.compacting.set(model, !!info.capabilities?.compaction?.summarize.supported);
    }
    return this.compacting.get(model) ?? false;
  }

  async send(request: ModelRequest, signal: AbortSignal, onEvent?: (event: StreamEvent) => void): Promise<Exchange> {
    if (signal.aborted) return { error: signal.reason, accepted: false };
    if (request.max_tokens === 0) return this.sendPromptOnly(request, signal);
    const stream = this.client.beta.messages.stream(request, { signal });
    let accepted = false;
    let stalled = false;
    let usage: BetaUsage | undefined;
    // Pings keep the SDK's idle timer alive but are not events, so this deadline measures real progress.
    const deadline = setTimeout(() => {
      stalled = true;
      stream.abort();
    }, this.settings.AUTOBUILD_MODEL_STALL);
    stream.on('connect', () => (accepted = true));
    stream.on('streamEvent', (event, soFar) => {
      deadline.refresh();
      usage = soFar.usage;
      onEvent?.(event);
    });
    try {
      const reply = await stream.finalMessage();
      return { reply, usage: reply.usage };
    } catch (error) {
      const cause = stalled ? new Error("The model's reply made no progress.") : error;
      const turnedAway = !usage && error instanceof Anthropic.APIError && !!error.type;
      return { error: cause, accepted: !turnedAway && (accepted || stalled || signal.aborted), usage };
    } finally {
      clearTimeout(deadline);
      stream.abort();
    }
  }

  /** Such a call cannot be streamed. Only a refusal shows that it was not billed. */
  private sendPromptOnly(request: ModelRequest, signal: AbortSignal): Promise<Exchange> {
    return this.client.beta.messages.create(request, { signal, timeout: 30_000 }).then(
      (reply) => ({ reply, usage: reply.usage }),
      (error: unknown) => ({ error, accepted: !(error instanceof Anthropic.APIError && error.status) }),
    );
  }

  /** With `iterations`, the top-level counts leave out compaction, so only the iterations add up to the bill. */
  bill(role: Role, model: string, usage: BetaUsage | undefined): SpendLine[] {
    if (!usage) return [];
    this.surcharge = usage.inference_geo === 'us' ? US_ONLY_SURCHARGE : 1;
    const parts: (TokenReport & { model?: string | null })[] = usage.iterations?.length ? usage.iterations : [usage];
    return parts.map((part, at) => {
      const billedAs = part.model && findModel(this.models, part.model) ? part.model : model;
      const tokens = tokensOf(part);
      return { role, model: billedAs, calls: at ? 0 : 1, tokens, usd: priceOf(this.spec(billedAs), tokens) };
    });
  }
}

export const COMPACTION_BETA = 'compact-2026-09-04';
