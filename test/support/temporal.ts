import { connectClient } from '../../worker/temporal/connect.js';
import { startEmbeddedTemporal } from '../../worker/temporal/embedded.js';
import { tempFolder } from './folders.js';
import { freePort } from './ports.js';

/** Settings for an embedded Temporal that collides with no other. */
export const temporalOptions = async () => ({ folder: tempFolder(), port: await freePort(), uiPort: await freePort() });

/** A real Temporal with its UI and our search attributes, and a client for it. Call `stop` when done. */
export async function startTestTemporal() {
  const server = await startEmbeddedTemporal(await temporalOptions());
  const client = await connectClient(server.address);
  return {
    address: server.address,
    uiUrl: server.uiUrl,
    client,
    async stop() {
      await client.connection.close();
      await server.stop();
    },
  };
}
