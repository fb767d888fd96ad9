// The working tools that the generator and the evaluator have in common.
import { z } from 'zod';
import { defineTool, type Tool } from '../../core/agent/step.js';
import type { Playground } from '../../core/checks/contract.js';
import { durationText } from '../../core/domain/duration.js';

export const COMMAND_TIMEOUT_MS = 600_000;

export const bashTool = (playground: () => Promise<Playground>, where: string): Tool =>
  defineTool({
    name: 'bash',
    description: `Runs a command in a new shell at /app, ${where}. Nothing can be typed into it. It may take ${durationText(COMMAND_TIMEOUT_MS)}; processes put in the background live on. Output over 16 KB is cut in the middle and saved to a file.`,
    input: z.object({ command: z.string().min(1) }),
    run: async ({ command }, signal) =>
      (await playground()).sandbox.shell(command, { timeoutMs: COMMAND_TIMEOUT_MS, signal }),
  });

export const browserTool = (playground: () => Promise<Playground>, helpers: () => string = () => ''): Tool =>
  defineTool({
    name: 'browser',
    description:
      'Runs Playwright code against the running app, in a page that stays open between calls. Put a whole flow in one call. You get back what the code returns and logs, any errors, and how the page now reads.',
    input: z.object({
      code: z.string().min(1).describe('The body of an async function.'),
      screenshot: z
        .boolean()
        .optional()
        .describe('Also show each page that the code used, as it looks afterwards, the one used last first.'),
    }),
    run: async (input, signal) => (await playground()).explore({ ...input, helpers: helpers() }, signal),
  });
