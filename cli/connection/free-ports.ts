import { once } from 'node:events';
import { type AddressInfo, createServer } from 'node:net';
import type { Settings } from '../../core/settings.js';

/** The same settings for a service that nobody else is to find, and that is in nobody's way. */
export async function onFreePorts(settings: Settings): Promise<Settings> {
  const names = ['AUTOBUILD_PORT', 'AUTOBUILD_TEMPORAL_PORT', 'AUTOBUILD_TEMPORAL_UI_PORT'] as const;
  const probes = names.map((name) => ({ name, server: createServer().listen(0, '127.0.0.1') }));
  await Promise.all(probes.map(({ server }) => once(server, 'listening')));
  const ports = probes.map(({ name, server }) => [name, (server.address() as AddressInfo).port] as const);
  await Promise.all(probes.map(({ server }) => once(server.close(), 'close')));
  return { ...settings, ...Object.fromEntries(ports), AUTOBUILD_HOST: '127.0.0.1' };
}
