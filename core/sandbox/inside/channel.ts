// Calls and tunnels between the worker and a sandbox: HTTP/2 over an inherited socket. There is no socket file or port
// that a build could replace or that a neighbour could reach.
import {
  type ClientHttp2Session,
  connect,
  type Http2Session,
  performServerHandshake,
  type ServerHttp2Stream,
} from 'node:http2';
import type { Duplex, Readable } from 'node:stream';
import { json } from 'node:stream/consumers';
import { messageOf } from '../../domain/errors.js';
import { asConnection } from './connections.js';

/** The largest message, unless a channel is given another bound. */
const USUAL_MOST_MB = 32;
const optionsFor = (mostMb: number) => ({ maxSessionMemory: 2 * mostMb, settings: { maxConcurrentStreams: 1024 } });
const TUNNEL = 'x-tunnel';

/** The other side's handler threw. Any other error of a call means that the channel itself is broken. */
export class CallFailed extends Error {}

async function* bounded(stream: Readable, mostMb: number): AsyncGenerator<Buffer> {
  let bytes = 0;
  for await (const chunk of stream.iterator({ destroyOnReturn: false }) as AsyncIterable<Buffer>) {
    if ((bytes += chunk.length) > mostMb * 2 ** 20) throw new Error('The message is too large.');
    yield chunk;
  }
}

export interface Handlers {
  /** `abandoned` resolves once nobody waits for the answer. */
  call?: (input: unknown, abandoned: Promise<void>) => unknown;
  /** Calls `accept` for the caller's end of the tunnel. To refuse, it returns without doing so, or throws. */
  tunnel?: (to: string, accept: () => Duplex) => unknown;
}

const isOpen = (stream: ServerHttp2Stream): boolean => !stream.closed && !stream.destroyed;

async function answerCall(stream: ServerHttp2Stream, { call }: Handlers, mostMb: number): Promise<void> {
  const abandoned = new Promise<void>((resolve) => stream.on('close', resolve));
  const reply = await json(bounded(stream, mostMb))
    .then((input) => call?.(input, abandoned))
    .then(
      (value) => ({ value }),
      (error: unknown) => ({ error: messageOf(error) }),
    );
  if (!isOpen(stream)) return;
  stream.respond();
  stream.end(JSON.stringify(reply));
}

async function answerTunnel(stream: ServerHttp2Stream, to: string, { tunnel }: Handlers): Promise<void> {
  try {
    await tunnel?.(to, () => {
      if (isOpen(stream)) stream.respond();
      return asConnection(stream);
    });
  } finally {
    if (isOpen(stream) && !stream.headersSent) stream.respond({ ':status': 502 }, { endStream: true });
  }
}

export function serve(pipe: Duplex, handlers: Handlers, mostMb = USUAL_MOST_MB): Http2Session {
  const session = performServerHandshake(pipe, optionsFor(mostMb)).on('error', () => {});
  return session.on('stream', (stream, { [TUNNEL]: to }) => {
    // A broken stream also closes, which is all that its handler needs to know.
    stream.on('error', () => {});
    (typeof to === 'string' ? answerTunnel(stream, to, handlers) : answerCall(stream, handlers, mostMb)).catch(
      () => {},
    );
  });
}

export class Caller {
  readonly session: ClientHttp2Session;

  constructor(
    pipe: Duplex,
    private readonly mostMb = USUAL_MOST_MB,
  ) {
    this.session = connect('http://peer', { ...optionsFor(mostMb), createConnection: () => pipe }).on(
      'error',
      () => {},
    );
  }

  async call(input: unknown, signal?: AbortSignal): Promise<unknown> {
    const stream = this.session.request({ ':method': 'POST' }, { signal }).on('error', () => {});
    const reply = (await json(bounded(stream.end(JSON.stringify(input)), this.mostMb))) as {
      value?: unknown;
      error?: unknown;
    };
    if (typeof reply.error === 'string') throw new CallFailed(reply.error);
    return reply.value;
  }

  /** `signal` ends only the wait for an answer. */
  tunnel(to: string, signal?: AbortSignal): Promise<Duplex> {
    return new Promise((resolve, reject) => {
      const stream = this.session.request({ ':method': 'POST', [TUNNEL]: to });
      const refuse = (): void => reject(new Error(`Nothing listens on ${to}.`));
      const giveUp = (): void => void stream.destroy();
      signal?.addEventListener('abort', giveUp);
      stream.on('error', refuse).on('close', refuse);
      stream.on('response', (headers) => {
        signal?.removeEventListener('abort', giveUp);
        const connection = asConnection(stream);
        if (headers[':status'] === 200) return resolve(connection);
        connection.destroy();
        refuse();
      });
    });
  }
}
