// Times the routes, commands and dashboard pages that read builds, for one build and for all that are stored.
import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import { chromium } from 'playwright-core';
import { programPath } from '../core/machine/programs.js';
import { median } from './figures.js';
import { commandTime, timeOf, timesOf } from './meters.js';
import { CLI, type Product, TOKEN } from './sides/product.js';

type Times = Map<string, number>;

const OF_A_BUILD = ['', '/events', '/brief', '/rounds/1', '/rounds/1/diff', '/steps', '/steps/STEP', '/costs'];
const DOWNLOADS = ['/source.tar.gz', '/source.bundle', '/report.html'];
const OF_THE_SERVICE = [
  '/v1/builds',
  '/v1/builds?status=waiting',
  '/v1/usage',
  '/metrics',
  '/v1/models',
  '/openapi.json',
  '/readyz',
];
const ROUTES = [...OF_THE_SERVICE, ...[...OF_A_BUILD, ...DOWNLOADS].map((rest) => `/v1/builds/ID${rest}`)];
const COMMANDS = [
  'list',
  'status ID',
  'logs ID',
  'export ID',
  'report ID',
  'usage',
  'prune --older-than 30d --dry-run',
];
const TABS = ['activity', 'spec', 'contract', 'scores', 'changes', 'cost', 'transcripts'];
const PAGES = ['/', '/new', ...TABS.map((tab) => `/builds/ID/${tab}`)];

async function timeRoutes({ api }: Product, id: string, times: Times): Promise<void> {
  const step = (await api.steps(id)).steps[0]?.key;
  const headers = { authorization: `Bearer ${TOKEN}`, accept: 'application/json' };
  async function get(route: string): Promise<void> {
    const response = await fetch(api.url + route.replace('ID', id).replace('STEP', String(step)), { headers });
    const body = await response.blob();
    if (!response.ok) throw new Error(`GET ${route}: ${await body.text()}`);
  }
  const firstListMs = await timeOf(() => get('/v1/builds'));
  const firstUsageMs = await timeOf(() => get('/v1/usage'));
  for (const route of ROUTES) {
    const runs = DOWNLOADS.some((name) => route.endsWith(name)) ? 3 : 21;
    times.set(`\`GET ${route}\``, median(await timesOf(runs, () => get(route))));
  }
  times.set('`GET /v1/builds`, the first time after a start', firstListMs);
  times.set('`GET /v1/usage`, the first time after a start', firstUsageMs);
}

async function timeCommands({ env, folder }: Product, id: string, times: Times): Promise<void> {
  for (const command of COMMANDS) {
    const args = [CLI, ...command.replace('ID', id).split(' ')];
    // Some write a file, and refuse to overwrite it.
    const run = (): Promise<number> => commandTime(1, args, { env, cwd: mkdtempSync(join(folder, 'cwd-')) });
    times.set(`\`autobuild ${command}\``, median([await run(), await run(), await run()]));
  }
}

async function timePages({ api }: Product, id: string, times: Times): Promise<void> {
  const browser = await chromium.launch({ executablePath: programPath('chromium') });
  try {
    const page = await browser.newPage();
    await page.goto(`${api.url}/#token=${TOKEN}`);
    async function load(path: string): Promise<void> {
      await page.goto(api.url + path.replace('ID', id));
      await page.waitForFunction(() => document.querySelector('h1') && !/Loading .*…/.test(document.body.innerText));
    }
    for (const path of PAGES) times.set(`Dashboard \`${path}\``, median(await timesOf(3, () => load(path))));
  } finally {
    await browser.close();
  }
}

/** The service is restarted first, so that it has nothing in memory. The list comes first in the result. */
export async function surfaceTimes(product: Product, id: string): Promise<Times> {
  await product.restart();
  const times: Times = new Map();
  for (const time of [timeRoutes, timeCommands, timePages]) await time(product, id, times);
  return times;
}
