import { randomUUID } from 'node:crypto';
import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const FILE = 'data/songs.json';
const ASSETS = new Map([
  ['/', ['index.html', 'text/html']],
  ['/app.js', ['app.js', 'text/javascript']],
  ['/style.css', ['style.css', 'text/css']],
]);
const NO_SONG = [404, { error: 'That song is no longer in the set.' }];

const newSong = (title, seconds) => ({ id: randomUUID(), title, seconds, rehearsed: false });
let songs;

function store(next) {
  mkdirSync('data', { recursive: true });
  writeFileSync(`${FILE}.tmp`, JSON.stringify(next));
  renameSync(`${FILE}.tmp`, FILE);
  songs = next;
  return [200, { songs }];
}

function addSong({ title, length }) {
  const name = typeof title === 'string' ? title.trim() : '';
  if (!name || name.length > 80) return [400, { error: 'Give the song a title of up to 80 characters.' }];
  const [, minutes, rest] = (typeof length === 'string' && /^(\d{1,2}):([0-5]\d)$/.exec(length.trim())) || [];
  const seconds = Number(minutes) * 60 + Number(rest);
  if (!seconds) return [400, { error: 'Write the length as minutes and seconds, like 3:30.' }];
  return store([...songs, newSong(name, seconds)]);
}

function reorderSongs({ ids }) {
  const complete = Array.isArray(ids) && ids.length === songs.length && songs.every(({ id }) => ids.includes(id));
  if (!complete) return [409, { error: 'Someone else has changed the set. Reload and try again.' }];
  return store(ids.map((id) => songs.find((song) => song.id === id)));
}

function updateSong({ rehearsed }, id) {
  if (!songs.some((song) => song.id === id)) return NO_SONG;
  return store(songs.map((song) => (song.id === id ? { ...song, rehearsed: rehearsed === true } : song)));
}

function removeSong(_input, id) {
  if (!songs.some((song) => song.id === id)) return NO_SONG;
  return store(songs.filter((song) => song.id !== id));
}

const ROUTES = [
  ['GET /api/songs', () => [200, { songs }]],
  ['POST /api/songs', addSong],
  ['PUT /api/songs/order', reorderSongs],
  ['PUT /api/songs/:id', updateSong],
  ['DELETE /api/songs/:id', removeSong],
];

async function answer(request, path) {
  const input = (await json(request).catch(() => null)) ?? {};
  for (const [route, handle] of ROUTES) {
    const match = new RegExp(`^${route.replace(':id', '([\\w-]+)')}$`).exec(`${request.method} ${path}`);
    if (match) return handle(input, match[1]);
  }
  return [404, { error: 'Not found.' }];
}

if (existsSync(FILE)) songs = JSON.parse(readFileSync(FILE, 'utf8'));
else store([newSong('Night Ferry', 215), newSong('Paper Crown', 188), newSong('Last Orders', 257)]);

createServer(async (request, response) => {
  const [path] = request.url.split('?');
  if (ASSETS.has(path)) {
    const [file, type] = ASSETS.get(path);
    return response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(readFileSync(`public/${file}`));
  }
  const [status, body] = await answer(request, path);
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}).listen(process.env.PORT ?? 5173);
