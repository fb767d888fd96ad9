import { chmod, readFile, writeFile } from 'node:fs/promises';
import { createServer } from 'node:http';
import { extname, join } from 'node:path';
import type { Duplex } from 'node:stream';

/**
 * An app that does nothing can still say yes to everything (status 200, exit code 0) or no (404, exit code 1).
 * A check must tell the real app from both.
 */
export type Blank = 'agreeing' | 'refusing';

/** Only code that looks at a status or an exit code can tell the two apart. */
export const blanksFor = (code: string): Blank[] =>
  /status|\bok\b|toBeOK|code\b|\$\?|\b404\b|\bcurl\b/i.test(code) ? ['agreeing', 'refusing'] : ['agreeing'];

// The body has a height, or "the body is visible" would count as proof.
const EMPTY_PAGE =
  '<!doctype html><html><head><meta charset="utf-8"></head><body style="min-height:100vh"></body></html>';

/** Answers an empty page at every URL. */
export function blankServer(blank: Blank): (connection: Duplex) => void {
  const server = createServer((request, response) => {
    request.resume();
    response
      .writeHead(blank === 'agreeing' ? 200 : 404, { 'content-type': 'text/html; charset=utf-8' })
      .end(EMPTY_PAGE);
  });
  return (connection) => server.emit('connection', connection);
}

/** Languages that are compiled as they are run have no first statement to end at, so their launchers are replaced. */
export const withoutLaunchers = (command: string, blank: Blank): string =>
  `${['go', 'cargo', 'java'].map((name) => `${name}() { return ${exitCode(blank)}; };`).join(' ')}\n${command}`;

const exitCode = (blank: Blank): number => (blank === 'agreeing' ? 0 : 1);

function exitStatement(path: string, shebang: string, code: number): string | undefined {
  const language = `${extname(path)} ${shebang}`;
  if (/^\.[cm]?[jt]sx? |\b(node|tsx|bun|deno)\b/.test(language)) return `globalThis.process?.exit(${code});`;
  if (/^\.py |python/.test(language)) return `raise SystemExit(${code})`;
  if (language.startsWith('.php ')) return `<?php exit(${code}); ?>`;
  return shebang || /^\.(sh|bash|rb|pl) /.test(language) ? `exit ${code};` : undefined;
}

/** A program's text with a statement in front that ends it. Its words are all still there for `cat` and `grep` to find. */
export function silenced(path: string, text: string, blank: Blank): string {
  if (text.startsWith('\x7fELF')) return `#!/bin/sh\nexit ${exitCode(blank)}\n${text}`;
  const shebang = /^#!.*\r?\n/.exec(text)?.[0] ?? '';
  const statement = exitStatement(path, shebang, exitCode(blank));
  if (!statement) return text;
  // Python allows no statement before an import from __future__.
  const head =
    /^[^]*^from __future__ .*\r?\n/m.exec(text)?.[0] ?? (text.startsWith('\xEF\xBB\xBF') ? text.slice(0, 3) : shebang);
  return `${head}${statement}\n${text.slice(head.length)}`;
}

/** Makes a command-line app do nothing, however it is started. Nothing may be running in the folder. */
export async function silence(folder: string, sources: string[], blank: Blank): Promise<void> {
  for (const path of sources) {
    const file = join(folder, path);
    const text = await readFile(file, 'latin1');
    const silent = silenced(path, text, blank);
    if (silent === text) continue;
    await writeFile(file, silent, 'latin1').catch(() =>
      chmod(file, 0o755).then(() => writeFile(file, silent, 'latin1')),
    );
  }
}
