import { PROOFS_COMMAND } from '../../core/checks/export.js';
import type { OutsideService } from '../../core/outside-services.js';
import { failuresOf, idsWith, type Round, warningsOf } from '../../core/domain/round.js';
import { oneLine, plural } from '../../core/domain/text.js';
import { accountsText, DEFAULT_APP_PORT, PROOFS_FOLDER } from '../../core/domain/work.js';

const [OPEN, CLOSE] = ['<!-- autobuild -->', '<!-- /autobuild -->'];

/** A fence longer than any run of backticks inside, so that a model's text stays text. */
function codeBlock(text: string, language = 'text'): string {
  const fence = '`'.repeat(Math.max(3, ...(text.match(/`+/g) ?? []).map((run) => run.length + 1)));
  return `${fence}${language}\n${text.replaceAll(CLOSE, '')}\n${fence}`;
}

export interface RunSection {
  round: Round;
  services: OutsideService[];
  settings: string[];
  unbuilt: string[];
  proofs: number;
}

function runSection({ round, services, settings, unbuilt, proofs }: RunSection): string {
  const { install, start, port = DEFAULT_APP_PORT } = round.run;
  const accounts = accountsText(round.run);
  const open = [...failuresOf(round), ...warningsOf(round), ...unbuilt.map((goal) => `Not built: ${goal}`)];
  const commands = [install, start].filter(Boolean).join('\n');
  const variables = [
    ...services.map(({ variable, owner }) => `- \`${variable}\`: ${owner}`),
    ...settings.map((name) => `- \`${name}\``),
  ];
  return [
    commands && `## Run it\n\n${codeBlock(commands, 'sh')}`,
    start && `It listens on http://localhost:${port}.`,
    accounts && `Test logins:\n\n${codeBlock(accounts)}`,
    variables.length && `Set these in its environment (see \`.env.example\`):\n\n${variables.join('\n')}`,
    `## Proof\n\n${idsWith(round, 'pass').length} of ${plural(round.criteria.length, 'criterion', 'criteria')} proven by driving the running app. The spec and the contracts are in \`${PROOFS_FOLDER}/\`.`,
    proofs && `Run the proofs again, as a Playwright suite:\n\n${codeBlock(PROOFS_COMMAND, 'sh')}`,
    open.length && `Known to be open:\n\n${codeBlock(open.map((line) => oneLine(line, 500)).join('\n'))}`,
  ]
    .filter(Boolean)
    .join('\n\n');
}

/** Keeps the generator's README and adds our section, or renews the one from an earlier build. */
export function withRunSection(readme: string, section: RunSection): string {
  const [from, to] = [readme.indexOf(OPEN), readme.indexOf(CLOSE)];
  const [before, after] =
    from >= 0 && to > from ? [readme.slice(0, from), readme.slice(to + CLOSE.length)] : [readme, '\n'];
  return `${before.trimEnd()}\n\n${OPEN}\n${runSection(section)}\n${CLOSE}${after}`;
}

export function envExample(existing: string, names: string[]): string {
  const missing = names.filter((name) => !new RegExp(`^[#\\s]*(export )?${name}=`, 'm').test(existing));
  const lines = [existing.trimEnd(), ...missing.map((name) => `${name}=`)].filter(Boolean);
  return `${lines.join('\n') || '# This app needs no settings.'}\n`;
}
