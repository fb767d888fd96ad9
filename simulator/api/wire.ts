// Writes one reply to one response, as JSON or as server-sent events, whole or broken.
import { randomUUID } from 'node:crypto';
import type { ServerResponse } from 'node:http';
import type { Breakage } from '../model.js';
import type { Usage } from './catalog.js';
import { errorBody, type HttpError } from './error.js';
import { thinks } from './parameter-rules.js';
import { type Asked, type Piece, type Reply, usageBody } from './reply.js';

const DELTA = /[^]{1,2000}/gu;
const SILENT_PING_MS = 100;
const OVERLOADED: HttpError = { status: 529, message: 'Overloaded' };

const newId = (kind: string): string => `${kind}_${randomUUID().replaceAll('-', '')}`;

export function sendJson(response: ServerResponse, body: object, status = 200, headers = {}): void {
  response.writeHead(status, { 'content-type': 'application/json', 'request-id': newId('req'), ...headers });
  response.end(JSON.stringify(body));
}

const frame = (event: { type: string }): string => `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n`;

export function sendError(response: ServerResponse, error: HttpError): void {
  if (response.headersSent) response.end(frame(errorBody(error)));
  else sendJson(response, { ...errorBody(error), request_id: newId('req') }, error.status, error.headers);
}

const stopFields = (stopReason: string | null): object => ({
  stop_reason: stopReason,
  stop_sequence: null,
  stop_details: stopReason === 'refusal' ? { type: 'refusal', category: null, explanation: null } : null,
});

export class Wire {
  /** Thinking text already sent by `keepAlive`. */
  mused = '';

  constructor(
    private readonly response: ServerResponse,
    private readonly asked: Asked,
  ) {}

  /** Opens the stream before there is a reply and shows progress on it, until the returned function is called. */
  keepAlive(usage: Usage, everyMs: number): () => void {
    const { body, facts } = this.asked;
    const canMuse = thinks(body, facts) && !body.compaction;
    const timer = setInterval(() => {
      this.#open(usage);
      if (!canMuse) return this.#emit('ping');
      if (!this.mused) this.#start(0, { type: 'thinking', thinking: '', signature: '' });
      this.mused += '.';
      this.#deltas(0, 'thinking_delta', 'thinking', '.');
    }, everyMs);
    return () => clearInterval(timer);
  }

  send(reply: Reply, usage: Usage, breakage?: Breakage): void {
    if (!this.asked.body.stream) return this.#sendWhole(reply, usage, breakage);
    this.response.cork();
    this.#open(usage);
    if (breakage !== 'silence') {
      for (const [index, piece] of reply.pieces.entries()) {
        const last = index === reply.pieces.length - 1;
        this.#piece(index, last && breakage === 'invalid-json' ? { ...piece, json: '{"a": nope}}' } : piece);
      }
    }
    this.response.uncork();
    if (breakage && breakage !== 'invalid-json') return this.#break(breakage);
    const { cache_creation: _onlyAtStart, ...totals } = this.#usage(usage);
    this.#emit('message_delta', { delta: stopFields(reply.stopReason), usage: totals });
    this.response.end(frame({ type: 'message_stop' }));
  }

  #sendWhole({ pieces, stopReason }: Reply, usage: Usage, breakage?: Breakage): void {
    if (!breakage) return sendJson(this.response, this.#message(pieces, stopReason, usage));
    if (breakage === 'error-event') sendError(this.response, OVERLOADED);
    else if (breakage !== 'silence') this.response.destroy();
  }

  #break(breakage: Breakage): void {
    if (breakage === 'error-event') sendError(this.response, OVERLOADED);
    if (breakage === 'early-eof') this.response.end();
    if (breakage === 'dropped-socket') this.response.write(frame({ type: 'ping' }), () => this.response.destroy());
    if (breakage === 'silence' && !this.response.destroyed) {
      const timer = setInterval(() => this.#emit('ping'), SILENT_PING_MS);
      this.response.on('close', () => clearInterval(timer));
    }
  }

  #usage(usage: Usage): Record<string, unknown> {
    return usageBody(usage, Boolean(this.asked.body.compaction));
  }

  #message(pieces: Piece[], stopReason: string | null, usage: Usage): object {
    return {
      id: newId('msg'),
      type: 'message',
      role: 'assistant',
      model: this.asked.body.model,
      content: pieces.map(({ block }) => block),
      ...stopFields(stopReason),
      usage: { ...this.#usage(usage), service_tier: 'standard' },
    };
  }

  #open(usage: Usage): void {
    if (this.response.headersSent) return;
    this.response.writeHead(200, { 'content-type': 'text/event-stream', 'request-id': newId('req') });
    this.#emit('message_start', { message: this.#message([], null, { ...usage, output: 1 }) });
    this.#emit('ping');
  }

  #piece(index: number, { block, json = '', cut }: Piece): void {
    if (block.type === 'text') {
      this.#start(index, { type: 'text', text: '' });
      this.#deltas(index, 'text_delta', 'text', block.text);
    } else if (block.type === 'tool_use') {
      this.#start(index, { ...block, input: {} });
      this.#deltas(index, 'input_json_delta', 'partial_json', json);
    } else if (block.type === 'thinking') {
      if (!this.mused) {
        this.#start(index, { type: 'thinking', thinking: '', signature: '' });
        this.#deltas(index, 'thinking_delta', 'thinking', block.thinking);
      }
      this.#deltas(index, 'signature_delta', 'signature', block.signature);
    } else this.#start(index, block);
    if (!cut) this.#emit('content_block_stop', { index });
  }

  #start(index: number, block: object): void {
    this.#emit('content_block_start', { index, content_block: block });
  }

  #deltas(index: number, type: string, field: string, text: string): void {
    for (const part of text.match(DELTA) ?? [''])
      this.#emit('content_block_delta', { index, delta: { type, [field]: part } });
  }

  #emit(type: string, fields: object = {}): void {
    this.response.write(frame({ type, ...fields }));
  }
}
