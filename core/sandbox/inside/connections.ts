import type { Http2Stream } from 'node:http2';
import { Duplex } from 'node:stream';

const LINGER_MS = 2000;

/**
 * A stream as a connection that may be destroyed freely. HTTP/2 servers hang up on a client that resets a thousand
 * streams in a burst, so destroying it ends the stream politely, and resets it only if the other side goes on.
 */
export function asConnection(stream: Http2Stream): Duplex {
  const connection = new Duplex({
    read: () => void stream.resume(),
    write: (chunk: Buffer, _encoding, done) => void stream.write(chunk, () => done()),
    final: (done) => void stream.end(() => done()),
    destroy(error, done) {
      if (!stream.destroyed) {
        const linger = setTimeout(() => stream.destroy(), LINGER_MS).unref();
        stream.once('close', () => clearTimeout(linger));
        stream.end().resume();
      }
      done(error);
    },
  });
  stream.on('data', (chunk) => connection.destroyed || connection.push(chunk) || stream.pause());
  stream.on('end', () => connection.push(null));
  stream.on('error', () => connection.destroy());
  stream.on('close', () => {
    if (connection.readableEnded || !stream.readableEnded) connection.destroy();
    else connection.once('end', () => connection.destroy());
  });
  return stream.destroyed ? connection.destroy() : connection;
}

/** Joins two connections until both have ended, or either breaks. */
export function splice(a: Duplex, b: Duplex): void {
  if (a.destroyed || b.destroyed) return [a, b].forEach((end) => end.destroy());
  for (const [from, to] of [
    [a, b],
    [b, a],
  ] as const) {
    from.pipe(to);
    from.on('error', () => to.destroy());
    from.on('close', () => (from.readableEnded ? to.end(() => to.destroy()) : to.destroy()));
  }
}
