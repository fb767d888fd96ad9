// A model that plays scripts through the agent protocol, for many builds at once.
import { Refusal } from './api/error.js';
import { blocksOf, flatten } from './api/request.js';
import { callsTool, HANDOFF_TOOL, type Step, textOf } from './conversation.js';
import type { Model, ModelRequest, Turn } from './model.js';

export interface ScriptRequest extends ModelRequest {
  /** 1 the first time that this turn of this run is asked for. */
  attempt: number;
}

export type ScriptTurn = Turn | ((request: ScriptRequest) => Turn | Promise<Turn>);

/** For each step, the turns of its first run, its second, and so on. The last run, and a run's last turn, repeat. */
export type Script = Partial<Record<Step, ScriptTurn[][] | ((run: number) => ScriptTurn[])>>;

/** What one request told the model that was new. */
export interface Told {
  tag: string;
  step: Step;
  key: string;
  /** From 1. */
  run: number;
  model: string;
  system: string;
  tools: string[];
  /** Tool results included. */
  text: string;
  results: { tool: string; text: string; isError: boolean }[];
  images: number;
}

export interface ScriptedModel extends Model {
  told: Told[];
  /** Everything that a step was told, system prompt included: in one run, or in all. */
  toldTo(tag: string, step: Step, run?: number): string;
  add(tag: string, script: Script): void;
}

const POSITION = /script-position-(\d+)/g;

/** A turn that may leave no trace in the conversation. It is played once, or the same request would get it for ever. */
const isFault = (turn: Turn): boolean =>
  Boolean(turn.error ?? turn.breakage ?? turn.stopReason) || (!turn.text?.trim() && !turn.calls?.length);

/** One run of one step. The conversation says where it stands; only faults need memory. */
class Run {
  readonly #attempts = new Map<number, number>();
  readonly #spent = new Set<number>();
  #start = 0;
  #overflowedAt: number | undefined;
  /** The turn that was last played for a position, which is a later one where faults were passed over. */
  readonly #played = new Map<number, number>();

  constructor(
    readonly number: number,
    private readonly turns: ScriptTurn[],
  ) {}

  positionIn({ opening, replies }: ModelRequest): number {
    // The context that follows "prompt is too long" has no notes to say where it stands.
    if (replies.length === 0) this.#start = this.#overflowedAt ?? this.#start;
    this.#overflowedAt = undefined;
    const start = Math.max(this.#start, ...[...opening.matchAll(POSITION)].map((match) => Number(match[1])));
    const work = replies.filter((reply) => !callsTool(reply, HANDOFF_TOOL));
    return work.reduce((position) => (this.#played.get(position) ?? position) + 1, start);
  }

  async play(request: ModelRequest, position: number): Promise<Turn> {
    let index = position;
    while (this.#spent.has(index)) index++;
    const attempt = (this.#attempts.get(index) ?? 0) + 1;
    this.#attempts.set(index, attempt);

    const scripted = this.turns[Math.min(index, this.turns.length - 1)] ?? {};
    const turn = typeof scripted === 'function' ? await scripted({ ...request, attempt }) : scripted;
    if (isFault(turn)) this.#spent.add(index);
    if (!request.signal.aborted) this.#played.set(position, index);
    if (turn.error?.message.startsWith('prompt is too long') || turn.stopReason === 'model_context_window_exceeded') {
      this.#overflowedAt = position;
    }
    return turn;
  }
}

class Build {
  readonly #runs = new Map<Step, Map<string, Run>>();

  constructor(
    readonly tag: string,
    private readonly script: Script,
  ) {}

  runOf({ step, key, opening }: ModelRequest): Run {
    const runs = this.#runs.get(step) ?? new Map<string, Run>();
    this.#runs.set(step, runs);
    const known = runs.get(key || opening);
    if (known) return known;

    const given = this.script[step] ?? [];
    const turns = typeof given === 'function' ? given(runs.size + 1) : (given[runs.size] ?? given.at(-1));
    if (!turns?.length) throw new Refusal(`The script "${this.tag}" has no turns for the step "${step}".`);
    const run = new Run(runs.size + 1, turns);
    runs.set(key || opening, run);
    return run;
  }
}

function whatWasTold(request: ModelRequest, tag: string, run: number): Told {
  const { body, step, key, news, replies } = request;
  const calls = blocksOf(replies.at(-1)?.content ?? [], 'tool_use');
  return {
    tag,
    step,
    key,
    run,
    model: body.model,
    system: textOf(body.system),
    tools: body.tools.map(({ name }) => name),
    text: textOf(news),
    results: blocksOf(news, 'tool_result').map((result) => ({
      tool: calls.find(({ id }) => id === result.tool_use_id)?.name ?? '',
      text: textOf(result.content),
      isError: result.is_error ?? false,
    })),
    images: blocksOf(flatten(news), 'image').length,
  };
}

/**
 * `scripts` is keyed by tag: any text that stands in one build's prompt and in no other's.
 * The longest tag found wins, so the empty tag catches every request that is left.
 */
export function scriptedModel(scripts: Record<string, Script> = {}, { record = true } = {}): ScriptedModel {
  let builds: Build[] = [];
  const told: Told[] = [];

  const add = (tag: string, script: Script): void => {
    builds = [new Build(tag, script), ...builds].sort((a, b) => b.tag.length - a.tag.length);
  };
  for (const [tag, script] of Object.entries(scripts)) add(tag, script);

  const model: Model = (request) => {
    const prompt = `${request.opening}\n${textOf(request.body.system)}`;
    const build = builds.find(({ tag }) => prompt.includes(tag));
    if (!build) throw new Refusal(`No script has a tag that is in this ${request.step} request.`);
    const run = build.runOf(request);
    if (record) told.push(whatWasTold(request, build.tag, run.number));

    const position = run.positionIn(request);
    const notes = `The work so far is saved; carry on from script-position-${position}.`;
    if (request.wants === 'handoff') return { calls: [{ name: HANDOFF_TOOL, input: { notes } }] };
    if (request.wants === 'summary') return { text: `Step: ${request.key}\n${build.tag}\n${notes}` };
    return run.play(request, position);
  };

  const toldTo = (tag: string, step: Step, run?: number): string => {
    const entries = told.filter(
      (entry) => entry.tag === tag && entry.step === step && entry.run === (run ?? entry.run),
    );
    return [...new Set(entries.map(({ system }) => system)), ...entries.map(({ text }) => text)].join('\n');
  };

  return Object.assign(model, { told, toldTo, add });
}
