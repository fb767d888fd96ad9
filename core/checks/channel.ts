import {
  type ClientHttp2Session,
  type ClientHttp2Stream,
  connect,
  createServer,
  type ServerHttp2Stream,
} from 'node:http2';
import type { Duplex, Readable } from 'node:stream';
import { messageOf } from '../domain/errors.js';
import { asConnection, splice } from '../sandbox/inside/protocol.js';

// Calls and tunnels between the worker and the browser's sandbox, which share nothing but pipes: HTTP/2 on each.

const MAX_MESSAGE_BYTES = 100 * 2 ** 20;

async function readMessage(stream: Readable): Promise<unknown> {
  const chunks: Buffer[] = [];
  let bytes = 0;
  for await (const chunk of stream.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > MAX_MESSAGE_BYTES) throw new Error('The message is too large.');
    chunks.push(chunk);
  }
  return JSON.parse(Buffer.concat(chunks).toString());
}

interface Handlers {
  call: (input: unknown) => Promise<unknown>;
  dial?: (host: string, port: number) => Promise<Duplex>;
}

export function serve(pipe: Duplex, handlers: Handlers): void {
  async function answer(stream: ServerHttp2Stream, host: unknown, port: unknown): Promise<void> {
    if (typeof host === 'string' && handlers.dial) {
      const connection = await handlers.dial(host, Number(port));
      if (stream.destroyed) connection.destroy();
      stream.respond({ ':status': 200 });
      return splice(asConnection(stream), connection);
    }
    const reply = await handlers.call(await readMessage(stream)).then(
      (value) => ({ value }),
      (error: unknown) => ({ error: messageOf(error) }),
    );
    stream.respond({ ':status': 200 });
    stream.end(JSON.stringify(reply));
  }

  createServer({ maxSessionMemory: 200 })
    .on('stream', (stream: ServerHttp2Stream, headers) => {
      stream.on('error', () => {});
      answer(stream, headers['x-host'], headers['x-port']).catch(() => stream.destroy());
    })
    .emit('connection', pipe);
}

export class Caller {
  private readonly session: ClientHttp2Session;

  constructor(pipe: Duplex) {
    this.session = connect('http://peer', { createConnection: () => pipe, maxSessionMemory: 200 }).on(
      'error',
      () => {},
    );
  }

  private open(headers: Record<string, string>, body?: string): Promise<ClientHttp2Stream> {
    return new Promise((resolve, reject) => {
      const stream = this.session.request({ ':method': 'POST', ...headers });
      stream.on('response', () => resolve(stream)).on('error', reject);
      stream.on('close', () => reject(new Error('The connection was closed.')));
      if (body !== undefined) stream.end(body);
    });
  }

  async call(input: unknown): Promise<unknown> {
    const reply = (await readMessage(await this.open({}, JSON.stringify(input)))) as {
      value?: unknown;
      error?: string;
    };
    if (reply.error !== undefined) throw new Error(reply.error);
    return reply.value;
  }

  dial(host: string, port: number): Promise<Duplex> {
    return this.open({ 'x-host': host, 'x-port': String(port) }).then(asConnection);
  }
}
