// Small apps with no dependencies, so that they start at once.

const BOARD_SERVER = String.raw`
const fs = require('node:fs');
const notes = () => JSON.parse(fs.readFileSync('data/notes.json', 'utf8'));
const sockets = [];

function sendMail(to, subject) {
  const { hostname, port } = new URL(process.env.SMTP_URL);
  const lines = ['EHLO app', 'MAIL FROM:<board@example.test>', 'RCPT TO:<' + to + '>', 'DATA',
    'From: board@example.test\r\nSubject: =?UTF-8?B?' + Buffer.from(subject).toString('base64') + '?=\r\n\r\nCome along.\r\n.', 'QUIT'];
  const smtp = require('node:net').connect(port, hostname).on('error', console.error);
  smtp.on('data', (reply) => /^\d+ /m.test(reply) && lines.length && smtp.write(lines.shift() + '\r\n'));
}

require('node:http').createServer(async (request, response) => {
  const body = await require('node:stream/consumers').text(request);
  const json = (value, status = 200) => response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(value));
  const route = request.method + ' ' + request.url;
  if (route === 'GET /api/notes') return json(notes());
  if (route === 'POST /api/notes') {
    fs.writeFileSync('data/notes.json', JSON.stringify([...notes(), body]));
    for (const socket of sockets) socket.write(Buffer.from([0x81, 0]));
    return json({ text: body }, 201);
  }
  if (route === 'POST /api/invite') return sendMail(body, 'Grüße'), json({});
  if (route === 'GET /api/broken') return console.error('the broken route was hit'), json({}, 500);
  if (route === 'GET /notes.csv') return response.writeHead(200, { 'content-disposition': 'attachment; filename=notes.csv' }).end(notes().join(','));
  const file = request.url === '/' ? 'index.html' : request.url.slice(1) + '.html';
  if (!fs.existsSync(file)) return json({}, 404);
  response.writeHead(200, { 'content-type': 'text/html; charset=utf-8' }).end(fs.readFileSync(file));
}).on('upgrade', (request, socket) => {
  const accept = require('node:crypto').createHash('sha1').update(request.headers['sec-websocket-key'] + '258EAFA5-E914-47DA-95CA-C5AB0DC85B11').digest('base64');
  socket.on('error', () => {}).write('HTTP/1.1 101 OK\r\nUpgrade: websocket\r\nConnection: Upgrade\r\nSec-WebSocket-Accept: ' + accept + '\r\n\r\n');
  sockets.push(socket);
}).listen(process.env.PORT);
`;

const BOARD_PAGE = `<!doctype html><html lang="en"><title>Board</title><meta name="viewport" content="width=device-width">
<style>@media (max-width: 500px) { #wide { display: none } }</style>
<main><h1>Board</h1><p id="wide">Wide screen</p>
<label>Note <input id="note"></label><button onclick="post(note.value)">Post</button>
<label>Import <input type="file" onchange="this.files[0].text().then(post)"></label>
<ul id="list"></ul><a href="/notes.csv">Export</a>
<button onclick="if (confirm('Really?')) count.value = Number(count.value) + 1">Count</button><output id="count">0</output>
<button onclick="play()">Play</button><button onclick="tone.disconnect()">Mute</button>
<canvas id="pad" width="100" height="20" onpointermove="event.buttons && this.getContext('2d').fillRect(event.offsetX - 5, 0, 10, 20)"></canvas>
<p style="color: #ddd">Faint words</p><div style="height: 9000px"></div></main>
<script>
const post = (body) => fetch('/api/notes', { method: 'POST', body });
const load = async () => list.replaceChildren(...(await (await fetch('/api/notes')).json()).map((text) => Object.assign(document.createElement('li'), { textContent: text })));
Object.assign(new WebSocket('ws://' + location.host), { onopen: load, onmessage: load });
function play() { const audio = new AudioContext(); window.tone = new OscillatorNode(audio, { frequency: 440 }); tone.connect(audio.destination); tone.start(); }
</script>`;

/** A shared list of notes, with a little of everything that users ask for. */
export const BOARD = { 'server.cjs': BOARD_SERVER, 'index.html': BOARD_PAGE, 'data/notes.json': '["Welcome"]' };

export const BOARD_HELPERS = `async function open(user = page) {
  await user.goto('/');
  await expect(user.getByText('Welcome')).toBeVisible();
  return user;
}
const post = async (user, text) => {
  await user.getByLabel('Note').fill(text);
  await user.getByRole('button', { name: 'Post' }).click();
};
const expectNotes = (user, texts) => expect(user.getByRole('listitem')).toHaveText(texts);`;

