import { randomUUID } from 'node:crypto';
import { resolve } from 'node:path';
import { messageOf, UserError } from '../domain/errors.js';
import { oneLine } from '../domain/text.js';
import { diskStore } from './disk.js';
import type { Store } from './store.js';

const S3_LOCATION = /^s3:\/\/([\w.-]+)(?:\/(.*))?$/i;
const LOOKS_LIKE_URL = /^(s3:|[a-z][a-z\d+.-]*:\/\/)/i;

const USE_CONDITIONAL_WRITES = 'use a server that supports conditional writes with If-None-Match';
const CHECK_KEYS = 'check AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or AWS_PROFILE';
/** By the name of the SDK's error. */
const S3_CURES: Record<string, string> = {
  NoSuchBucket: 'create the bucket, or correct AUTOBUILD_STORE',
  CredentialsProviderError: CHECK_KEYS,
  InvalidAccessKeyId: CHECK_KEYS,
  SignatureDoesNotMatch: CHECK_KEYS,
  ExpiredToken: 'renew AWS_SESSION_TOKEN',
  AccessDenied: `${CHECK_KEYS}, which must be allowed to list, get, put and delete there`,
  NotImplemented: USE_CONDITIONAL_WRITES,
};

/** Tries each operation once, so that a wrong setting shows now and not as an endless outage in a build. */
async function honoursCreate(store: Store): Promise<boolean> {
  const key = `probe-${randomUUID()}`;
  // Listing comes first, since some servers would make a misspelt bucket on the first write.
  await store.list(key);
  await store.create(key, 'first');
  const honoured = !(await store.create(key, 'second')) && String(await store.get(key)) === 'first';
  await store.remove(key);
  return honoured;
}

async function tested(store: Store, location: string, cureFor: (cause: Error) => string): Promise<Store> {
  const honoured = await honoursCreate(store).catch((error: Error) => {
    const cause = (error.cause ?? error) as NodeJS.ErrnoException;
    const reason = oneLine(messageOf(cause) || (cause.code ?? cause.name), 200);
    throw new UserError(`The store in ${location} cannot be used (${reason}); ${cureFor(cause)}.`, { cause });
  });
  if (honoured) return store;
  throw new UserError(
    `The store in ${location} does not honour create-if-absent, so two workers could overwrite each other; ${USE_CONDITIONAL_WRITES}.`,
  );
}

/** `location` is a folder or `s3://bucket/prefix`. What is wrong now is a `UserError`; later faults are an `Outage`. */
export async function openStore(location: string): Promise<Store> {
  const [, bucket, path = ''] = S3_LOCATION.exec(location) ?? [];
  if (bucket) {
    const { s3Store } = await import('./s3.js');
    const store = s3Store(bucket, path.split('/').filter(Boolean).join('/'));
    return tested(store, location, ({ name }) => S3_CURES[name] ?? 'check AWS_ENDPOINT_URL and AWS_REGION');
  }
  if (!location.trim() || LOOKS_LIKE_URL.test(location)) {
    throw new UserError(`"${location}" is not a store; set AUTOBUILD_STORE to a folder or to s3://bucket/prefix.`);
  }
  const folder = resolve(location);
  return tested(
    diskStore(folder),
    folder,
    () => 'it must be a writable folder on a disk with free space and hard links',
  );
}
