// A strict stand-in for the Messages API, on loopback. See docs/simulator.md.
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { buffer } from 'node:stream/consumers';
import { messageOf } from '../core/domain/errors.js';
import { PromptCache } from './api/cache.js';
import { findModel, modelInfo, MODELS, priceOf, type Usage } from './api/catalog.js';
import { Refusal, refuseIf } from './api/error.js';
import { checkImages } from './api/images.js';
import { checkMessages } from './api/message-rules.js';
import { checkBetas, checkParameters } from './api/parameter-rules.js';
import { readPrompt } from './api/prompt.js';
import { type Asked, composeReply, outputTokens } from './api/reply.js';
import { parseBody, parseJson } from './api/request.js';
import { checkTools } from './api/tool-rules.js';
import { sendError, sendJson, Wire } from './api/wire.js';
import { readConversation, type Step } from './conversation.js';
import type { Model } from './model.js';

export interface SimulatorOptions {
  model: Model;
  /** The one key to accept. By default any key will do, but there must be one. */
  apiKey?: string;
  /** The clock, in milliseconds, by which cache entries expire. */
  now?: () => number;
  port?: number;
  /** Ignores unknown fields, betas and the conversation that a thinking block is bound to, for clients other than autobuild. */
  lenient?: boolean;
  /** Shows progress on a stream this often while the model has not answered. */
  keepAliveMs?: number;
}

/** A request that was billed. */
export interface Call {
  model: string;
  step: Step;
  key: string;
  /** The text that the conversation began with, which tells whose call it was. */
  opening: string;
  usage: Usage;
  usd: number;
  /** When the request arrived, by `now`. */
  time: number;
  /** False when the stream broke or the client had gone, so that it never saw the final usage. */
  delivered: boolean;
}

export interface Simulator {
  url: string;
  /** `STATUS message` for each request turned down. Scripted errors are not listed. */
  refusals: string[];
  calls: Call[];
  readonly billUsd: number;
  close(): Promise<void>;
}

const MAX_REQUEST_BYTES = 128 * 2 ** 20;
const US_ONLY_SURCHARGE = 1.1;

export async function startSimulator(options: SimulatorOptions): Promise<Simulator> {
  const api = new MessagesApi(options);
  const server = createServer({ keepAliveTimeout: 0 }, (request, response) => void api.handle(request, response));
  await once(server.listen(options.port ?? 0, '127.0.0.1'), 'listening');
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    refusals: api.refusals,
    calls: api.calls,
    get billUsd() {
      return api.calls.reduce((sum, call) => sum + call.usd, 0);
    },
    close: () =>
      new Promise((resolve) => {
        server.close(() => resolve());
        server.closeAllConnections();
      }),
  };
}

class MessagesApi {
  readonly refusals: string[] = [];
  readonly calls: Call[] = [];
  readonly #cache = new PromptCache();

  constructor(private readonly options: SimulatorOptions) {}

  async handle(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      await this.#route(request, response);
    } catch (error) {
      if (response.destroyed || request.errored) return;
      // A fault in a script is a 400 too: as a 500 it would be retried for ever.
      const refusal = error instanceof Refusal ? error : new Refusal(`The simulator failed: ${messageOf(error)}`);
      this.refusals.push(`${refusal.status} ${refusal.message}`);
      sendError(response, refusal);
    }
  }

  async #route(request: IncomingMessage, response: ServerResponse): Promise<void> {
    const { headers } = request;
    const key = headers['x-api-key'] ?? headers.authorization?.replace(/^Bearer /, '');
    if (!key || key !== (this.options.apiKey ?? key)) throw new Refusal('API key is invalid.', 401);
    refuseIf(!headers['anthropic-version'], 'anthropic-version: header is required');

    const route = `${request.method} ${request.url?.split('?')[0]}`;
    const modelId = /^GET \/v1\/models\/(.+)/.exec(route)?.[1];
    if (modelId) return sendJson(response, modelInfo(findModel(modelId)));
    if (route === 'GET /v1/models') {
      const page = { has_more: false, first_id: MODELS[0]?.id, last_id: MODELS.at(-1)?.id };
      return sendJson(response, { data: MODELS.map(modelInfo), ...page });
    }
    if (route === 'POST /v1/messages/count_tokens') {
      const { prompt } = await this.#read(request, { max_tokens: 64_000 });
      return sendJson(response, { input_tokens: prompt.tokens });
    }
    if (route !== 'POST /v1/messages') throw new Refusal(`Not found: ${route}`, 404);

    const hungUp = new AbortController();
    response.on('close', () => response.writableEnded || hungUp.abort());
    await this.#answer(await this.#read(request), response, hungUp.signal);
  }

  async #read(request: IncomingMessage, defaults = {}): Promise<Asked> {
    const { lenient = false } = this.options;
    const bytes = await buffer(request);
    if (bytes.length > MAX_REQUEST_BYTES) throw new Refusal('Request exceeds the maximum size', 413);
    const body = parseBody({ ...defaults, ...parseJson(bytes.toString()) }, lenient);
    // The Claude Agent SDK labels each session so. Read as prompt, that would keep its sessions from sharing a cache.
    if (lenient) body.system = body.system.filter(({ text }) => !text.startsWith('x-anthropic-billing-header:'));
    const facts = { ...findModel(body.model), ...(lenient && { bindsThinking: false }) };
    if (!lenient) checkBetas(body, String(request.headers['anthropic-beta'] ?? '').match(/[^\s,]+/g) ?? []);
    checkParameters(body, facts);
    checkTools(body);
    checkMessages(body, facts);
    return { body, facts, prompt: readPrompt(body, facts, await checkImages(body, facts)) };
  }

  async #answer(asked: Asked, response: ServerResponse, signal: AbortSignal): Promise<void> {
    const { body, facts, prompt } = asked;
    const { model, now = Date.now, keepAliveMs } = this.options;
    refuseIf(
      prompt.tokens > facts.contextWindow,
      `prompt is too long: ${prompt.tokens} tokens > ${facts.contextWindow} maximum`,
    );

    const time = now();
    const conversation = readConversation(body);
    const wire = new Wire(response, asked);
    // An HTTP error writes no cache entry, so the prompt is billed as late as possible.
    let input: Usage | undefined;
    const billInput = (): Usage => (input ??= this.#cache.bill(prompt, facts, time));
    const warming = body.max_tokens === 0;
    const stopKeepAlive = keepAliveMs && body.stream ? wire.keepAlive(billInput(), keepAliveMs) : undefined;
    const turn = warming ? {} : await (async () => model({ ...conversation, signal }))().finally(stopKeepAlive);
    if (turn.error) return sendError(response, turn.error);

    const reply = composeReply(asked, turn, wire.mused);
    const output = warming ? 0 : outputTokens(signal.aborted || turn.breakage === 'silence' ? [] : reply.pieces);
    const usage = { ...billInput(), output };
    const usd = priceOf(facts, usage) * (body.inference_geo === 'us' ? US_ONLY_SURCHARGE : 1);
    const { step, key, opening } = conversation;
    this.calls.push({
      model: body.model,
      step,
      key,
      opening,
      usage,
      usd,
      time,
      delivered: !signal.aborted && !turn.breakage,
    });
    wire.send(reply, usage, turn.breakage);
  }
}
