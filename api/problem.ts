// Every error leaves the API as an RFC 9457 problem document.
import { STATUS_CODES } from 'node:http';
import type { FastifyError, FastifyReply, FastifyRequest } from 'fastify';
import { Outage, UserError } from '../core/domain/errors.js';
import { shorten } from '../core/domain/text.js';
import { KeyReused } from '../core/records/intake.js';
import type { ProblemDocument } from './schemas.js';

/** A refusal with a status of its own. The caller reads the message. */
export class Problem extends UserError {
  constructor(
    readonly status: number,
    detail: string,
    options?: ErrorOptions,
  ) {
    super(detail, options);
  }
}

/** `detail` is bounded, so the document lists them all as `errors`. */
export class ManyProblems extends UserError {
  constructor(readonly errors: string[]) {
    super(`Nothing was started; mend this first: ${errors.join(' ')}`);
  }
}

function explain(error: Error & Partial<FastifyError>, request: FastifyRequest): [status: number, detail: string] {
  if (error instanceof Problem) return [error.status, error.message];
  if (error instanceof KeyReused) return [422, error.message];
  if (error instanceof UserError) return [400, error.message];
  if (error instanceof Outage) return [503, 'The store cannot be used just now; try again shortly.'];
  if (error.statusCode === 413) {
    return [413, `body: must be at most ${request.routeOptions.bodyLimit.toLocaleString('en')} bytes; send less.`];
  }
  if (error.statusCode && error.statusCode < 500) return [error.statusCode, error.message];
  return [500, `The service failed; its log has the cause under request ${request.id}.`];
}

export function sendProblem(error: Error, request: FastifyRequest, reply: FastifyReply): void {
  const [status, detail] = explain(error, request);
  if (status >= 500) request.log.error({ err: error }, 'request failed');
  if (status === 401) reply.header('www-authenticate', 'Bearer');
  if (status === 503) reply.header('retry-after', 5);
  const title = STATUS_CODES[status] ?? 'Error';
  const problem: ProblemDocument = { type: 'about:blank', title, status, detail: shorten(detail, 2000) };
  if (error instanceof ManyProblems) problem.errors = error.errors;
  reply.code(status).type('application/problem+json').send(JSON.stringify(problem));
}
