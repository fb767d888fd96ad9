// What stands behind the simulator: a function from a request to a turn.
import type { HttpError } from './api/error.js';
import type { Conversation } from './conversation.js';

export interface ToolCall {
  name: string;
  input: Record<string, unknown>;
}

/** How a stream goes wrong part of the way. `silence` sends pings until the client hangs up. */
export type Breakage = 'error-event' | 'dropped-socket' | 'early-eof' | 'invalid-json' | 'silence';

export interface Turn {
  /** Sent whenever the request has thinking on; its text is shown only where the request asks for that. */
  thinking?: string;
  redactedThinking?: boolean;
  /** In answer to a compaction request, the summary. */
  text?: string;
  calls?: ToolCall[];
  /** In place of the natural one. `max_tokens` also cuts the reply short. */
  stopReason?: string;
  /** In place of a reply. */
  error?: HttpError;
  breakage?: Breakage;
}

export interface ModelRequest extends Conversation {
  /** Aborts when the client hangs up. */
  signal: AbortSignal;
}

/** May throw a `Refusal`. */
export type Model = (request: ModelRequest) => Turn | Promise<Turn>;
