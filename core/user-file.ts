import { readFile } from 'node:fs/promises';
import { messageOf, UserError } from './domain/errors.js';

const PROBLEMS: Record<string, string> = {
  ENOENT: 'does not exist; check the path',
  EISDIR: 'is a folder; name a file instead',
  EACCES: 'may not be read by this user; change its permissions',
  ERR_ENCODING_INVALID_ENCODED_DATA: 'is not UTF-8 text; save it again with the encoding UTF-8',
};

/** A text file that a person wrote, without its byte order mark and with `\n` for every line end. */
export async function readUserText(path: string): Promise<string> {
  let text: string;
  try {
    text = new TextDecoder('utf-8', { fatal: true }).decode(await readFile(path));
  } catch (error) {
    const problem = PROBLEMS[(error as NodeJS.ErrnoException).code ?? ''] ?? `cannot be read: ${messageOf(error)}`;
    throw new UserError(`${path} ${problem}.`, { cause: error });
  }
  // UTF-16 without a byte order mark is valid UTF-8, with a NUL beside every letter.
  if (text.includes('\0')) throw new UserError(`${path} ${PROBLEMS.ERR_ENCODING_INVALID_ENCODED_DATA}.`);
  return text.replace(/\r\n?/g, '\n');
}
