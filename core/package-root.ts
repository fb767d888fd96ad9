import { join } from 'node:path';
import { fileURLToPath } from 'node:url';

// This file runs from core/ under the test runner and from dist/core/ everywhere else.
const root = fileURLToPath(new URL(import.meta.url.endsWith('.ts') ? '..' : '../..', import.meta.url));

/** A file that ships with autobuild, such as `rubrics/craft.md` or `dist/workflow-bundle.js`. */
export const packagePath = (...parts: string[]): string => join(root, ...parts);
