import { existsSync, mkdirSync, readFileSync, renameSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:http';
import { json } from 'node:stream/consumers';

const FILE = 'data/map.json';
const TILE_COUNT = 12 * 8;
const TERRAINS = ['empty', 'grass', 'water', 'sand', 'stone'];
const ASSETS = new Map([
  ['/', ['index.html', 'text/html']],
  ['/app.js', ['app.js', 'text/javascript']],
  ['/style.css', ['style.css', 'text/css']],
]);

const loadMap = () => (existsSync(FILE) ? JSON.parse(readFileSync(FILE, 'utf8')) : Array(TILE_COUNT).fill('empty'));

function saveMap(tiles) {
  const valid = Array.isArray(tiles) && tiles.length === TILE_COUNT && tiles.every((tile) => TERRAINS.includes(tile));
  if (!valid) return [400, { error: `A map is a list of ${TILE_COUNT} terrains.` }];
  mkdirSync('data', { recursive: true });
  writeFileSync(`${FILE}.tmp`, JSON.stringify(tiles));
  renameSync(`${FILE}.tmp`, FILE);
  return [200, { tiles }];
}

async function answer(request, path) {
  if (path === '/api/map' && request.method === 'GET') return [200, { tiles: loadMap() }];
  if (path === '/api/map' && request.method === 'PUT') return saveMap((await json(request).catch(() => null))?.tiles);
  return [404, { error: 'Not found.' }];
}

createServer(async (request, response) => {
  const [path] = request.url.split('?');
  if (ASSETS.has(path)) {
    const [file, type] = ASSETS.get(path);
    return response.writeHead(200, { 'content-type': `${type}; charset=utf-8` }).end(readFileSync(`public/${file}`));
  }
  const [status, body] = await answer(request, path);
  response.writeHead(status, { 'content-type': 'application/json' }).end(JSON.stringify(body));
}).listen(process.env.PORT ?? 5173);
