import { z } from 'zod';
import { defineTool, InvalidCall, type Tool } from '../../core/agent/step.js';
import type { Playground } from '../../core/checks/contract.js';
import { ToolError } from '../../core/domain/errors.js';
import { RunCommands } from '../../core/domain/work.js';
import type { EditCommand } from '../../core/sandbox/contract.js';
import { bashTool, browserTool } from '../shared/tools.js';

const NEEDED = {
  view: [],
  create: ['file_text'],
  str_replace: ['old_str'],
  insert: ['insert_line', 'insert_text'],
} as const;

const editorTool = (playground: () => Promise<Playground>): Tool =>
  defineTool({
    name: 'str_replace_based_edit_tool',
    description:
      'Views a file, image or folder; creates or overwrites a file, with its folders; replaces one exact, unique piece of text; or inserts lines.',
    // One flat object, since the API takes no union at the root of a schema.
    input: z.object({
      command: z.enum(['view', 'create', 'str_replace', 'insert']),
      path: z.string().min(1),
      view_range: z.array(z.int()).length(2).optional().describe('view: first and last line; -1 is the end.'),
      file_text: z.string().optional().describe('create'),
      old_str: z.string().optional().describe('str_replace'),
      new_str: z.string().optional().describe('str_replace'),
      insert_line: z.int().optional().describe('insert: the line after which to insert; 0 is the top.'),
      insert_text: z.string().optional().describe('insert'),
    }),
    async run(input) {
      const missing = NEEDED[input.command].filter((field) => input[field] === undefined);
      if (missing.length) throw new InvalidCall(`Nothing was done: ${input.command} needs ${missing.join(' and ')}.`);
      return (await playground()).sandbox.edit(input as EditCommand);
    },
  });

const runAppTool = (playground: () => Promise<Playground>): Tool =>
  defineTool({
    name: 'run_app',
    description:
      'Ends all your processes, then starts the app in /app just as grading will, and waits for its port. Leave out `install` to restart without it.',
    input: RunCommands.omit({ accounts: true }),
    async run(run, signal) {
      const { ok, log } = await (await playground()).runApp(run, signal);
      if (!ok) throw new ToolError(log);
      return { text: log };
    },
  });

export const generatorTools = (playground: () => Promise<Playground>): Tool[] => [
  bashTool(playground, 'your workspace'),
  editorTool(playground),
  runAppTool(playground),
  browserTool(playground),
];
