import { LineCounter, parseDocument } from 'yaml';
import { z } from 'zod';
import { messageOf, UserError } from './domain/errors.js';
import { Preset, Rubric } from './domain/rubric.js';
import { oneLine } from './domain/text.js';
import { readUserText } from './user-file.js';

const FRONT_MATTER = /^(\s*---+\n)((?:.*\n)*?)---+(?:\n|$)/;
const EXAMPLES_HEADING = /^ {0,3}##[ \t]*examples:?$/im;

/** `Design Quality`, `design_quality` and `design-quality` are one id. */
export const toId = (name: string): string =>
  name
    .trim()
    .toLowerCase()
    .replace(/[\s_]+/g, '-');

/** Every YAML value is read as text, so a number means the same with quotes and without. */
const numeric = (range: z.ZodNumber, wanted: string) =>
  z
    .string(`must be ${wanted}`)
    .trim()
    .refine((text) => text !== '' && range.safeParse(Number(text)).success, {
      error: ({ input }) => `must be ${wanted}, not "${oneLine(String(input), 40)}"`,
    })
    .transform(Number);

const fields = <Shape extends z.ZodRawShape>(shape: Shape) => {
  const known = Object.keys(shape).join(', ');
  return z.strictObject(shape, {
    error: (issue) =>
      issue.code === 'unrecognized_keys'
        ? `has the unknown field "${issue.keys[0]}"; its fields are ${known}`
        : `must be "field: value" lines for ${known}`,
  });
};

const weight = numeric(Rubric.shape.weight, 'a number above 0, such as 1.5');
const score = numeric(Preset.shape.target, 'a number from 0 to 10, such as 6.5');
const FrontMatter = fields({
  name: z.string('must be a title').trim().min(1, 'must be a title'),
  weight,
  threshold: score,
});
const Overrides = fields({ weight: weight.optional(), threshold: score.optional() });
const PresetFile = fields({
  target: score,
  rubrics: z
    .record(
      z.string(),
      z.preprocess((value) => value || {}, Overrides),
      'must be indented lines such as "craft:" or "craft: { weight: 2 }"',
    )
    .refine((rubrics) => Object.keys(rubrics).length > 0, 'must name at least one rubric'),
});
export type PresetFile = z.infer<typeof PresetFile>;

function withPlainKeys(value: unknown): unknown {
  if (!(value instanceof Map)) return value;
  const entries = new Map<string, unknown>();
  for (const [key, inner] of value) {
    const id = toId(String(key));
    if (entries.has(id)) throw new Error(`"${id}" is given twice`);
    entries.set(id, withPlainKeys(inner));
  }
  return Object.fromEntries(entries);
}

function readYaml(text: string): unknown {
  const lineCounter = new LineCounter();
  // YAML forbids the tabs that many editors indent with, and the no-break spaces of text copied from a web page.
  const source = text.replaceAll('\u00A0', ' ').replace(/^\t+/gm, (tabs) => '    '.repeat(tabs.length));
  const document = parseDocument(source, { schema: 'failsafe', uniqueKeys: false, prettyErrors: false, lineCounter });
  const [error] = document.errors;
  if (error) throw new Error(`line ${lineCounter.linePos(error.pos[0]).line} is not valid YAML (${error.message})`);
  return withPlainKeys(document.toJS({ mapAsMap: true }));
}

function parseFields<T>(path: string, text: string, schema: z.ZodType<T>): T {
  let value: unknown;
  try {
    value = readYaml(text);
  } catch (error) {
    throw new UserError(`${path}: ${messageOf(error)}; write each field once, as "field: value".`);
  }
  const result = schema.safeParse(value, { reportInput: true });
  if (result.success) return result.data;
  // A misspelt field is also a missing one, and the misspelling is the better clue.
  const { issues } = result.error;
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0]!;
  const field = issue.path.length > 0 ? `: ${issue.path.join('.')}` : '';
  throw new UserError(`${path}${field} ${issue.input === undefined ? 'is missing and ' : ''}${issue.message}.`);
}

export async function readRubric(id: string, path: string): Promise<Rubric> {
  const source = (await readUserText(path))
    .split('\n')
    .map((line) => line.trimEnd())
    .join('\n');
  const [whole, opening = '', yaml = ''] = FRONT_MATTER.exec(source) ?? [];
  if (!whole) throw new UserError(`${path} must start with name, weight and threshold between two "---" lines.`);
  // The opening's line ends are kept so that an error's line number is the file's.
  const settings = parseFields(path, opening.replace(/[^\n]/g, '') + yaml, FrontMatter);
  const [text = '', ...examples] = source.slice(whole.length).split(EXAMPLES_HEADING);
  if (!text.trim()) throw new UserError(`${path} has no text; say what is judged below the second "---" line.`);
  return { id, ...settings, text: text.trim(), examples: examples.join('').trim() };
}

export const readPreset = async (path: string): Promise<PresetFile> =>
  parseFields(path, await readUserText(path), PresetFile);
