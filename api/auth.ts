import { hash, timingSafeEqual } from 'node:crypto';
import type { FastifyInstance } from 'fastify';
import { UserError } from '../core/domain/errors.js';
import { Problem } from './problem.js';
import type { Caller } from './schemas.js';

declare module 'fastify' {
  interface FastifyRequest {
    /** Set on the routes behind `requireToken`. */
    caller: Caller;
  }
}

export interface Tokens {
  operator: string;
  teams: { team: string; token: string }[];
}

/** Digests are of one length, so a comparison does not even reveal a token's. */
const digest = (token: string): Buffer => hash('sha256', token, 'buffer');

export const sameSecret = (one: string, other: string): boolean => timingSafeEqual(digest(one), digest(other));

export const sees = (caller: Caller, { team }: { team: string }): boolean => caller.operator || caller.team === team;

/** Guards every route of `scope`, before any body is read. */
export function requireToken(scope: FastifyInstance, { operator, teams }: Tokens): void {
  const holders = [{ team: 'default', token: operator }, ...teams];
  if (new Set(holders.map(({ token }) => token)).size < holders.length) {
    throw new UserError("AUTOBUILD_TEAM_TOKENS: a token is used twice, or is the operator's; give each team its own.");
  }

  scope.decorateRequest('caller');
  scope.addHook('onRequest', async (request, reply) => {
    const given = /^Bearer +(\S+)$/i.exec(request.headers.authorization ?? '')?.[1] ?? '';
    const [holder] = holders.filter(({ token }) => sameSecret(token, given));
    if (!holder) {
      throw new Problem(
        401,
        'Authorization: the token is missing or wrong; send "Bearer TOKEN" with your team\'s token, AUTOBUILD_TOKEN, or the one in AUTOBUILD_HOME/token.',
      );
    }
    request.caller = { team: holder.team, operator: holder.token === operator };
    reply.header('cache-control', 'no-store');
  });
}
