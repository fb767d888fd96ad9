// A service whose workers come and go, and a model that counts the calls which it was asked twice.
import { scriptedModel } from '../../simulator/script.js';
import { after, say } from '../../simulator/turns.js';
import { gate, startService, until } from '../support/service.js';

/** The tag in the prompt that `service.start` writes. */
export const tagIn = (opening) => /A counter for ([\w-]+)\./.exec(opening)?.[1];

/** Holds a turn the first time that it is asked for, until `release`. */
export function hold(turn) {
  const [reached, released] = [gate(), gate()];
  return {
    turn: after(() => (reached.open(), released.opened), turn),
    reached: reached.opened,
    release: released.open,
  };
}

/** A program that calls the model through the build's gateway and prints the answer. Holding that call holds it. */
export const asker = (tag) => `const { ANTHROPIC_BASE_URL: url, ANTHROPIC_API_KEY: key } = process.env;
const body = JSON.stringify({ model: 'claude-opus-5-6', max_tokens: 99, messages: [{ role: 'user', content: '${tag}' }] });
const response = await fetch(url + '/v1/messages', { method: 'POST', headers: { 'x-api-key': key }, body });
console.log((await response.json()).content.at(-1).text);`;

export const holdAsker = () => hold(say('yes'));

/** The API and Temporal without a worker. `asked` lists the agents' calls that reached the script. */
export async function startFleet({ wrapModel = (model) => model, ...options } = {}) {
  const asked = [];
  const counted = (model) => (request) => {
    const { step, key, opening, replies } = request;
    if (step !== 'app') asked.push({ tag: tagIn(opening), key, turn: replies.length, at: Date.now() });
    return model(request);
  };
  const service = await startService({
    args: ['--no-worker'],
    model: scriptedModel(),
    ...options,
    wrapModel: (model) => wrapModel(counted(model)),
  });
  const callsOf = (tag) => asked.filter((call) => call.tag === (tag ?? call.tag));
  const logged = (message) =>
    service
      .log()
      .split('\n')
      .filter((line) => line.startsWith('{') && line.endsWith('}') && line.includes(message))
      .map((line) => JSON.parse(line));
  const hasLogged = ({ child }, message) => logged(message).some(({ pid }) => pid === child.pid);

  return Object.assign(service, {
    callsOf,
    logged,
    hasLogged,
    repeatedCalls: (tag) =>
      callsOf(tag).length - new Set(callsOf(tag).map((call) => `${call.tag} ${call.key} ${call.turn}`)).size,
    async readyWorker(env) {
      const worker = service.worker(env);
      await until('a worker', () => hasLogged(worker, 'The worker is running'));
      return worker;
    },
    ended: (id) => service.settled(id, ({ status }) => status !== 'waiting'),
  });
}

/** For one test, which may run beside others. */
export async function fleetFor({ onTestFinished }, options) {
  const fleet = await startFleet(options);
  onTestFinished(({ task }) => {
    if (task.result?.state === 'fail') console.error(fleet.log().slice(-6000));
    return fleet.stop();
  });
  return fleet;
}
