import type { FastifyRequest } from 'fastify';
import type { FastifyPluginAsyncZod } from 'fastify-type-provider-zod';
import { z } from 'zod';
import type { Services } from '../services.js';

export type Routes = FastifyPluginAsyncZod<Services>;

/** Documents a response that is not JSON. */
export const media = (description: string, type: string) =>
  ({ description, content: { [type]: { schema: z.unknown() } } }) as const;

export const DONE = { 204: z.undefined().describe('Done.') };

export const accepts = ({ accept = '' }: FastifyRequest['headers'], type: string): boolean => accept.includes(type);
