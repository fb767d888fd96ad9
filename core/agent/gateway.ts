// The Messages API as a built app sees it: metered against the build's budget, with the real key left outside.
import { hash } from 'node:crypto';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Duplex } from 'node:stream';
import { APIError } from '@anthropic-ai/sdk';
import { z } from 'zod';
import { describeIssues, messageOf, UserError } from '../domain/errors.js';
import type { Attempt } from './attempt.js';
import { type Call, callOnce, outageOf } from './metered-call.js';
import { measure, MOST_TOKENS_PER_IMAGE, REQUEST_OVERHEAD_TOKENS } from './model-request.js';
import { faultOf } from './provider-faults.js';
import type { StreamEvent } from './provider.js';
import { Parked } from './stops.js';

const PORT = 8787;
const MOST_BYTES = 20_000_000;
const MOST_CALLS_AT_ONCE = 8;

const passedOn = z.unknown().optional();
/** Only what tokens pay for. Server tools, betas and premium tiers have costs that no reservation could bound. */
const AppRequest = z.strictObject({
  model: z.string(),
  max_tokens: z.int().positive(),
  messages: z.array(z.looseObject({})),
  stream: z.boolean().optional(),
  tools: z
    .array(z.looseObject({ type: z.literal('custom', 'only tools that the app runs itself are available').nullish() }))
    .optional(),
  system: passedOn,
  tool_choice: passedOn,
  thinking: passedOn,
  output_config: passedOn,
  stop_sequences: passedOn,
  cache_control: passedOn,
  metadata: passedOn,
  temperature: passedOn,
  top_p: passedOn,
  top_k: passedOn,
});

class Refusal extends Error {
  constructor(
    readonly status: number,
    readonly type: string,
    message: string,
  ) {
    super(message);
  }
}

async function readRequest(request: IncomingMessage): Promise<z.infer<typeof AppRequest>> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of request as AsyncIterable<Buffer>) {
    bytes += chunk.length;
    if (bytes > MOST_BYTES) throw new Refusal(413, 'request_too_large', 'A request may be 20 MB at most.');
    chunks.push(chunk);
  }
  const parsed = AppRequest.safeParse(
    JSON.parse(Buffer.concat(chunks).toString(), (key, value: { type?: unknown } | null) => {
      // The API would fetch a URL for the app, past the sandbox's list of hosts, and a file belongs to the operator's account.
      if (key === 'source' && (value?.type === 'url' || value?.type === 'file'))
        throw new UserError('Send images and documents as base64.');
      return value;
    }),
  );
  if (!parsed.success) throw new UserError(describeIssues(parsed.error));
  return parsed.data;
}

function asRefusal(error: unknown): Refusal {
  if (error instanceof Refusal) return error;
  if (error instanceof Parked)
    return new Refusal(402, 'billing_error', `The build's budget is used up: ${error.message}`);
  if (error instanceof UserError || error instanceof SyntaxError)
    return new Refusal(400, 'invalid_request_error', error.message);
  if (error instanceof APIError && error.status)
    return new Refusal(error.status as number, error.type ?? 'api_error', error.apiMessage ?? error.message);
  return new Refusal(500, 'api_error', messageOf(error));
}

export interface Gateway {
  env: Record<string, string>;
  services: Record<number, (connection: Duplex) => void>;
  /** Parks the build if, since that time, a call failed through no fault of the app: for an outage, or for the cap. */
  assertServedSince(timeMs: number): void;
  /** Drops the calls in flight and waits until they are in the ledger. */
  close(): Promise<void>;
}

