// Code inside the sandbox loads this file too, so it imports nothing.

/** Bad input or settings. The message is one sentence that names the cause and the cure; no stack is shown. */
export class UserError extends Error {
  override name = 'UserError';
}

/** Something that we depend on is down: store, disk, registry, browser. It is retried without limit and is nobody's failure. */
export class Outage extends Error {
  override name = 'Outage';
}

/** A mistake in a tool call. The message goes back to the model, so it says how to mend the call. */
export class ToolError extends Error {
  override name = 'ToolError';
}

export const messageOf = (error: unknown): string => (error instanceof Error ? error.message : String(error));

/** A schema's complaints as one line that names each field. */
export const describeIssues = ({ issues }: { issues: readonly { path: PropertyKey[]; message: string }[] }): string =>
  issues
    .slice(0, 8)
    .map(({ path, message }) => (path.length ? `${path.join('.')}: ${message}` : message))
    .join('; ');
