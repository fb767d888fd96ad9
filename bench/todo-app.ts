// A TodoMVC in one page, and flows through it in each side's browser tools.
import { once } from 'node:events';
import { createServer } from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Turn } from '../simulator/model.js';
import type { Hands } from './sides/harness.js';
import { type Browser, mcp } from './sides/peer.js';

const PAGE = `<!doctype html>
<html lang="en">
<title>TodoMVC</title>
<link rel="icon" href="data:,">
<main>
  <h1>todos</h1>
  <input id="new" aria-label="What needs to be done?">
  <ul></ul>
  <p role="status"></p>
  <nav><a href="#/">All</a> <a href="#/active">Active</a> <a href="#/completed">Completed</a></nav>
</main>
<script>
  if (location.search) { localStorage.clear(); history.replaceState(null, '', '/'); }
  const todos = JSON.parse(localStorage.todos ?? '[]');
  const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
  const onEnter = (save) => ({ key, target }) => key === 'Enter' && render(save(target));
  function row(todo) {
    const box = make('input', { type: 'checkbox', ariaLabel: 'Toggle Todo', checked: todo.done });
    box.onchange = () => render((todo.done = box.checked));
    const label = make('label', { textContent: todo.title });
    const onkeydown = onEnter((input) => (todo.title = input.value));
    label.ondblclick = () => label.replaceWith(make('input', { id: 'edit', ariaLabel: 'Edit', value: todo.title, onkeydown }));
    const item = make('li');
    item.append(box, label, make('button', { textContent: 'Delete', onclick: () => render(todos.splice(todos.indexOf(todo), 1)) }));
    return item;
  }
  function render() {
    localStorage.todos = JSON.stringify(todos);
    const hidden = { '#/active': true, '#/completed': false }[location.hash];
    document.querySelector('ul').replaceChildren(...todos.filter(({ done }) => done !== hidden).map(row));
    document.querySelector('p').textContent = todos.filter(({ done }) => !done).length + ' left';
  }
  document.querySelector('#new').onkeydown = onEnter((input) => { todos.push({ title: input.value, done: false }); input.value = ''; });
  (onhashchange = render)();
</script>
</html>`;

const SERVER = `const page = require('node:fs').readFileSync('index.html');
require('node:http').createServer((_, reply) => reply.setHeader('content-type', 'text/html').end(page)).listen(5173);`;

export const RUN = { start: 'node server.cjs', port: 5173 };

export const writeApp = (hands: Hands): Turn =>
  hands.shell(`cat > index.html <<'END'\n${PAGE}\nEND\ncat > server.cjs <<'END'\n${SERVER}\nEND`);

/** Serves the page to the peer, which so pays nothing to start or restart the app. */
export async function withApp<T>(use: (url: string) => Promise<T>): Promise<T> {
  const server = createServer((_, reply) => reply.setHeader('content-type', 'text/html').end(PAGE));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return use(`http://127.0.0.1:${(server.address() as AddressInfo).port}`).finally(() => server.close());
}

type Action =
  | { does: 'open'; path: string }
  | { does: 'click' | 'dblclick'; target: string }
  | { does: 'enter'; target: string; text: string };

/** It has worked if the list then holds `outcome`. */
export interface Flow {
  actions: Action[];
  outcome: string;
}

const OPEN_EMPTY: Action = { does: 'open', path: '/?empty' };
const COMPLETE_FIRST: Action = { does: 'click', target: 'li:first-child input' };
const add = (text: string): Action => ({ does: 'enter', target: '#new', text });
const filter = (name: string): Action => ({ does: 'click', target: `a[href$=${name}]` });

export const WALK_THROUGH: Flow = {
  actions: [
    OPEN_EMPTY,
    ...['Buy milk', 'Walk the dog', 'Pay rent'].map(add),
    COMPLETE_FIRST,
    filter('active'),
    { does: 'dblclick', target: 'li:first-child label' },
    { does: 'enter', target: '#edit', text: 'Walk the cat' },
    { does: 'open', path: '/' },
  ],
  outcome: 'Walk the cat',
};

/** A short criterion: open, add, complete, filter, look. */
export const criterionFlow = (id: string): Flow => ({
  actions: [OPEN_EMPTY, add(`Task ${id}`), COMPLETE_FIRST, filter('completed')],
  outcome: `Task ${id}`,
});

export function playwrightCode({ actions }: Flow, url = ''): string {
  const lines = actions.map((action) => {
    if (action.does === 'open') return `await page.goto('${url}${action.path}');`;
    if (action.does !== 'enter') return `await page.locator('${action.target}').${action.does}();`;
    return `await page.locator('${action.target}').fill('${action.text}');\nawait page.keyboard.press('Enter');`;
  });
  return lines.join('\n');
}

/** The whole flow in one call of the peer's run-code tool, which returns what `reading` gives. */
export const runCode = (flow: Flow, url: string, reading: string): Turn =>
  mcp('run_code_unsafe', { code: `async (page) => {\n${playwrightCode(flow, url)}\nreturn ${reading};\n}` });

export const ONE_BY_ONE: Browser = { tools: ['navigate', 'type', 'click', 'snapshot'], flags: [] };

/** It echoes no code, and waits for the page to settle no longer than autobuild does. */
export const RUN_CODE: Browser = {
  tools: ['run_code_unsafe'],
  flags: ['--codegen', 'none', '--timeout-settle', '100'],
};

/** One call a turn, and a single look at the end: the model is taken to know every selector already. */
export const oneByOne = ({ actions }: Flow, url: string): Turn[] => [
  ...actions.map((action) => {
    if (action.does === 'open') return mcp('navigate', { url: url + action.path });
    if (action.does === 'enter') return mcp('type', { target: action.target, text: action.text, submit: true });
    return mcp('click', { target: action.target, ...(action.does === 'dblclick' && { doubleClick: true }) });
  }),
  mcp('snapshot'),
];
