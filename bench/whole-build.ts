// The script of a whole build: four sprints of fifteen criteria, each with a round that fails and one that passes.
import { specMarkdown, type Spec } from '../core/domain/spec.js';
import { criteriaMarkdown, type Criterion } from '../core/domain/contract.js';
import type { Turn } from '../simulator/model.js';
import type { ScriptTurn } from '../simulator/script.js';
import { propose, review, spec, submit, verdict } from '../simulator/turns.js';
import { type Move, movesOf, prose, rereading } from './player.js';
import type { Hands } from './sides/harness.js';
import { RUN, writeApp } from './todo-app.js';
import { type Shape, trajectory } from './trajectory.js';

const SPRINTS = [1, 2, 3, 4];
const PER_SPRINT = 15;
const TURNS_PER_ROUND = 75;
/** What the evaluator thinks before it tries a criterion for the first time. */
const THOUGHT_TOKENS = 300;

const criteriaOf = (sprint: number): Criterion[] =>
  Array.from({ length: PER_SPRINT }, (_, at) => ({
    id: `C${(sprint - 1) * PER_SPRINT + at + 1}`,
    feature: `F${sprint}`,
    behavior: prose(30),
    verify: prose(40),
  }));

const SPEC: Spec = {
  title: 'To-do list',
  summary: prose(150),
  kind: 'frontend',
  designLanguage: prose(300),
  features: SPRINTS.map((sprint) => ({
    id: `F${sprint}`,
    name: `Part ${sprint}`,
    stories: criteriaOf(sprint).map(({ behavior }) => behavior),
  })),
  sprints: SPRINTS.map((sprint) => ({ goal: `Part ${sprint}`, features: [`F${sprint}`] })),
};

/** How one side tries criteria. */
export interface Verifier {
  first(id: string): Move[];
  again(ids: string[]): Move[];
}

export interface Step {
  /** For a side that does not write its own. */
  brief: string;
  does?: 'generate' | 'evaluate';
  moves: Move[];
  finish: ScriptTurn;
}

const withThought = (move: Move, at: number): Move =>
  at ? move : { ...move, turn: { ...(move.turn as Turn), text: prose(THOUGHT_TOKENS) } };

function sprintSteps(sprint: number, hands: Hands, verifier: Verifier, shapes: Shape[]): Step[] {
  const own = criteriaOf(sprint);
  const ids = own.map(({ id }) => id);
  const earlier = SPRINTS.slice(0, sprint - 1).flatMap(criteriaOf);
  const briefWith = (criteria: Criterion[]): string => `${specMarkdown(SPEC)}\n\n${criteriaMarkdown(criteria)}`;

  const round = (isFirst: boolean): Step[] => [
    {
      brief: briefWith(own),
      does: 'generate',
      moves: [
        ...(sprint === 1 && isFirst ? [{ label: 'work', turn: writeApp(hands) }] : rereading(hands)),
        ...movesOf(shapes.splice(0, TURNS_PER_ROUND), hands, 'work'),
      ],
      finish: submit(RUN),
    },
    {
      brief: briefWith([...earlier, ...own]),
      does: 'evaluate',
      moves: [
        ...rereading(hands),
        ...(isFirst ? ids.flatMap((id) => verifier.first(id).map(withThought)) : []),
        ...verifier.again([...earlier, ...(isFirst ? [] : own)].map(({ id }) => id)),
      ],
      // The first round fails on its scores.
      finish: verdict(Object.fromEntries(ids.map((id) => [id, 'pass'])), { score: isFirst ? 3 : 9 }),
    },
  ];
  return [
    { brief: briefWith([]), moves: [], finish: propose(own) },
    { brief: briefWith(own), moves: [], finish: review() },
    ...round(true),
    ...round(false),
  ];
}

export function wholeBuild(hands: Hands, verifier: Verifier): Step[] {
  const shapes = trajectory(SPRINTS.length * 2 * TURNS_PER_ROUND, 1);
  return [
    { brief: '', moves: [], finish: spec(SPEC) },
    ...SPRINTS.flatMap((sprint) => sprintSteps(sprint, hands, verifier, shapes)),
  ];
}
