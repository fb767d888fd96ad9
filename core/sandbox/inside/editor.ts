// The editor runs inside the sandbox, so a symbolic link can lead nowhere that the agent's shell could not go.
import { closeSync, mkdirSync, openSync, readFileSync, readSync, type Stats, statSync, writeFileSync } from 'node:fs';
import { dirname, resolve } from 'node:path';
import { messageOf, ToolError } from '../../domain/errors.js';
import { plural } from '../../domain/text.js';
import type { EditCommand } from '../contract.js';
import type { EditOutcome } from './protocol.js';
import { type Edited, insertAfter, replaceOnce } from './text-edits.js';
import { binaryKind, imageKind, linesOf, numbered, viewFolder, viewText } from './views.js';

const LARGEST_FILE_MB = 20;
const SNIFFED_BYTES = 8192;
const CONTEXT_LINES = 3;
const SNIPPET_BYTES = 2048;

const CAUSES: Record<string, string> = {
  ENOENT: 'does not exist. View its folder to see what is there; relative paths start at /app.',
  EROFS: 'is in a read-only place. Write under /app, or /tmp for scratch files.',
  ENOTDIR: 'cannot exist, because a part of that path is a file and not a folder.',
  EEXIST: 'cannot exist, because a part of that path is a file and not a folder.',
};

/** Opening a named pipe or a device could block for ever. */
function requireRegular(path: string, stats: Stats): void {
  if (stats.isDirectory()) throw new ToolError(`${path} is a folder. Give the path of a file.`);
  if (!stats.isFile()) throw new ToolError(`${path} is a pipe, socket or device, which the editor cannot open.`);
}

function startOf(path: string, stats: Stats): Buffer {
  requireRegular(path, stats);
  const start = Buffer.alloc(SNIFFED_BYTES);
  const fd = openSync(path, 'r');
  try {
    return start.subarray(0, readSync(fd, start));
  } finally {
    closeSync(fd);
  }
}

function contentOf(path: string, { size }: Stats): Buffer {
  if (size > LARGEST_FILE_MB * 2 ** 20) {
    throw new ToolError(
      `${path} has ${size} bytes, and the editor opens files of up to ${LARGEST_FILE_MB} MB. Use head, grep or sed on it.`,
    );
  }
  return readFileSync(path);
}

function view(path: string, range: number[] | undefined): EditOutcome {
  const stats = statSync(path);
  if (stats.isDirectory()) return { text: viewFolder(path) };
  const start = startOf(path, stats);
  const size = plural(stats.size, 'byte');
  const image = imageKind(start);
  if (image)
    return { text: `${path} is a ${image} image of ${size}.`, imageBase64: contentOf(path, stats).toString('base64') };
  const binary = binaryKind(start);
  if (binary) return { text: `${path} is ${binary} of ${size}, which cannot be shown. Inspect it with a command.` };
  return { text: viewText(contentOf(path, stats), range) };
}

function create(path: string, text: string): EditOutcome {
  const before = statSync(path, { throwIfNoEntry: false });
  if (before) requireRegular(path, before);
  mkdirSync(dirname(path), { recursive: true });
  const content = Buffer.from(text);
  writeFileSync(path, content);
  return { text: `${before ? 'Replaced' : 'Created'} ${path} (${plural(linesOf(content).length, 'line')}).` };
}

function change(path: string, edit: (content: Buffer) => Edited): EditOutcome {
  const stats = statSync(path);
  const binary = binaryKind(startOf(path, stats));
  if (binary) throw new ToolError(`${path} is ${binary}, which the editor cannot change. Use a command.`);
  const { content, firstLine, lastLine } = edit(contentOf(path, stats));
  writeFileSync(path, content);
  const first = Math.max(1, firstLine - CONTEXT_LINES);
  return { text: `Edited ${path}:\n${numbered(linesOf(content), first, lastLine + CONTEXT_LINES, SNIPPET_BYTES)}` };
}

/** `app` is where `/app` really is, which differs only without isolation. */
export function edit(call: EditCommand, app: string): EditOutcome {
  const path = resolve(app, call.path.replace(/^\/app(?=\/|$)/, '.'));
  try {
    switch (call.command) {
      case 'view':
        return view(path, call.view_range);
      case 'create':
        return create(path, call.file_text);
      case 'str_replace':
        return change(path, (content) => replaceOnce(content, call.old_str, call.new_str ?? ''));
      case 'insert':
        return change(path, (content) => insertAfter(content, call.insert_line, call.insert_text));
    }
  } catch (error) {
    if (error instanceof ToolError) return { mistake: error.message };
    const { code = '', syscall } = error as NodeJS.ErrnoException;
    // Node reports a missing parent when it is really not allowed to make one.
    const cause = CAUSES[syscall === 'mkdir' && code === 'ENOENT' ? 'EROFS' : code];
    return { mistake: `${path} ${cause ?? `cannot be used: ${messageOf(error)}`}` };
  }
}
