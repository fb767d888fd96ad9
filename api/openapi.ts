import swagger from '@fastify/swagger';
import type { FastifyInstance } from 'fastify';
import { jsonSchemaTransform } from 'fastify-type-provider-zod';
import { ProblemDocument } from './schemas.js';

const PROBLEM = { description: 'A problem.', content: { 'application/problem+json': { schema: ProblemDocument } } };

/** Describes the routes that are added after it. */
export async function describeRoutes(app: FastifyInstance): Promise<void> {
  await app.register(swagger, {
    openapi: {
      openapi: '3.1.0',
      info: { title: 'autobuild', version: '1', description: 'One prompt in, a working app out, with proof.' },
      components: { securitySchemes: { token: { type: 'http', scheme: 'bearer' } } },
      security: [{ token: [] }],
    },
    transform: ({ schema, ...route }) =>
      jsonSchemaTransform({
        ...route,
        schema: { ...schema, response: { ...(schema.response as object), default: PROBLEM } },
      }),
  });
}
