// An app on the generator's default stack, with logins: React, Vite, SQLite and one Node server.

const PACKAGE = {
  type: 'module',
  dependencies: { libsql: '0.5.29', react: '19.3.1', 'react-dom': '19.3.1', vite: '8.4.6' },
};

const PAGE = `import React, { useEffect, useState } from 'react';
import { createRoot } from 'react-dom/client';

function App() {
  const [notes, setNotes] = useState();
  const ask = (path, form) =>
    fetch(path, form && { method: 'POST', body: new URLSearchParams(form) }).then((reply) => reply.json()).then(setNotes);
  useEffect(() => void ask('/api/notes'), []);
  if (notes === null) return (
    <form action={(form) => ask('/api/login', form)}>
      <label>Name <input name="name" /></label>
      <label>Password <input name="password" type="password" /></label>
      <button>Log in</button>
    </form>
  );
  return notes && (
    <form action={(form) => ask('/api/notes', form)}>
      <label>Note <input name="text" /></label>
      <button>Add</button>
      <ul>{notes.map((text) => <li key={text}>{text}</li>)}</ul>
    </form>
  );
}
createRoot(document.querySelector('main')).render(<App />);`;

const SERVER = `import { randomUUID, scryptSync } from 'node:crypto';
import { existsSync, readFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import Database from 'libsql';

const db = new Database('notes.db');
db.exec('CREATE TABLE IF NOT EXISTS users (name PRIMARY KEY, hash, session); CREATE TABLE IF NOT EXISTS notes (owner, text)');
const hashOf = (password) => scryptSync(password, 'salt', 32).toString('hex');
db.prepare('INSERT OR IGNORE INTO users (name, hash) VALUES (?, ?)').run('ada', hashOf('test-login'));

createServer(async (request, reply) => {
  if (!request.url.startsWith('/api/')) {
    const isScript = request.url.endsWith('.js') && existsSync('dist' + request.url);
    reply.setHeader('content-type', isScript ? 'text/javascript' : 'text/html');
    return reply.end(readFileSync(isScript ? 'dist' + request.url : 'dist/index.html'));
  }
  const form = new URLSearchParams(await text(request));
  let session = request.headers.cookie ?? '';
  if (request.url === '/api/login') {
    reply.setHeader('set-cookie', (session = 's=' + randomUUID()));
    db.prepare('UPDATE users SET session = ? WHERE name = ? AND hash = ?').run(session, form.get('name'), hashOf(form.get('password')));
  }
  const user = db.prepare('SELECT name FROM users WHERE session = ?').get(session);
  if (user && form.has('text')) db.prepare('INSERT INTO notes VALUES (?, ?)').run(user.name, form.get('text'));
  reply.end(JSON.stringify(user ? db.prepare('SELECT text FROM notes WHERE owner = ?').all(user.name).map((row) => row.text) : null));
}).listen(process.env.PORT);`;

export const VITE_APP = {
  'package.json': JSON.stringify(PACKAGE),
  'index.html':
    '<!doctype html><html lang="en"><title>Notes</title><main></main><script type="module" src="/app.jsx"></script>',
  'app.jsx': PAGE,
  'server.js': SERVER,
};

export const VITE_RUN = { install: 'npm install && npx vite build', start: 'node server.js' };

/** Logs in, adds a note and reloads. It passes only from the first-start data, since it expects no other note. */
export const addsNote = (note: string): string => `await page.goto('/');
await page.getByLabel('Name').fill('ada');
await page.getByLabel('Password').fill('test-login');
await page.getByRole('button', { name: 'Log in' }).click();
await page.getByLabel('Note').fill('${note}');
await page.getByRole('button', { name: 'Add' }).click();
await expect(page.getByRole('listitem')).toHaveText(['${note}']);
await page.reload();
await expect(page.getByRole('listitem')).toHaveText(['${note}']);`;
