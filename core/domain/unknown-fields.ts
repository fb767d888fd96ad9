import { z } from 'zod';

/** For a schema's `error` option: names the fields that it does take. */
export const unknownFields: z.core.$ZodErrorMap = (issue) => {
  if (issue.code !== 'unrecognized_keys' || !(issue.inst instanceof z.ZodObject)) return undefined;
  const known = Object.keys(issue.inst.shape).join(', ');
  return `${issue.keys.slice(0, 5).join(', ')}: no such field; the fields are ${known}`;
};
