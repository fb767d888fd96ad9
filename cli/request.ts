// From the command line to a checked `BuildRequest`.
import { readFile, stat } from 'node:fs/promises';
import { basename } from 'node:path';
import { UserError } from '../core/domain/errors.js';
import { BuildRequest, MAX_ATTACHMENT_BYTES } from '../core/domain/request.js';
import { readUserText } from '../core/user-file.js';
import type { RequestFlags, SharedFlags } from './definitions/building.js';
import { checkFlags, itemsOf, numberOf } from './flags.js';

async function promptOf(words: string[], { file, attach, host, setting }: RequestFlags): Promise<string> {
  if (words.length > 1) throw new UserError(`The prompt came as ${words.length} arguments; put it in quotes.`);
  if (file !== undefined) {
    const brief = await readUserText(file);
    if (!brief.trim()) throw new UserError(`${file} is empty; write in it what to build.`);
    return [...words, brief].join('\n\n');
  }
  if (words[0] !== undefined) return words[0];
  const place = (attach ?? host ?? setting) ? ', before --attach, --host and --setting,' : '';
  throw new UserError(`There is no prompt; say what to build in quotes${place} or name a brief with --file.`);
}

async function attachmentOf(path: string): Promise<{ name: string; data: string }> {
  const unreadable = (): never => {
    throw new UserError(`--attach: ${path} is not a file that can be read; check the path.`);
  };
  const { size } = await stat(path).catch(unreadable);
  if (size > MAX_ATTACHMENT_BYTES) throw new UserError(`--attach: ${path} is larger than 5 MB; scale it down.`);
  return { name: basename(path), data: await readFile(path, 'base64').catch(unreadable) };
}

function settingOf(pair: string): [name: string, value: string] {
  const at = pair.indexOf('=');
  if (at < 0) throw new UserError('--setting: each must be written as NAME=VALUE.');
  return [pair.slice(0, at), pair.slice(at + 1)];
}

function ruleOf(rule: string): { decision: string; after: string } {
  const [, decision, after] = /^(ship|abandon):(.+)$/.exec(rule) ?? [];
  if (!decision || !after) throw new UserError('--if-unanswered: must be written like ship:2h or abandon:1d.');
  return { decision, after };
}

export function sharedFields(
  flags: SharedFlags,
): Record<Exclude<keyof BuildRequest, 'prompt' | 'attachments'>, unknown> {
  const { model, strongerModel, effort, density, scope, mode, kind, preset, context, timeLimit, from } = flags;
  return {
    model,
    models: { planner: flags.plannerModel, generator: flags.generatorModel, evaluator: flags.evaluatorModel },
    strongerModel,
    effort,
    density,
    scope,
    mode,
    kind,
    preset,
    context,
    maxRounds: numberOf(flags.maxRounds),
    budgetUsd: numberOf(flags.budget),
    warnUsd: numberOf(flags.warn),
    timeLimit,
    approvePlan: flags.approvePlan,
    ifUnanswered: flags.ifUnanswered === undefined ? undefined : ruleOf(flags.ifUnanswered),
    hosts: itemsOf(flags.host),
    settings: Object.fromEntries((flags.setting ?? []).map(settingOf)),
    from,
  };
}

export async function requestOf(words: string[], flags: RequestFlags): Promise<BuildRequest> {
  const prompt = await promptOf(words, flags);
  const attachments = await Promise.all((flags.attach ?? []).map(attachmentOf));
  return checkFlags(BuildRequest, { prompt, ...sharedFields(flags), attachments });
}
