// The agent loop on a real disk store against the simulator, with two small tools in place of a role's.
import { onTestFinished } from 'vitest';
import { z } from 'zod';
import { Ledger } from '../../core/agent/ledger.js';
import { runStep } from '../../core/agent/loop.js';
import { Provider } from '../../core/agent/provider.js';
import { defineTool } from '../../core/agent/step.js';
import { textBlock } from '../../core/agent/tool-calls.js';
import { MODELS } from '../../core/domain/models.js';
import { BuildRecords } from '../../core/records/build-records.js';
import { readSettings } from '../../core/settings.js';
import { diskStore } from '../../core/store/disk.js';
import { scriptedModel } from '../../simulator/script.js';
import { startSimulator } from '../../simulator/server.js';
import { call } from '../../simulator/turns.js';
import { tempFolder } from '../support/folders.js';

export const done = call('submit_work', { summary: 'done' });

export const providerAt = (url, env = {}) =>
  new Provider(readSettings({ ANTHROPIC_API_KEY: 'dummy-key', ANTHROPIC_BASE_URL: url, ...env }), MODELS);

/** `run` is one attempt at the same step. `ran` lists the commands that were run, by any attempt. */
export async function loopWith(turns, { model = 'claude-opus-5-6', env, order: options, onCommand, app } = {}) {
  const script = scriptedModel({ '': { generate: [turns], ...(app && { app: [app] }) } });
  const simulator = await startSimulator({ model: script });
  onTestFinished(() => simulator.close());
  const provider = providerAt(simulator.url, env);
  const store = diskStore(tempFolder());
  const order = { id: 'b', createdAt: '', density: 'minimal', mode: 'app', without: [], context: 'reset', ...options };
  const ran = [];
  let attempts = 0;

  async function attempt({ budgetUsd = 100, rank = ++attempts, ...rest } = {}) {
    const records = new BuildRecords(store, 'b');
    const ledger = await Ledger.claim(records, { rank, budgetUsd, warnUsd: 30 });
    const { signal } = new AbortController();
    const state = { limits: { budgetUsd, timeLimitMs: 3_600_000 } };
    return { records, order, state, ledger, provider, stopping: signal, aborted: signal, probing: false, ...rest };
  }

  const step = (system) => ({
    key: '001-generate',
    role: 'generator',
    model,
    system: async () => system,
    brief: async () => [textBlock('Build the thing.')],
    finish: defineTool({
      name: 'submit_work',
      description: 'Ends.',
      input: z.object({ summary: z.string() }),
      run: ({ summary }) => summary,
    }),
    workshop: {
      tools: [
        defineTool({
          name: 'bash',
          description: 'Runs.',
          input: z.object({ command: z.string() }),
          async run({ command }) {
            ran.push(command);
            return (await onCommand?.(command)) ?? { text: `ran ${command}` };
          },
        }),
      ],
      save: async () => ({ commands: ran.length }),
      load: () => undefined,
      resumed: 'You were resumed.',
      wrapUp: 'Submit now.',
    },
  });

  const run = async ({ system = 'You build apps. '.repeat(200), ...rest } = {}) =>
    runStep(step(system), await attempt(rest));
  const records = new BuildRecords(store, 'b');
  return {
    run,
    attempt,
    ran,
    simulator,
    records,
    told: script.told,
    heard: () => script.told.map(({ text }) => text).join('\n'),
  };
}

/** The obstacle that a run parks at. */
export const parkedBy = (running) =>
  running.then(
    (result) => Promise.reject(new Error(`It finished with ${result}.`)),
    (error) => error.obstacle ?? Promise.reject(error),
  );
