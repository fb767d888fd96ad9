// Reads `calibration/`. Only what is under an app's `app/`, and its brief, ever reaches an evaluator.
import { readdir } from 'node:fs/promises';
import { basename, join, relative } from 'node:path';
import { applyPatch, parsePatch } from 'diff';
import { parse } from 'yaml';
import { z } from 'zod';
import type { CalibrationCase } from '../domain/calibration.js';
import { Criterion } from '../domain/contract.js';
import { NOTHING_KEPT, type Origin } from '../domain/round.js';
import { Spec } from '../domain/spec.js';
import { packagePath } from '../package-root.js';
import { addCommit } from '../sandbox/git/repository.js';
import type { Store } from '../store/store.js';
import { readUserText } from '../user-file.js';

const Brief = z.object({ request: z.string(), spec: Spec, criteria: z.array(Criterion) });

type Files = Record<string, string>;

export interface Specimen extends CalibrationCase {
  brief: z.infer<typeof Brief>;
  files: Files;
}

async function readFiles(folder: string): Promise<Files> {
  const entries = await readdir(folder, { recursive: true, withFileTypes: true });
  const paths = entries.filter((entry) => entry.isFile()).map(({ parentPath, name }) => join(parentPath, name));
  return Object.fromEntries(
    await Promise.all(paths.sort().map(async (path) => [relative(folder, path), await readUserText(path)])),
  ) as Files;
}

function plant(intact: Specimen, name: string, text: string): Specimen {
  const [, bug, breaks] = /^Bug: (.+)\nBreaks: (.+)\n/.exec(text) ?? [];
  if (!bug || !breaks) throw new Error(`The patch of ${name} must begin with the lines "Bug: …" and "Breaks: C1, C2".`);
  const files = { ...intact.files };
  for (const patch of parsePatch(text)) {
    const path = patch.oldFileName ?? '';
    const patched = applyPatch(files[path] ?? '', patch);
    if (patched === false) throw new Error(`The patch of ${name} no longer applies to ${path}.`);
    files[path] = patched;
  }
  const criteria = intact.criteria.map(({ id }) => ({ id, works: !breaks.split(/,\s*/).includes(id) }));
  return { ...intact, name, bug, criteria, files };
}

async function specimensOf(app: string): Promise<Specimen[]> {
  const at = (part: string): string => packagePath('calibration', app, part);
  const brief = Brief.parse(parse(await readUserText(at('brief.yaml'))));
  const criteria = brief.criteria.map(({ id }) => ({ id, works: true }));
  const intact = { name: `${app}/intact`, bug: null, criteria, brief, files: await readFiles(at('app')) };
  const patches = Object.entries(await readFiles(at('bugs')));
  return [intact, ...patches.map(([file, text]) => plant(intact, `${app}/${basename(file, '.patch')}`, text))];
}

/** Each app intact, and once with each of its bugs. */
export async function readCalibrationSet(): Promise<Specimen[]> {
  const entries = await readdir(packagePath('calibration'), { withFileTypes: true });
  const apps = entries.filter((entry) => entry.isDirectory()).map(({ name }) => name);
  return (await Promise.all(apps.sort().map(specimensOf))).flat();
}

/** The bug is in the first and only commit, so no history or diff points at it. */
export async function commitSpecimen(store: Store, { brief, files }: Specimen): Promise<Origin> {
  const { request: prompt, spec, criteria } = brief;
  const commit = await addCommit(store, { parent: null, files, message: 'Build the app' });
  return { prompt, spec, criteria, commit, run: { start: 'node server.mjs' }, kept: NOTHING_KEPT };
}
