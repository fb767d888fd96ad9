import { isIPv6 } from 'node:net';
import { messageOf, UserError } from '../core/domain/errors.js';

/** A failure to listen, as a sentence that names the variable to change. */
export function listenError(error: unknown, host: string, port: number, portVariable: string): UserError {
  return (error as NodeJS.ErrnoException).code === 'EADDRINUSE'
    ? new UserError(`Port ${port} is in use; stop what listens there, or set ${portVariable} to another.`)
    : new UserError(
        `Cannot listen on ${host}:${port} (${messageOf(error)}); check AUTOBUILD_HOST and ${portVariable}.`,
      );
}

/** How this machine reaches a server that listens on `host`. */
export function localUrl(host: string, port: number): string {
  const reachable = { '0.0.0.0': '127.0.0.1', '::': '::1' }[host] ?? host;
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`;
}
