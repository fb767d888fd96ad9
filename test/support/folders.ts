import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll } from 'vitest';

const made: string[] = [];
afterAll(() => made.forEach((folder) => rmSync(folder, { recursive: true, force: true, maxRetries: 3 })));

/** An empty folder that is removed when the test file ends. */
export function tempFolder() {
  const folder = mkdtempSync(join(tmpdir(), 'autobuild-test-'));
  made.push(folder);
  return folder;
}
