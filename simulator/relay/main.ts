// Play the model from the command line. See docs/simulator.md.
import { accessSync, constants, existsSync } from 'node:fs';
import { dirname } from 'node:path';
import { text } from 'node:stream/consumers';
import { Command, InvalidArgumentError, Option } from '@commander-js/extra-typings';
import { z } from 'zod';
import { messageOf, UserError } from '../../core/domain/errors.js';
import { readYaml } from '../recording.js';
import { REPLY_EXAMPLE, SIDES } from './relay.js';
import { startRelay, tellRelay } from './serve.js';

function wholeNumber(value: string): number {
  if (!/^\d{1,5}$/.test(value)) throw new InvalidArgumentError('Give a whole number of up to five digits.');
  return Number(value);
}

const program = new Command('relay').description('Play the model: read each request and write the reply.');

const subcommand = (name: string, description: string) =>
  program
    .command(name)
    .description(description)
    .addOption(new Option('--port <port>', "the relay's port").env('RELAY_PORT').argParser(wholeNumber).default(8790));

subcommand('serve', 'Serve the Messages API until interrupted.')
  .option('--record <file>', 'save the turns to a new file, after each one')
  .option('--prompt <text>', "the build's prompt, for the recording")
  .option('--options <yaml>', 'the build\'s other fields, for the recording, such as "{density: lean}"', '{}')
  .action(async ({ port, record: path, prompt = '', options: yaml }) => {
    if (path && !prompt.trim()) throw new UserError('A recording replays only for its own prompt: add --prompt.');
    if (path && existsSync(path)) throw new UserError(`${path} exists: remove it, or record to another file.`);
    if (path) accessSync(dirname(path), constants.W_OK);
    const options = readYaml(z.record(z.string(), z.unknown()), yaml, '--options');
    const relay = await startRelay({ port, record: path ? { path, prompt, options } : undefined });
    for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => void relay.close());
    console.log(`ANTHROPIC_BASE_URL=${relay.url} ANTHROPIC_API_KEY=relay`);
  });

for (const [name, description] of [
  ['next', "Wait for this side's next request and print what is new in it."],
  ['reply', `Send the YAML on stdin as the reply, then do as \`next\` does.\n\n${REPLY_EXAMPLE}`],
] as const) {
  subcommand(name, description)
    .addOption(new Option('--side <side>', 'whose requests').choices(SIDES).makeOptionMandatory())
    .option('--player <name>', 'tells apart several players on one side', '')
    .option('--timeout <seconds>', 'how long to wait', wholeNumber, 540)
    .action(async ({ port, side, player, timeout }) => {
      const reply = name === 'reply' ? await text(process.stdin) : undefined;
      console.log(await tellRelay(port, { side, player, timeoutMs: timeout * 1000, reply }));
    });
}

subcommand('end', 'Tell the players that the build is over.').action(async ({ port }) => {
  console.log(await tellRelay(port, { end: true }));
});

await program.parseAsync().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});
