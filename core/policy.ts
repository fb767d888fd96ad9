import { parse } from 'yaml';
import { z } from 'zod';
import { describeIssues, messageOf, UserError } from './domain/errors.js';
import { findModel, MODELS, ModelSpec, type ModelTable } from './domain/models.js';
import type { Policy } from './records/intake.js';
import { loadPresets } from './rubrics.js';
import type { Settings } from './settings.js';
import { readUserText } from './user-file.js';

const Overrides = z.record(z.string(), z.looseObject({ prices: z.looseObject({}).optional() }));

/** Values as people type them: a number in quotes, a word in capitals, a field left blank. */
function tidied(fields: Record<string, unknown> = {}): Record<string, unknown> {
  const tidy = (text: string): unknown => (/^\d+(\.\d+)?$/.test(text) ? Number(text) : text.toLowerCase());
  const given = Object.entries(fields).filter(([, value]) => value !== null && value !== '');
  return Object.fromEntries(
    given.map(([name, value]) => [name, typeof value === 'string' ? tidy(value.trim()) : value]),
  );
}

/** The built-in table, with the models and fields that the operator's file gives laid over it. */
export async function loadModels(path?: string): Promise<ModelTable> {
  if (!path) return MODELS;
  const text = await readUserText(path);
  try {
    const merged = Object.entries(Overrides.parse(parse(text) ?? {})).map(([name, given]) => {
      const id = name.trim().toLowerCase();
      const known = findModel(MODELS, id);
      return [id, { ...known, ...tidied(given), prices: { ...known?.prices, ...tidied(given.prices) } }];
    });
    return { ...MODELS, ...z.record(z.string(), ModelSpec).parse(Object.fromEntries(merged)) };
  } catch (error) {
    const problem = error instanceof z.ZodError ? describeIssues(error) : messageOf(error).replace(/:?\n.*/s, '');
    throw new UserError(`${path}: ${problem}; docs/configuration.md shows the form of a price file.`);
  }
}

export async function loadPolicy(settings: Settings): Promise<Policy> {
  const [models, presets] = await Promise.all([
    loadModels(settings.AUTOBUILD_PRICES),
    loadPresets(settings.AUTOBUILD_RUBRICS),
  ]);
  return { models, presets, allowedHosts: settings.AUTOBUILD_ALLOWED_HOSTS };
}