/** Honest checks of the board. Each expects the first-start data, so each also shows that the last left nothing. */
export const BOARD_CHECKS = {
  'two users, one on a phone, over a WebSocket': `await open();
const phone = await open(await newUser({ phone: true }));
await expect(phone.getByText('Wide screen')).toBeHidden();
await post(page, 'Milk');
await expectNotes(phone, ['Welcome', 'Milk']);`,

  'an upload and a download': `await open();
await page.getByLabel('Import').setInputFiles({ name: 'a.txt', mimeType: 'text/plain', buffer: Buffer.from('Eggs') });
await page.getByText('Eggs').waitFor();
const [download] = await Promise.all([page.waitForEvent('download'), page.getByText('Export').click()]);
expect(require('node:fs').readFileSync(await download.path(), 'utf8')).toBe('Welcome,Eggs');`,

  'a drag on a canvas': `await open();
const box = await page.locator('canvas').boundingBox();
await page.mouse.move(box.x + 5, box.y + 10);
await page.mouse.down();
await page.mouse.move(box.x + 95, box.y + 10, { steps: 10 });
await page.mouse.up();
expect(await page.locator('canvas').evaluate((pad) => pad.getContext('2d').getImageData(50, 10, 1, 1).data[3])).toBe(255);`,

  'Web Audio': `await open();
await page.getByRole('button', { name: 'Play' }).click();
await expect.poll(async () => Math.round((await app.listen(200)).hz / 20)).toBe(22);
await page.getByRole('button', { name: 'Mute' }).click();
await expect.poll(async () => (await app.listen(100)).rms).toBe(0);`,

  mail: `await request.post('/api/invite', { data: 'ada@example.test' });
await expect.poll(app.mail, { timeout: 20000 }).toHaveLength(1);
const [mail] = await app.mail();
expect([mail.to, mail.subject, mail.text.trim()]).toEqual([['ada@example.test'], 'Grüße', 'Come along.']);`,

  'data after a restart, and on disk': `await request.post('/api/notes', { data: 'Tea' });
await app.restart();
expect(await (await request.get('/api/notes')).json()).toStrictEqual(['Welcome', 'Tea']);
expect((await sh('cat /app/data/notes.json')).stdout).toContain('Tea');`,
};

export const NOTES_CLI = {
  'notes.mjs': `#!/usr/bin/env node
import { appendFileSync, readFileSync } from 'node:fs';
const [verb, text] = process.argv.slice(2);
if (verb === 'add') appendFileSync('notes.txt', text + '\\n');
else if (verb === 'list') console.log(JSON.stringify(readFileSync('notes.txt', 'utf8').split('\\n').filter(Boolean)));
else { console.error('Usage: notes add|list'); process.exit(1); }
`,
  count: '#!/bin/sh\necho "lines: $(wc -l < notes.txt)"\n',
  'notes.txt': '',
};

export const TODO_PAGE = `<!doctype html><html lang="en"><title>Todos</title>
<section><header><h1>todos</h1><input id="entry" placeholder="What needs to be done?" autofocus></header>
<main><input type="checkbox" id="all"><label for="all">Mark all as complete</label><ul id="list"></ul></main>
<footer><span id="left"></span><ul><li><a href="#/">All</a><li><a href="#/active">Active</a><li><a href="#/completed">Completed</a></ul>
<button>Clear completed</button></footer></section>
<footer><p>Double-click to edit a todo</p><p>Part of <a href="http://todomvc.example">TodoMVC</a></p></footer>
<script>
const todos = JSON.parse(localStorage.todos ?? '[]');
const make = (tag, properties, ...children) => { const element = Object.assign(document.createElement(tag), properties); element.append(...children); return element; };
function show() {
  localStorage.todos = JSON.stringify(todos);
  left.textContent = todos.filter((todo) => !todo.done).length + ' items left';
  list.replaceChildren(...todos.filter((todo) => location.hash !== (todo.done ? '#/active' : '#/completed')).map((todo) => make('li', {},
    make('input', { type: 'checkbox', ariaLabel: 'Toggle Todo', checked: todo.done, onchange() { todo.done = this.checked; show(); } }),
    make('label', { ondblclick() { this.replaceWith(make('input', { ariaLabel: 'Edit', value: todo.text, onkeyup(event) { if (event.key === 'Enter') { todo.text = this.value; show(); } } })); } }, todo.text),
    make('button', { ariaLabel: 'Delete' }, '×'))));
}
entry.onkeyup = (event) => { if (event.key === 'Enter') { todos.push({ text: entry.value, done: false }); entry.value = ''; show(); } };
(onhashchange = show)();
</script>`;
