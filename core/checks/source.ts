import { open, readdir, readFile } from 'node:fs/promises';
import { dirname, extname, join } from 'node:path';
import { isInstalled, statIfPresent } from './kit/copy.js';

const SOURCE_NAME =
  /\.([cm]?[jt]sx?|vue|svelte|astro|html?|s?css|less|ejs|hbs|njk|pug|liquid|jinja2?|py|rb|php|pl|sh|bash|go|rs|c|cc|cpp|h|java|wasm)$|(^|\/)(package\.json|Makefile)$/;

/** Whether the name is that of code, markup or styles, written or built. Everything else may be the app's data. */
export const isSourceName = (path: string): boolean => SOURCE_NAME.test(path);

async function isProgram(file: string): Promise<boolean> {
  const handle = await open(file);
  const { buffer } = await handle.read(Buffer.alloc(4), 0, 4).finally(() => handle.close());
  return buffer.toString('latin1', 0, 2) === '#!' || buffer.toString('latin1') === '\x7fELF';
}

/** The app's own source files and programs. Links are not followed, and nothing may be running in the folder. */
export async function sourceFiles(root: string, folder = ''): Promise<string[]> {
  const found: string[] = [];
  for (const entry of await readdir(join(root, folder), { withFileTypes: true })) {
    const path = join(folder, entry.name);
    if (isInstalled(path) || entry.name === '.git') continue;
    if (entry.isDirectory()) found.push(...(await sourceFiles(root, path)));
    else if (
      entry.isFile() &&
      (isSourceName(path) || (!extname(path) && (await isProgram(join(root, path)).catch(() => false))))
    ) {
      found.push(path);
    }
  }
  return found;
}

/**
 * The sources that no check may change. Hidden folders are left out, since a running framework rewrites its cache there,
 * and so are a command-line app's pages and styles, which are its output.
 */
export const guardedSources = (sources: string[], hasServer: boolean): string[] =>
  sources.filter((path) => !/(^|\/)\.[^/]+\//.test(path) && (hasServer || !/\.(html?|css)$/.test(path)));

interface Comparison {
  original: string;
  copy: string;
  sources: string[];
  sinceMs: number;
}

/** File times come from a coarser clock than `Date.now`. */
const CLOCK_SLACK_MS = 20;

/** The sources that were removed or written since that time and now differ. A rebuild alters nothing. */
export async function alteredSources({ original, copy, sources, sinceMs }: Comparison): Promise<string[]> {
  /** A file that is gone was last touched when the nearest folder above it was. */
  const touchedAtMs = async (path: string): Promise<number> =>
    (await statIfPresent(join(copy, path)))?.ctimeMs ?? (path === '.' ? Infinity : touchedAtMs(dirname(path)));

  async function differs(path: string): Promise<boolean> {
    if ((await touchedAtMs(path)) < sinceMs - CLOCK_SLACK_MS) return false;
    const now = await statIfPresent(join(copy, path));
    if (!now?.isFile()) return true;
    const wanted = await readFile(join(original, path));
    return now.size !== wanted.length || !wanted.equals(await readFile(join(copy, path)).catch(() => Buffer.alloc(0)));
  }
  const altered = await Promise.all(sources.map(differs));
  return sources.filter((_path, index) => altered[index]);
}