export function openGateway(attempt: Attempt): Gateway {
  // The port exists only inside this build's sandboxes. The token is stable so that a copy in a file survives a resume.
  const token = `gateway-${hash('sha256', attempt.order.id + attempt.order.createdAt).slice(0, 32)}`;
  const closing = new AbortController();
  const inFlight = new Set<Promise<void>>();
  let lapse: { atMs: number; cause: Parked } | undefined;

  async function forward(
    request: IncomingMessage,
    response: ServerResponse,
    onEvent: (event: StreamEvent) => void,
  ): Promise<void> {
    if (request.headers['x-api-key'] !== token && request.headers.authorization !== `Bearer ${token}`) {
      throw new Refusal(401, 'authentication_error', 'Use the key in ANTHROPIC_API_KEY.');
    }
    if (request.method !== 'POST' || request.url?.split('?')[0] !== '/v1/messages') {
      throw new Refusal(404, 'not_found_error', 'Only POST /v1/messages is available during a build.');
    }
    if (inFlight.size >= MOST_CALLS_AT_ONCE)
      throw new Refusal(429, 'rate_limit_error', `At most ${MOST_CALLS_AT_ONCE} calls at once.`);
    const { stream, max_tokens: maxTokens, ...body } = await readRequest(request);
    const { bytes, images } = measure(body);
    // A few bytes of PDF can be many pages.
    const hasDocument = JSON.stringify(body).includes('"application/pdf"');
    const promptTokens = hasDocument
      ? attempt.provider.spec(body.model).contextTokens
      : bytes + images * MOST_TOKENS_PER_IMAGE + REQUEST_OVERHEAD_TOKENS;
    const call: Call = {
      role: 'app',
      request: body as unknown as Call['request'],
      size: { promptTokens, promptClass: 'cacheWrite1h', wantedOutputTokens: maxTokens, leastOutputTokens: maxTokens },
      onEvent: stream ? onEvent : undefined,
    };
    const startedAt = Date.now();
    // A caller that hangs up does not end the call: only a whole reply says what it cost.
    const exchange = await callOnce(attempt, call, closing.signal);
    if ('error' in exchange) {
      const { kind, detail, retryAfterMs } = faultOf(exchange.error);
      // Only the API's own word counts, or a request that the SDK chokes on would hold back other builds.
      if (kind === 'passing' && exchange.error instanceof APIError && !closing.signal.aborted) {
        const backoff = attempt.provider.backoff(body.model);
        backoff.failed(startedAt, retryAfterMs);
        lapse = { atMs: Date.now(), cause: outageOf(attempt, backoff, detail) };
      }
      throw exchange.error;
    }
    if (stream) response.end();
    else response.writeHead(200, { 'content-type': 'application/json' }).end(JSON.stringify(exchange.reply));
  }

  const server = createServer((request, response) => {
    const sendEvent = (event: { type: string }): void => {
      if (!response.headersSent) response.writeHead(200, { 'content-type': 'text/event-stream' });
      response.write(`event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`);
    };
    const handled = forward(request, response, sendEvent)
      .catch((error: unknown) => {
        if (error instanceof Parked) lapse = { atMs: Date.now(), cause: error };
        const { status, type, message } = asRefusal(error);
        const body = { type: 'error', error: { type, message } };
        if (response.headersSent) sendEvent(body);
        else response.writeHead(status, { 'content-type': 'application/json' }).write(JSON.stringify(body));
        response.end();
      })
      .finally(() => inFlight.delete(handled));
    inFlight.add(handled);
  });

  const connections = new Set<Duplex>();
  const accept = (connection: Duplex): void => {
    connections.add(connection.once('close', () => connections.delete(connection)));
    server.emit('connection', connection);
  };
  const close = async (): Promise<void> => {
    closing.abort();
    connections.forEach((connection) => connection.destroy());
    await Promise.all(inFlight);
  };
  attempt.aborted.addEventListener('abort', () => closing.abort());
  return {
    env: { ANTHROPIC_BASE_URL: `http://127.0.0.1:${PORT}`, ANTHROPIC_API_KEY: token },
    services: { [PORT]: accept },
    assertServedSince(timeMs) {
      if (lapse && lapse.atMs >= timeMs) throw lapse.cause;
    },
    close,
  };
}
