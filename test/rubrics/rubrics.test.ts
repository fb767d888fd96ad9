import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { Preset } from '../../core/domain/rubric.js';
import { loadPresets } from '../../core/rubrics.js';
import { readUserText } from '../../core/user-file.js';
import { tempFolder } from '../support/folders.js';

function folderOf(files) {
  const folder = tempFolder();
  for (const [name, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), content);
  }
  return folder;
}

const VOICE =
  '---\nname: Brand voice\nweight: 1.5\nthreshold: 6\n---\n\nCalm, naïve copy.\n\n## Examples\n\n- **3.** Shouts.\n';
const FRONTEND = 'target: 7\nrubrics:\n  brand-voice: { weight: 4 }\n  craft:\n';
const CLEAN = { 'brand-voice.md': VOICE, 'presets/frontend.yaml': FRONTEND };
const ids = (preset) => preset.rubrics.map(({ id }) => id);

describe('the built-in presets', async () => {
  const presets = await loadPresets();

  it('cover every kind of app, and score looks only where there are pages', () => {
    expect(Object.keys(presets)).toEqual(['backend', 'cli', 'design', 'frontend', 'fullstack']);
    for (const preset of Object.values(presets)) expect(Preset.parse(preset)).toEqual(preset);
    for (const kind of ['frontend', 'fullstack']) expect(ids(presets[kind])).toHaveLength(7);
    for (const kind of ['backend', 'cli']) {
      expect(ids(presets[kind])).toEqual(['product-depth', 'functionality', 'code-quality', 'usability']);
    }
  });

  it('let design quality and originality each outweigh the rest in design mode', () => {
    const isTaste = ({ id }) => ['design-quality', 'originality'].includes(id);
    const { rubrics } = presets.design;
    const rest = rubrics.filter((rubric) => !isTaste(rubric)).reduce((sum, { weight }) => sum + weight, 0);
    expect(rubrics.filter(isTaste).map(({ weight }) => weight > rest)).toEqual([true, true]);
  });

  it.each(presets.fullstack.rubrics)('show examples of $id on both sides of its threshold', (rubric) => {
    const scores = [...rubric.examples.matchAll(/^- \*\*(\d+)\.\*\*/gm)].map(([, score]) => Number(score));
    expect(scores).toHaveLength(4);
    expect(Math.min(...scores)).toBeLessThan(rubric.threshold);
    expect(Math.max(...scores)).toBeGreaterThan(rubric.threshold);
  });
});

