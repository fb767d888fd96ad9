import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';
import { check, create, submit, verdict } from '../../simulator/turns.js';

export const WEBHOOK_SECRET = `whsec_${Buffer.from('a dummy secret, for tests only').toString('base64')}`;

/** A command-line app that ships in one round. */
export const quickBuild = (...turns) => ({
  generate: [[...turns, create('/app/answer.js', 'console.log(42)'), submit({})]],
  evaluate: [[check('C1', "expect((await sh('node answer.js')).stdout).toBe('42\\n');"), verdict({ C1: 'pass' })]],
});

/** No model call fits in this cap, so the build waits at once: for `budget`, with no sandbox used. */
export const TINY_CAP = 0.01;

/** A webhook endpoint that verifies signatures as a receiver would. `answer` may take over a response. */
export async function startEndpoint(answer = (_delivery, response) => void response.end()) {
  const deliveries = [];
  const server = createServer(async (request, response) => {
    const body = await text(request);
    const payload = new Webhook(WEBHOOK_SECRET).verify(body, request.headers as Record<string, string>) as object;
    const delivery = { id: request.headers['webhook-id'], path: request.url, body, ...payload };
    deliveries.push(delivery);
    answer(delivery, response);
  }).listen(0, '127.0.0.1');
  await once(server, 'listening');
  const url = `http://127.0.0.1:${(server.address() as { port: number }).port}/hooks/secret-path`;
  return {
    url,
    env: { AUTOBUILD_WEBHOOK_URL: url, AUTOBUILD_WEBHOOK_SECRET: WEBHOOK_SECRET },
    about: (id, type?) => deliveries.filter((one) => one.id.startsWith(id) && (!type || one.type === type)),
    deliveries,
    close: () => (server.closeAllConnections(), server.close()),
  };
}
