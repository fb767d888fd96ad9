import { plural } from '../../domain/text.js';
import { readablePath } from './git.js';
import type { ListedFile } from './listing.js';
import { foldersOf } from './paths.js';

export interface Limits {
  fileBytes: number;
  totalBytes: number;
  files: number;
}

const MB = 2 ** 20;

/** A stored object passes through the worker's memory whole. */
export const LIMITS: Limits = { fileBytes: 50 * MB, totalBytes: 200 * MB, files: 20_000 };

/** Files deep in crowded folders come last: they are data or build output far more often than source. */
function byCrowding(files: ListedFile[]): ListedFile[] {
  const population = new Map<string, number>();
  for (const folder of files.flatMap(({ path }) => foldersOf(path))) {
    population.set(folder, (population.get(folder) ?? 0) + 1);
  }
  const crowding = (path: string): number =>
    foldersOf(path).reduce((sum, folder) => sum + (population.get(folder) ?? 0), 0);
  return files
    .map((file) => ({ file, crowding: crowding(file.path) }))
    .sort((a, b) => a.crowding - b.crowding || a.file.changedAtMs - b.file.changedAtMs)
    .map(({ file }) => file);
}

export function withinLimits(files: ListedFile[], limits: Limits): { kept: ListedFile[]; leftOut: ListedFile[] } {
  let kept = files.filter((file) => file.bytes <= limits.fileBytes);
  if (kept.length > limits.files) kept = byCrowding(kept).slice(0, limits.files);
  if (kept.reduce((sum, file) => sum + file.bytes, 0) > limits.totalBytes) {
    let total = 0;
    kept = kept.sort((a, b) => a.bytes - b.bytes).filter((file) => (total += file.bytes) <= limits.totalBytes);
  }
  if (kept.length === files.length) return { kept, leftOut: [] };
  const isKept = new Set(kept);
  return { kept, leftOut: files.filter((file) => !isKept.has(file)) };
}

const NAMED = 5;
const size = (bytes: number): string => (bytes < MB ? `${Math.ceil(bytes / 1024)} KB` : `${Math.round(bytes / MB)} MB`);

export function explainLeftOut(files: ListedFile[], limits: Limits): string {
  const largest = files.toSorted((a, b) => b.bytes - a.bytes).slice(0, NAMED);
  const names = largest.map(({ path, bytes }) => `${JSON.stringify(readablePath(path))} (${size(bytes)})`);
  if (files.length > NAMED) names.push(`and ${plural(files.length - NAMED, 'more file')}`);
  return (
    `Not saved with your work: ${names.join(', ')}. Apart from dependencies, the saved workspace holds at most ` +
    `${size(limits.fileBytes)} a file, ${size(limits.totalBytes)} in all and ${limits.files} files. What is left out ` +
    'is still in /app for now, but will be missing from the graded app and after an interruption. Delete it, make it ' +
    'smaller, or have the install command generate it.'
  );
}
