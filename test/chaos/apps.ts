// The builds of a chaos run. Each turn appends to a file, so one that is lost or done twice changes the source.
import { bash, propose, review } from '../../simulator/turns.js';
import { answerSpec, failingAnswer } from '../support/answer.js';
import { counterContract, counterScript } from '../support/counter.js';

const withNotes = (script, count) => ({
  ...script,
  generate: (run) => [
    ...Array.from({ length: count }, (_, at) =>
      bash(`echo ${run}.${at} >> notes.txt; sleep 0.2; echo done >> notes.txt`),
    ),
    ...script.generate(run),
  ],
});

const negotiated = {
  plan: [[answerSpec()]],
  propose: [[propose(counterContract.slice(0, 1))]],
  review: [[review('Too vague.')], [review()]],
};

const dear = { ...bash('echo dear >> notes.txt'), text: 'word '.repeat(6000) };

export const APPS = {
  'two-rounds': { script: withNotes(failingAnswer(1), 2), options: {} },
  negotiated: { script: withNotes({ ...negotiated, ...failingAnswer(0) }, 3), options: { density: 'full' } },
  'short-of-money': {
    script: withNotes(
      { ...failingAnswer(0), generate: (run) => [dear, dear, dear, ...failingAnswer(0).generate(run)] },
      2,
    ),
    options: { budgetUsd: 1 },
  },
  'many-turns': { script: withNotes(failingAnswer(0), 12), options: {} },
  web: { script: withNotes(counterScript('lean', { buggyRounds: 1 }), 2), options: { density: 'lean' } },
};
