/** Folders that an install command brings back. */
export const DEPENDENCY_FOLDERS = ['node_modules', '.venv', 'site-packages'];

export const CACHE_FOLDERS = [
  '__pycache__',
  '.cache',
  '.mypy_cache',
  '.next',
  '.npm',
  '.parcel-cache',
  '.pnpm-store',
  '.pytest_cache',
  '.ruff_cache',
  '.tox',
  '.turbo',
];

/** A folder that holds one of these files is a Python environment or a cache, whatever its name. */
export const MARKER_FILE = /\/(pyvenv\.cfg|CACHEDIR\.TAG)$/;

const SECRET = /(^|\/)\.env(\.[^/]*)?(\/|$)/i;
const SAMPLE = /(^|\/)\.env(\.[^/]*)?\.(example|sample|template)$/i;

/** `.env` and `.env.*` at any depth, except samples such as `.env.example`. */
export const isSecret = (path: string): boolean => SECRET.test(path.replace(SAMPLE, ''));

/** `a/b/c` lies in `a` and `a/b`. */
export function foldersOf(path: string): string[] {
  const folders = [];
  for (let end = path.indexOf('/'); end !== -1; end = path.indexOf('/', end + 1)) folders.push(path.slice(0, end));
  return folders;
}
