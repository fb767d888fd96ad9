// Builders for the turns of a script.
import { FINISHING_TOOLS } from './conversation.js';
import type { ModelRequest, Turn } from './model.js';
import type { ScriptRequest, ScriptTurn } from './script.js';

type Input = Record<string, unknown>;

const resolve = async (turn: ScriptTurn, request: ScriptRequest): Promise<Turn> =>
  typeof turn === 'function' ? turn(request) : turn;

/** Any tool, known or not, with any input, valid or not. */
export const call = (name: string, input: Input = {}): Turn => ({ calls: [{ name, input }] });
export const say = (text: string): Turn => ({ text });
/** Several calls in one reply. */
export const together = (...turns: Turn[]): Turn => ({ calls: turns.flatMap(({ calls = [] }) => calls) });

export const bash = (command: string): Turn => call('bash', { command });
export const edit = (input: Input): Turn => call('str_replace_based_edit_tool', input);
export const create = (path: string, text: string): Turn => edit({ command: 'create', path, file_text: text });
export const browser = (code: string, screenshot?: boolean): Turn =>
  call('browser', { code, ...(screenshot && { screenshot }) });
export const check = (criterion: string, code: string): Turn => call('check', { criterion, code });

export const spec = (input: Input): Turn => call(FINISHING_TOOLS.plan, input);
export const propose = (criteria: Input[]): Turn => call(FINISHING_TOOLS.propose, { criteria });
/** Accepts when there is no objection. */
export const review = (...objections: string[]): Turn =>
  call(FINISHING_TOOLS.review, { accept: objections.length === 0, objections });
export const submit = (run: Input, more: Input = {}): Turn =>
  call(FINISHING_TOOLS.generate, { summary: 'Built what was asked.', selfCheck: [], run, ...more });

interface VerdictOptions {
  /** For every rubric that `scores` does not name. */
  score?: number;
  scores?: Record<string, number>;
  bugs?: { severity: string; finding: string }[];
}

function offeredRubrics({ body }: ModelRequest): string[] {
  const schema = body.tools.find(({ name }) => name === FINISHING_TOOLS.evaluate)?.input_schema;
  const { scores } = (schema?.properties ?? {}) as { scores?: { properties?: object; required?: string[] } };
  return scores?.properties ? Object.keys(scores.properties) : (scores?.required ?? []);
}

/** Each criterion maps to `'pass'`, or else to the finding with which it fails. */
export const verdict =
  (results: Record<string, string>, { score = 9, scores = {}, bugs = [] }: VerdictOptions = {}): ScriptTurn =>
  (request) =>
    call(FINISHING_TOOLS.evaluate, {
      criteria: Object.entries(results).map(([id, result]) =>
        result === 'pass' ? { id, result, finding: 'Works as agreed.' } : { id, result: 'fail', finding: result },
      ),
      bugs,
      scores: Object.fromEntries(
        offeredRubrics(request).map((id) => [
          id,
          { score: scores[id] ?? score, reasoning: `Scripted score for ${id}.` },
        ]),
      ),
    });

/** Awaits the hook before replying, the first time only: a repeat of the call goes straight through. */
export const after =
  (hook: (request: ScriptRequest) => unknown, turn: ScriptTurn): ScriptTurn =>
  async (request) => {
    if (request.attempt === 1) await hook(request);
    return resolve(turn, request);
  };
