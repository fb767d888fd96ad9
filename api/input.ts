// How bodies, queries and headers are read and checked.
import type { FastifyInstance } from 'fastify';
import type { z } from 'zod';
import { describeIssues, UserError } from '../core/domain/errors.js';
import { unknownFields } from '../core/domain/unknown-fields.js';

export function readInput(app: FastifyInstance): void {
  // Every body is JSON whatever its declared type, so a bare `curl -d` works. No cookie exists that a form could ride on.
  const parseJson = app.getDefaultJsonParser('error', 'error');
  app.removeAllContentTypeParsers();
  app.addContentTypeParser('*', { parseAs: 'string' }, (request, body: string, done) => {
    if (!body.trim()) return done(null, undefined);
    void parseJson(request, body, (error, value) =>
      done(error && new UserError('body: is not valid JSON; send one object, such as {"prompt": "A timer"}.'), value),
    );
  });

  app.setValidatorCompiler<z.ZodType>(({ schema }) => (input) => {
    const parsed = schema.safeParse(input ?? {}, { error: unknownFields });
    return parsed.success ? { value: parsed.data } : { error: new UserError(`${describeIssues(parsed.error)}.`) };
  });
}