describe('a custom folder', async () => {
  const builtIn = await loadPresets();

  it('adds a rubric and replaces a preset', async () => {
    const { frontend, backend } = await loadPresets(folderOf(CLEAN));
    const voice = { name: 'Brand voice', threshold: 6, text: 'Calm, naïve copy.', examples: '- **3.** Shouts.' };
    const craft = builtIn.fullstack.rubrics.find(({ id }) => id === 'craft');
    expect(frontend).toEqual({
      id: 'frontend',
      target: 7,
      rubrics: [{ id: 'brand-voice', weight: 4, ...voice }, craft],
    });
    expect(backend).toEqual(builtIn.backend);
  });

  it('replaces a rubric in every preset, and ignores what is not a rubric', async () => {
    const folder = folderOf({ 'usability.md': VOICE, 'README.md': 'Ours.', '._usability.md': '\0', 'Thumbs.db': '' });
    const { backend, cli } = await loadPresets(folder);
    expect(backend.rubrics.at(-1)).toMatchObject({ id: 'usability', name: 'Brand voice', weight: 1.5 });
    expect(cli.rubrics.at(-1)).toMatchObject({ name: 'Brand voice', weight: 3 });
  });

  it('reads the same however its files were saved or typed', async () => {
    const habits = [
      (text) => text.replace(/(weight|threshold|target): ([\d.]+)/g, '$1: "$2"'),
      (text) => text.replace(/\b(name|weight|threshold|target|rubrics|craft):/g, (key) => key.toUpperCase()),
      (text) => text.replace('brand-voice', 'Brand Voice').replace('## Examples', '## EXAMPLES:'),
      (text) => text.replace(/^ {2}/gm, '\t'),
      (text) => text.replaceAll(': ', ':\u00A0'),
      (text) => text.trimEnd(),
      (text) => `\n \n${text}\n\n`,
      (text) => text.replaceAll('\n', '  \n'),
      (text) => text.replaceAll('\n', '\r\n'),
      (text) => `\uFEFF${text}`,
    ];
    const clean = await loadPresets(folderOf(CLEAN));
    const readsTheSame = fc.asyncProperty(
      fc.subarray(habits),
      fc.constantFrom('brand-voice.md', 'Brand Voice.MD', 'BRAND_VOICE.markdown'),
      fc.constantFrom('presets/frontend.yaml', 'Presets/Frontend.YML'),
      async (chosen, rubricName, presetName) => {
        const saved = (text) => chosen.reduce((result, habit) => habit(result), text);
        const folder = folderOf({ [rubricName]: saved(VOICE), [presetName]: saved(FRONTEND) });
        expect(await loadPresets(folder)).toEqual(clean);
      },
    );
    await fc.assert(readsTheSame, { seed: 1, numRuns: 40 });
  });

  const rubric = (from, to) => ({ 'brand-voice.md': VOICE.replace(from, to) });
  const preset = (from, to) => ({ 'presets/frontend.yaml': FRONTEND.replace(from, to) });

  it.each([
    [rubric('1.5', '1,5'), 'brand-voice.md: weight must be a number above 0, such as 1.5, not "1,5".'],
    [rubric('1.5', '0'), 'brand-voice.md: weight must be a number above 0'],
    [rubric(': 6', ': 60'), 'brand-voice.md: threshold must be a number from 0 to 10'],
    [rubric(': 6', ':'), 'brand-voice.md: threshold must be a number from 0 to 10'],
    [rubric('threshold: 6\n', ''), 'brand-voice.md: threshold is missing'],
    [rubric('weight', 'wieght'), 'brand-voice.md has the unknown field "wieght"; its fields are name, weight'],
    [rubric('weight', 'Threshold'), 'brand-voice.md: "threshold" is given twice'],
    [rubric('Brand voice', 'Brand: voice'), 'brand-voice.md: line 2 is not valid YAML'],
    [rubric('---\n', ''), 'brand-voice.md must start with name, weight and threshold'],
    [rubric('Calm, naïve copy.', ''), 'brand-voice.md has no text'],
    [preset('craft', 'crafts'), 'frontend.yaml: rubrics.crafts is not a rubric; add crafts.md or use one of'],
    [preset('4', 'heavy'), 'frontend.yaml: rubrics.brand-voice.weight must be a number above 0'],
    [preset('craft:', 'craft: 2'), 'frontend.yaml: rubrics.craft must be "field: value" lines for weight, threshold'],
    [preset(/rubrics:.*/s, 'rubrics: {}'), 'frontend.yaml: rubrics must name at least one rubric'],
    [preset(/.*/s, ''), 'frontend.yaml must be "field: value" lines for target, rubrics'],
    [preset(/ {2}brand.*\n/, ''), 'brand-voice.md is in no preset'],
    [{ 'Brand_Voice.md': VOICE }, 'both define "brand-voice"'],
    [{ 'ton & voix.md': VOICE }, 'ton & voix.md needs a name of'],
    [{ 'cli.yaml': FRONTEND }, 'cli.yaml is not read there; move it to'],
  ])('names the file and field of mistake %#', async (files, message) => {
    await expect(loadPresets(folderOf({ ...CLEAN, ...files }))).rejects.toMatchObject({
      name: 'UserError',
      message: expect.stringContaining(message),
    });
  });

  it('is refused when it is missing or empty', async () => {
    await expect(loadPresets(join(tempFolder(), 'typo'))).rejects.toThrow('name a folder that exists');
    await expect(loadPresets(tempFolder())).rejects.toThrow('holds no rubrics');
  });
});

describe("a user's text file", () => {
  const read = (content) => readUserText(join(folderOf({ 'prompt.txt': content }), 'prompt.txt'));

  it('loses its byte order mark and has one kind of line end', async () => {
    expect(await read('\uFEFFcafé\r\ntwo\rthree\n')).toBe('café\ntwo\nthree\n');
  });

  it.each([
    ['Latin-1', Buffer.from('café', 'latin1')],
    ['UTF-16', Buffer.from('\uFEFFtext', 'utf16le')],
    ['UTF-16 without a mark', Buffer.from('text', 'utf16le')],
  ])('is refused in %s', async (_, bytes) => {
    await expect(read(bytes)).rejects.toThrow('prompt.txt is not UTF-8 text; save it again');
  });

  it('is refused when it is missing or a folder', async () => {
    await expect(readUserText(join(tempFolder(), 'typo.txt'))).rejects.toThrow('typo.txt does not exist');
    await expect(readUserText(tempFolder())).rejects.toThrow('is a folder');
  });
});
