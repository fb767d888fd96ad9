// Signatures carry all that is needed to verify them, so they hold across a restart of the simulator.
import { hash } from 'node:crypto';

export interface ThinkingSeal {
  model: string;
  /** Digest of the tools, the system prompt and all earlier content but thinking. */
  prefix: string;
  /** Digest of the signature of the thinking block before this one. */
  previous: string;
  /** Digest of the visible text. */
  text: string;
  /** What the block costs when sent back, whether or not its text was shown. */
  tokens: number;
}

export const digest = (...parts: string[]): string => hash('sha1', parts.join('\0'), 'base64url');

export function sign(payload: unknown): string {
  const encoded = Buffer.from(JSON.stringify(payload)).toString('base64url');
  return digest('seal', encoded) + encoded;
}

const DIGEST_LENGTH = digest().length;

/** What was signed, or undefined for a forgery. */
export function unseal<Payload>(signature: string): Payload | undefined {
  const encoded = signature.slice(DIGEST_LENGTH);
  if (!signature.startsWith(digest('seal', encoded))) return undefined;
  return JSON.parse(Buffer.from(encoded, 'base64url').toString()) as Payload;
}
