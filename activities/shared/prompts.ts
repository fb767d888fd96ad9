import { Liquid } from 'liquidjs';
import { textBlock } from '../../core/agent/tool-calls.js';
import * as checkLimits from '../../core/checks/limits.js';
import { criteriaMarkdown } from '../../core/domain/contract.js';
import { durationText } from '../../core/domain/duration.js';
import { uses } from '../../core/domain/request.js';
import type { Preset } from '../../core/domain/rubric.js';
import { specMarkdown } from '../../core/domain/spec.js';
import { committedUsd } from '../../core/domain/spend.js';
import { dollars, shorten } from '../../core/domain/text.js';
import type { UserBlock } from '../../core/domain/transcript.js';
import type { AppKind } from '../../core/domain/work.js';
import { originalImageBlock } from '../../core/images.js';
import { packagePath } from '../../core/package-root.js';
import { attachmentKey } from '../../core/records/intake.js';
import type { Job } from '../services.js';
import { COMMAND_TIMEOUT_MS } from './tools.js';

/** Marks text as quoted material. Nothing inside can close the quotation early. */
const fence = (text: string, tag: string): string =>
  `<${tag}>\n${text.replace(new RegExp(`<(?=/\\s*${tag})`, 'gi'), '&lt;')}\n</${tag}>`;

const liquid = new Liquid({
  root: [packagePath('activities'), packagePath('core')],
  extname: '.md',
  cache: true,
  strictVariables: true,
  strictFilters: true,
  jsTruthy: true,
});
const filters = { fence, shorten, dollars, duration: durationText, spec: specMarkdown, criteria: criteriaMarkdown };
for (const [name, filter] of Object.entries(filters)) liquid.registerFilter(name, filter);

/** `kind` leaves out of a prompt what that kind of app has no use for. */
type Variables = Record<string, unknown> & { kind?: AppKind };

/** Renders `activities/NAME.md`. An unknown variable is an error; give `null` for one that is absent. */
export async function render(job: Job, name: string, variables: Variables = {}): Promise<string> {
  const { order, toolchain, state, provider } = job;
  const kind = variables.kind ?? order.kind ?? null;
  const common = {
    kind,
    hasServer: kind !== 'cli',
    hasPages: kind !== 'cli' && kind !== 'backend',
    order,
    toolchain,
    limits: { ...checkLimits, ...state.limits, COMMAND_TIMEOUT_MS },
    settingNames: Object.keys(order.settings),
    hasPython: 'python3' in toolchain.programs,
    showExamples: uses(order, 'examples'),
    appModels: ['claude-haiku-5-5', 'claude-sonnet-5-6'].filter((id) => id in provider.models),
  };
  const text = (await liquid.renderFile(name, { ...variables, ...common })) as string;
  return text.trim();
}

export const leftUsd = ({ state, ledger }: Job): number => state.limits.budgetUsd - committedUsd(ledger.spend);

/** Every brief opens with the user's own words and images. */
export async function brief(job: Job, name: string, variables: Variables): Promise<UserBlock[]> {
  const { records, order } = job;
  const origin = (await records.origin.find()) ?? null;
  const images = await Promise.all(
    order.attachments.map(async (file, at) => [
      textBlock(`Attached by the user: ${JSON.stringify(file)}`),
      await originalImageBlock((await records.store.get(attachmentKey(at))) as Buffer),
    ]),
  );
  const known = { origin, leftUsd: leftUsd(job), ...variables };
  return [
    textBlock(await render(job, 'shared/request', known)),
    ...images.flat(),
    textBlock(await render(job, name, known)),
  ];
}

export async function presetFor({ records, order }: Job, kind: AppKind): Promise<Preset> {
  return (await records.presets.read())[order.preset ?? kind] as Preset;
}
