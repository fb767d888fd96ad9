import { randomUUID, scryptSync, timingSafeEqual } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';
import { openTable } from './table.mjs';

const ASSETS = new Map([
  ['/', ['index.html', 'text/html']],
  ['/app.js', ['app.js', 'text/javascript']],
  ['/style.css', ['style.css', 'text/css']],
]);
const users = openTable('users');
const sessions = openTable('sessions');
const notes = openTable('notes');

const refuse = (status, error) => ({ status, body: { error } });
const NO_NOTE = refuse(404, 'There is no such note.');
const BAD_TEXT = refuse(400, 'A note needs 1 to 5,000 characters.');

const clean = (value) => (typeof value === 'string' ? value.trim() : '');
const isText = (text) => text.length > 0 && text.length <= 5000;
const userNamed = (name) => users.all().find((user) => user.name.toLowerCase() === clean(name).toLowerCase());
const notesOf = (user) => notes.all().filter((note) => note.owner === user.id);
const hash = (password, salt) => scryptSync(password, salt, 32);

function openSession(user) {
  const { id } = sessions.put({ id: randomUUID(), user: user.id });
  return { body: {}, headers: { 'set-cookie': `session=${id}; HttpOnly; SameSite=Strict; Path=/` } };
}

function signUp({ name, password }) {
  if (!clean(name) || clean(name).length > 40) return refuse(400, 'A name needs 1 to 40 characters.');
  if (clean(password).length < 8) return refuse(400, 'A password needs at least 8 characters.');
  if (userNamed(name)) return refuse(409, 'That name is taken.');
  const id = randomUUID();
  return openSession(users.put({ id, name: clean(name), hash: hash(password, id).toString('hex') }));
}

function logIn({ name, password }) {
  const user = userNamed(name);
  const matches = user && clean(password) && timingSafeEqual(hash(password, user.id), Buffer.from(user.hash, 'hex'));
  return matches ? openSession(user) : refuse(401, 'Wrong name or password.');
}

function logOut(session) {
  sessions.remove(session);
  return { body: {} };
}

function listNotes(user) {
  return { body: { name: user.name, notes: notesOf(user).sort((a, b) => b.createdAt - a.createdAt) } };
}

function addNote(user, text) {
  if (!isText(text)) return BAD_TEXT;
  return { status: 201, body: notes.put({ id: randomUUID(), owner: user.id, text, createdAt: Date.now() }) };
}

function editNote(user, id, text) {
  const note = notesOf(user).find((candidate) => candidate.id === id);
  if (!note) return NO_NOTE;
  if (!isText(text)) return BAD_TEXT;
  return { body: notes.put({ ...note, text }) };
}

function deleteNote(user, id) {
  const note = notesOf(user).find((candidate) => candidate.id === id);
  if (!note) return NO_NOTE;
  notes.remove(note);
  return { body: listNotes(user).body };
}

async function answer(request, path) {
  const input = (await json(request).catch(() => null)) ?? {};
  const [, id] = /^\/api\/notes\/([\w-]+)$/.exec(path) ?? [];
  const route = `${request.method} ${id ? '/api/notes/:id' : path}`;
  if (route === 'POST /api/signup') return signUp(input);
  if (route === 'POST /api/login') return logIn(input);

  const session = sessions.get(/\bsession=([\w-]+)/.exec(request.headers.cookie ?? '')?.[1]);
  const user = session && users.get(session.user);
  if (route === 'GET /api/notebook') return user ? listNotes(user) : { body: { name: null, notes: [] } };
  if (!user) return refuse(401, 'Log in first.');
  if (route === 'POST /api/logout') return logOut(session);
  if (route === 'POST /api/notes') return addNote(user, clean(input.text));
  if (route === 'PUT /api/notes/:id') return editNote(user, id, clean(input.text));
  if (route === 'DELETE /api/notes/:id') return deleteNote(user, id);
  return refuse(404, 'Not found.');
}

createServer(async (request, response) => {
  const [path] = request.url.split('?');
  if (ASSETS.has(path)) {
    const [file, type] = ASSETS.get(path);
    return response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(readFileSync(`public/${file}`));
  }
  const { status = 200, body, headers } = await answer(request, path);
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}).listen(process.env.PORT ?? 5173);
