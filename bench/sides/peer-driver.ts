// Runs in the peer's sandbox: one SDK session for each line of input, and one line of output when a session ends.
import { createRequire } from 'node:module';
import { createInterface } from 'node:readline';

export interface Session {
  prompt: string;
  options: Record<string, unknown>;
}

const sdk = createRequire(`${process.argv[2]}/`).resolve('@anthropic-ai/claude-agent-sdk');
const { query } = (await import(sdk)) as { query: (session: Session) => AsyncIterable<object> };

async function run(session: Session): Promise<void> {
  for await (const message of query(session))
    if ('is_error' in message && message.is_error) throw new Error(JSON.stringify(message));
  console.log('ended');
}

console.log('ready');
for await (const line of createInterface(process.stdin)) void run(JSON.parse(line) as Session);
