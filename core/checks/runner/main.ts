// The program in the browser's sandbox: node main.js CHROMIUM isolated|open. Jobs arrive on fd 3; fd 4 leads to the app.
import { Socket } from 'node:net';
import type { Browser } from '@playwright/test';
import { Caller, serve } from '../../sandbox/inside/channel.js';
import { type Job, MOST_MESSAGE_MB } from '../protocol.js';
import { launchChromium } from './chromium.js';
import { openExit } from './exit.js';
import { noteStray, runJob } from './job.js';
import { looks } from './looks.js';
import { Visit } from './visit.js';

const [executablePath, isolation] = process.argv.slice(2);
const worker = new Caller(new Socket({ fd: 4 }), MOST_MESSAGE_MB);
const exit = await openExit(worker, isolation === 'isolated');

let launching: Promise<Browser> | undefined;
let explored: Visit | undefined;

const newVisit = (job: Job): Visit =>
  new Visit({
    browser: () => (launching ??= launchChromium(executablePath as string, exit.proxy)),
    proxy: exit.proxy,
    url: `http://localhost:${job.port}`,
    traced: job.mode === 'check',
    patience: job.patience,
  });

async function handle(job: Job): Promise<unknown> {
  await exit.mirror(job.port);
  if (job.mode === 'explore') {
    if (explored && !explored.url.endsWith(`:${job.port}`)) await explored.close().then(() => (explored = undefined));
    return runJob(job, (explored ??= newVisit(job)), worker);
  }
  const visit = newVisit(job);
  const report = await (job.mode === 'looks' ? looks(visit) : runJob(job, visit, worker)).catch(async (error) => {
    await visit.close();
    throw error;
  });
  const closed = await visit.close();
  return { ...report, spent: report.spent || !closed };
}

// Code may leave a promise or a callback behind that fails later; that is no reason to lose the browser.
process.on('unhandledRejection', noteStray).on('uncaughtException', noteStray);
const jobs = new Socket({ fd: 3 });
process.stdin.on('end', () => process.exit()).resume();
serve(jobs, { call: (job) => handle(job as Job) }, MOST_MESSAGE_MB);
