import { readdir } from 'node:fs/promises';
import { join, parse } from 'node:path';
import { messageOf, UserError } from './domain/errors.js';
import type { Preset, Rubric } from './domain/rubric.js';
import { packagePath } from './package-root.js';
import { readPreset, readRubric, toId } from './rubric-files.js';

/** An id is a property name in the evaluator's tool schema, where the API allows little else. */
const VALID_ID = /^[a-z0-9][a-z0-9-]{0,63}$/;
const RUBRIC_FILE = /^(?!readme\.).*\.(md|markdown)$/i;
const PRESET_FILE = /\.ya?ml$/i;

/** Paths by id. */
type Files = Map<string, string>;

async function visibleNames(folder: string): Promise<string[]> {
  try {
    return (await readdir(folder)).filter((name) => !name.startsWith('.')).sort();
  } catch (error) {
    throw new UserError(`Cannot read rubrics from ${folder} (${messageOf(error)}); name a folder that exists.`);
  }
}

function byId(folder: string, names: string[], pattern: RegExp): Files {
  const files: Files = new Map();
  for (const name of names.filter((candidate) => pattern.test(candidate))) {
    const [id, path] = [toId(parse(name).name), join(folder, name)];
    if (!VALID_ID.test(id)) throw new UserError(`${path} needs a name of up to 64 letters a-z, digits and hyphens.`);
    if (files.has(id)) throw new UserError(`${files.get(id)} and ${path} both define "${id}"; remove one.`);
    files.set(id, path);
  }
  return files;
}

async function findFiles(folder: string): Promise<{ rubrics: Files; presets: Files }> {
  const names = await visibleNames(folder);
  const stray = names.find((name) => PRESET_FILE.test(name));
  if (stray) throw new UserError(`${join(folder, stray)} is not read there; move it to ${join(folder, 'presets')}.`);

  const rubrics = byId(folder, names, RUBRIC_FILE);
  const presetsName = names.find((name) => toId(name) === 'presets');
  const presetsFolder = join(folder, presetsName ?? '');
  const presets = byId(presetsFolder, presetsName ? await visibleNames(presetsFolder) : [], PRESET_FILE);
  if (rubrics.size + presets.size === 0) {
    throw new UserError(`${folder} holds no rubrics; add NAME.md or presets/NAME.yaml to it.`);
  }
  return { rubrics, presets };
}

async function loadPreset(id: string, path: string, known: Map<string, Rubric>): Promise<Preset> {
  const file = await readPreset(path);
  const rubrics = Object.entries(file.rubrics).map(([rubricId, overrides]) => {
    const rubric = known.get(rubricId);
    if (rubric) return { ...rubric, ...overrides };
    const choices = [...known.keys()].join(', ');
    throw new UserError(`${path}: rubrics.${rubricId} is not a rubric; add ${rubricId}.md or use one of ${choices}.`);
  });
  return { id, target: file.target, rubrics };
}

/** The built-in presets by id. A file in `customFolder` adds to them, or replaces the built-in file of the same name. */
export async function loadPresets(customFolder?: string): Promise<Record<string, Preset>> {
  const layers = await Promise.all([packagePath('rubrics'), ...(customFolder ? [customFolder] : [])].map(findFiles));

  const rubrics = new Map<string, Rubric>();
  for (const [id, path] of new Map(layers.flatMap((layer) => [...layer.rubrics]))) {
    rubrics.set(id, await readRubric(id, path));
  }
  const presets: Preset[] = [];
  for (const [id, path] of new Map(layers.flatMap((layer) => [...layer.presets]))) {
    presets.push(await loadPreset(id, path, rubrics));
  }

  const used = new Set(presets.flatMap((preset) => preset.rubrics.map(({ id }) => id)));
  for (const [id, path] of layers[1]?.rubrics ?? []) {
    if (used.has(id)) continue;
    throw new UserError(
      `${path} is in no preset, so it would never be scored; add "${id}:" under rubrics in a file such as presets/fullstack.yaml.`,
    );
  }
  return Object.fromEntries(presets.map((preset) => [preset.id, preset]));
}
