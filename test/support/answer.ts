// A command-line app that prints 42, for tests in which the browser is not the point: it builds in a second or two.
import { check, create, spec, submit, verdict } from '../../simulator/turns.js';

export const writeAnswer = (answer = 42) => [create('/app/answer.js', `console.log(${answer})`), submit({})];

export const answerCheck = "expect((await sh('node answer.js')).stdout).toBe('42\\n');";

export const judgeAnswer = (works = true, options = {}) => [
  check('C1', answerCheck),
  verdict({ C1: works ? 'pass' : 'Not 42.' }, options),
];

/** The first `rounds` rounds fail. */
export const failingAnswer = (rounds) => ({
  generate: (run) => writeAnswer(run > rounds ? 42 : run),
  evaluate: (run) => judgeAnswer(run > rounds),
});

/** The generator does `turns`, then submits an app that passes. */
export const workingAnswer = (...turns) => ({ generate: [[...turns, ...writeAnswer()]], evaluate: [judgeAnswer()] });

export const answerSpec = (title = 'Answer') =>
  spec({
    title,
    summary: 'Prints the answer.',
    kind: 'cli',
    designLanguage: 'One line of output.',
    features: [{ id: 'F1', name: 'Answering', stories: ['Running it prints 42.'] }],
    sprints: [{ goal: 'Answer', features: ['F1'] }],
  });
