import { type Client, Connection } from '@temporalio/client';
import { messageOf, UserError } from '../../core/domain/errors.js';
import { oneLine } from '../../core/domain/text.js';
import { SEARCH_ATTRIBUTES } from '../../workflows/search-attributes.js';

const CALL_TIMEOUT_MS = 15_000;

/** Each type as Temporal's command line and its wire format spell it. */
const TYPES = { KEYWORD: { label: 'Keyword', wire: 2 }, DOUBLE: { label: 'Double', wire: 4 } } as const;

type Attribute = (typeof SEARCH_ATTRIBUTES)[number];

export const searchAttributeFlags = (attributes: readonly Attribute[]): string[] =>
  attributes.flatMap(({ name, type }) => ['--search-attribute', `${name}=${TYPES[type].label}`]);

/** Asks by query, which is open to every client; Temporal Cloud does not let clients list attributes. */
async function findMissing(client: Client): Promise<Attribute[]> {
  const isKnown = ({ name }: Attribute): Promise<boolean> =>
    client
      .withDeadline(Date.now() + CALL_TIMEOUT_MS, () => client.workflow.count(`${name} IS NOT NULL`))
      .then(
        () => true,
        () => false,
      );
  const known = await Promise.all(SEARCH_ATTRIBUTES.map(isKnown));
  return SEARCH_ATTRIBUTES.filter((_, index) => !known[index]);
}

function commandToRegister(missing: Attribute[], address: string, namespace: string): string {
  if (/\.(tmprl\.cloud|api\.temporal\.io)(:\d+)?$/.test(address)) {
    return `tcld namespace search-attributes add --namespace ${namespace} ${searchAttributeFlags(missing).join(' ')}`;
  }
  const flags = missing.map(({ name, type }) => `--name ${name} --type ${TYPES[type].label}`);
  return `temporal operator search-attribute create --address ${address} --namespace ${namespace} ${flags.join(' ')}`;
}

/** Registers the attributes that the client's namespace lacks, or throws a `UserError` with the command that does. */
export async function ensureSearchAttributes(client: Client): Promise<void> {
  const missing = await findMissing(client);
  if (missing.length === 0) return;
  const { connection, options } = client;
  if (!(connection instanceof Connection)) throw new Error('Search attributes need a client from connectClient.');
  const searchAttributes = Object.fromEntries(missing.map(({ name, type }) => [name, TYPES[type].wire]));
  try {
    await connection.withDeadline(Date.now() + CALL_TIMEOUT_MS, () =>
      connection.operatorService.addSearchAttributes({ namespace: options.namespace, searchAttributes }),
    );
  } catch (error) {
    // Processes that start together race to register them.
    if ((await findMissing(client)).length === 0) return;
    const command = commandToRegister(missing, connection.options.address, options.namespace);
    throw new UserError(
      `Temporal did not let autobuild register its search attributes (${oneLine(messageOf(error), 200)}); run \`${command}\`.`,
    );
  }
}
