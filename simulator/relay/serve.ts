// The relay's two doors: the Messages API for the product, and a private socket for the players.
import { once } from 'node:events';
import { mkdir, rm } from 'node:fs/promises';
import { createServer, type IncomingMessage, request as httpRequest } from 'node:http';
import { homedir } from 'node:os';
import { join } from 'node:path';
import { json, text } from 'node:stream/consumers';
import pLimit from 'p-limit';
import { messageOf, UserError } from '../../core/domain/errors.js';
import type { ModelRequest } from '../model.js';
import { type Recording, saveRecording, type WrittenTurn } from '../recording.js';
import { startSimulator } from '../server.js';
import { Relay, type Seat } from './relay.js';

export type Command = { end: true } | (Seat & { timeoutMs: number; reply?: string });

interface RelayOptions {
  port: number;
  record?: { path: string; prompt: string; options: Recording['options'] };
}

const KEEP_ALIVE_MS = 5000;

const folderOf = (port: number | string): string => join(homedir(), '.cache', 'autobuild', `relay-${port}`);
const socketOf = (port: number | string): string => join(folderOf(port), 'players.sock');

function recorder({
  path,
  ...build
}: NonNullable<RelayOptions['record']>): (request: ModelRequest, turn: WrittenTurn) => Promise<void> {
  const recording: Recording = { format: 1, label: 'model-written', ...build, steps: [] };
  const inTurn = pLimit(1);
  return async ({ step, key, wants }, turn) => {
    // A replay writes its own handoffs and summaries, and serves no in-app agent.
    if (wants || step === 'app') return;
    const run = recording.steps.find((known) => known.step === step && known.key === key);
    if (run) run.turns.push(turn);
    else recording.steps.push({ step, key, turns: [turn] });
    await inTurn(() => saveRecording(path, recording));
  };
}

export async function startRelay({ port, record }: RelayOptions): Promise<{ url: string; close(): Promise<void> }> {
  const simulator = await startSimulator({
    model: (request) => relay.model(request),
    port,
    keepAliveMs: KEEP_ALIVE_MS,
  });
  const boundPort = new URL(simulator.url).port;
  const relay = new Relay(folderOf(boundPort), record ? recorder(record) : async () => {});

  const obey = async (command: Command, hungUp: AbortController): Promise<string> => {
    if ('end' in command) {
      relay.end();
      return 'The players have been told that the build is over.';
    }
    if (command.reply !== undefined) await relay.reply(command, command.reply);
    const timer = setTimeout(() => hungUp.abort(), command.timeoutMs);
    return relay.next(command, hungUp.signal).finally(() => clearTimeout(timer));
  };
  const players = createServer((request, response) => {
    const hungUp = new AbortController();
    response.on('close', () => hungUp.abort());
    json(request)
      .then((command) => obey(command as Command, hungUp))
      .then(
        (shown) => response.end(shown),
        (error: unknown) => response.writeHead(400).end(messageOf(error)),
      );
  });
  await mkdir(folderOf(boundPort), { recursive: true, mode: 0o700 });
  // We hold the port, so a socket of this name was left by a relay that has died.
  await rm(socketOf(boundPort), { force: true });
  await once(players.listen(socketOf(boundPort)), 'listening');

  return {
    url: simulator.url,
    async close() {
      players.close().closeAllConnections();
      await simulator.close();
      await rm(folderOf(boundPort), { recursive: true, force: true });
    },
  };
}

export async function tellRelay(port: number, command: Command): Promise<string> {
  const request = httpRequest({ socketPath: socketOf(port), method: 'POST', agent: false }).end(
    JSON.stringify(command),
  );
  const [response] = (await once(request, 'response').catch(() => {
    throw new UserError(`No relay answers for port ${port}: start one with \`serve\`, or give the right --port.`);
  })) as [IncomingMessage];
  const answer = await text(response);
  if (response.statusCode !== 200) throw new UserError(answer);
  return answer;
}
