// A counter app with no dependencies, and scripts that build it at each density.
import type { Script } from '../../simulator/script.js';
import { check, create, propose, review, spec, submit, together, verdict } from '../../simulator/turns.js';

const PAGE = `<!doctype html>
<html lang="en">
<meta name="viewport" content="width=device-width">
<title>Counter</title>
<main>
  <h1>Counter</h1>
  <p role="status">Count: COUNT</p>
  <form method="post"><button formaction="/add">Add one</button> <button formaction="/reset">Reset</button></form>
</main>
</html>
`;

/** With the bug, "Add one" adds two. */
export const counterFiles = ({ bug = false } = {}) => ({
  'index.html': PAGE,
  'server.mjs': `import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';

let count = 0;
createServer((request, response) => {
  if (request.method === 'POST') {
    count = request.url === '/add' ? count + ${bug ? 2 : 1} : 0;
    return response.writeHead(303, { location: '/' }).end();
  }
  response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' });
  response.end(readFileSync('index.html', 'utf8').replace('COUNT', count));
}).listen(5173);
`,
});

export const counterRun = { start: 'node server.mjs', port: 5173 };

/** The bug fails C1 and leaves C2 passing. */
export const counterChecks = {
  C1: `await page.goto('/');
await page.getByRole('button', { name: 'Add one' }).click();
await expect(page.getByRole('status')).toHaveText(/Count: [1-9]/);
expect(await page.getByRole('status').textContent()).toBe('Count: 1');`,
  C2: `await page.goto('/');
await page.getByRole('button', { name: 'Add one' }).click();
await expect(page.getByRole('status')).toHaveText(/Count: [1-9]/);
await page.getByRole('button', { name: 'Reset' }).click();
await expect(page.getByRole('status')).toHaveText('Count: 0');`,
};

export const counterFinding = 'Expected "Count: 1" after one click on "Add one", but saw "Count: 2".';

export const counterSpec = (sprints: 1 | 2 = 1) => ({
  title: 'Counter',
  summary: 'A page that counts clicks.',
  kind: 'fullstack',
  designLanguage: 'Plain black text on white, with the count in the middle.',
  features: [
    { id: 'F1', name: 'Counting', stories: ['As a visitor I press "Add one" and the count rises by one.'] },
    { id: 'F2', name: 'Resetting', stories: ['As a visitor I press "Reset" and the count returns to zero.'] },
  ],
  sprints:
    sprints === 1
      ? [{ goal: 'Count and reset', features: ['F1', 'F2'] }]
      : [
          { goal: 'Count', features: ['F1'] },
          { goal: 'Reset', features: ['F2'] },
        ],
});

export const counterContract = [
  { id: 'C1', feature: 'F1', behavior: '"Add one" raises the count by one.', verify: 'Click it once; the count is 1.' },
  { id: 'C2', feature: 'F2', behavior: '"Reset" sets the count to zero.', verify: 'Add one, reset; the count is 0.' },
];

/** A generator's run: writes the app and submits it. */
export const writeCounter = ({ bug = false } = {}) => [
  together(...Object.entries(counterFiles({ bug })).map(([path, text]) => create(`/app/${path}`, text))),
  submit(counterRun),
];

/** An evaluator's run: checks the criteria and reports what it should find. */
export const judgeCounter = (ids: (keyof typeof counterChecks)[] = ['C1'], { bug = false } = {}) => [
  ...ids.map((id) => check(id, counterChecks[id])),
  verdict(Object.fromEntries(ids.map((id) => [id, bug && id === 'C1' ? counterFinding : 'pass']))),
];

/** A whole build that ships. The first `buggyRounds` rounds have the bug and fail; `full` has two sprints. */
export function counterScript(density: 'minimal' | 'lean' | 'full' = 'minimal', { buggyRounds = 0 } = {}): Script {
  const criteria = (run: number): ('C1' | 'C2')[] =>
    density === 'lean' || (density === 'full' && run > buggyRounds + 1) ? ['C1', 'C2'] : ['C1'];
  return {
    plan: [[spec(counterSpec(density === 'full' ? 2 : 1))]],
    propose: density === 'full' ? counterContract.map((one) => [propose([one])]) : [[propose(counterContract)]],
    review: [[review()]],
    generate: (run) => writeCounter({ bug: run <= buggyRounds }),
    evaluate: (run) => judgeCounter(criteria(run), { bug: run <= buggyRounds }),
  };
}
