import { readdir, readFile } from 'node:fs/promises';
import { oneLine } from '../domain/text.js';
import { packagePath } from '../package-root.js';
import { portOf } from './app.js';
import type { Suite } from './contract.js';
import { compiles, declaredNames, wordsOf } from './kit/code.js';

/** Run in the shipped project's folder. */
export const PROOFS_COMMAND = 'npm --prefix proofs test';

const FIXTURES = ['page', 'request', 'newUser', 'sh', 'app'];
const LIBRARIES = ['@playwright/test', 'postal-mime', 'smtp-server'];
/** Allowed in a function's body, but not, or with another meaning, in a module. */
const UNSAFE_IN_MODULE = /<!--|^\s*-->|sourceMappingURL/m;

const json = (value: unknown): string => `${JSON.stringify(value, null, 2)}\n`;

/** Code with a string that spans lines would be changed by indenting it. */
function indented(code: string): string {
  const lines = code.trim().split(/\r?\n/);
  const spansLines = lines.some((line) => line.endsWith('\\') || line.split('`').length % 2 === 0 || /\\`/.test(line));
  return spansLines ? code.trim() : lines.map((line) => line && `  ${line}`).join('\n');
}

function testFile({ criterion, title, code }: Suite['proofs'][number], helperNames: string[]): string {
  const own = declaredNames(code);
  const words = wordsOf(code).filter((word) => !own.includes(word));
  const helpers = helperNames.filter((name) => words.includes(name));
  const fixtures = FIXTURES.filter((name) => words.includes(name) && !helpers.includes(name));
  const imports = ['expect', 'require'].filter((name) => words.includes(name));
  // Code that cannot stand in a module is passed as a string, so that at worst its own test fails.
  const inline = compiles(code) && !UNSAFE_IN_MODULE.test(code);
  const scope = [...new Set([...fixtures, ...imports, ...helpers])].join(', ');
  const body = inline ? indented(code) : `  await runCode(${JSON.stringify(code)}, { ${scope} });`;
  const parameters = [...fixtures, ...(helpers.length > 0 ? [`helpers: { ${helpers.join(', ')} }`] : [])];
  return [
    `import { ${[...imports, ...(inline ? [] : ['runCode']), 'test'].join(', ')} } from '../support/suite/test.js';`,
    '',
    `test(${JSON.stringify(oneLine(`${criterion}: ${title}`, 200))}, async (${parameters.length > 0 ? `{ ${parameters.join(', ')} }` : ''}) => {`,
    body,
    '});\n',
  ].join('\n');
}

/** The fixtures are the very code that the harness runs checks with, as compiled. */
async function supportFiles(): Promise<[string, string][]> {
  const compiled = packagePath('dist/core/checks');
  const folders = ['kit', 'suite'].map(async (folder) =>
    (await readdir(`${compiled}/${folder}`)).map((name) => `${folder}/${name}`),
  );
  const paths = ['limits.js', ...(await Promise.all(folders)).flat()];
  return Promise.all(paths.map(async (path) => [`support/${path}`, await readFile(`${compiled}/${path}`, 'utf8')]));
}

async function manifest(): Promise<string> {
  const ours = JSON.parse(await readFile(packagePath('package.json'), 'utf8')) as {
    dependencies: Record<string, string>;
  };
  return json({
    name: 'proofs',
    private: true,
    type: 'module',
    scripts: {
      pretest: 'npm install --include=dev --prefer-offline --no-audit --no-fund --no-package-lock',
      test: 'playwright test --pass-with-no-tests',
    },
    devDependencies: Object.fromEntries(LIBRARIES.map((name) => [name, ours.dependencies[name]])),
  });
}

/** An ordinary Playwright Test suite, as file path → text, all under `proofs/`. */
export async function exportSuite({ run, settings, helpers, proofs }: Suite): Promise<Record<string, string>> {
  const helperNames = declaredNames(helpers);
  const digits = String(proofs.length).length;
  const tests = proofs.map((proof, index): [string, string] => {
    const name = `${String(index + 1).padStart(digits, '0')}-${proof.criterion.replace(/\W+/g, '-').slice(0, 40)}`;
    return [`tests/${name}.proof.js`, testFile(proof, helperNames)];
  });
  const browser = tests.some(([, text]) => /\b(page|newUser|helpers)\b/.test(text));
  const files: [string, string][] = [
    ['README.md', await readFile(packagePath('core/checks/suite/README.md'), 'utf8')],
    ['package.json', await manifest()],
    ['.gitignore', 'node_modules/\ntest-results/\n'],
    ['app.json', json({ install: run.install, start: run.start, port: portOf(run), settings })],
    [
      'playwright.config.js',
      `import { configFor } from './support/suite/config.js';\n\nexport default configFor({ port: ${portOf(run)}, browser: ${browser} });\n`,
    ],
    [
      'helpers.js',
      `// Tests get what is declared here as \`helpers\`. The fixtures and \`expect\` are in scope.\n${helpers.trim()}\n`,
    ],
    ...tests,
    ...(await supportFiles()),
  ];
  return Object.fromEntries(files.map(([path, text]) => [`proofs/${path}`, text]));
}
