import { randomUUID } from 'node:crypto';
import { setTimeout as sleep } from 'node:timers/promises';
import { S3, type S3ServiceException } from '@aws-sdk/client-s3';
import pLimit from 'p-limit';
import { messageOf, Outage } from '../domain/errors.js';
import { checkKey, type Store } from './store.js';

export interface S3Timeouts {
  /** A request whose connection is silent for this long is sent again. */
  silenceMs: number;
  /** For one call of the store with its retries. It also ends a download that stalls halfway. */
  callMs: number;
}

const TIMEOUTS: S3Timeouts = { silenceMs: 15_000, callMs: 300_000 };
const CREATE_ATTEMPTS = 6;
const CONFLICT_BACKOFF_MS = 50;
const PARALLEL_DELETES = 16;

type Deadline = { abortSignal: AbortSignal };

/** The SDK takes an empty string for a stream of unknown length. */
const bytes = (data: Buffer | string): Buffer => (typeof data === 'string' ? Buffer.from(data) : data);

const statusOf = (error: unknown): number | undefined =>
  (error as Partial<S3ServiceException>).$metadata?.httpStatusCode;

/** `a/b/c` is in `a/` and `a/b/`. */
const foldersOf = (key: string): string[] => [...key.matchAll(/\//g)].map(({ index }) => key.slice(0, index + 1));

function s3Client({ silenceMs }: S3Timeouts): S3 {
  const { AWS_ENDPOINT_URL_S3, AWS_ENDPOINT_URL, AWS_REGION, AWS_DEFAULT_REGION } = process.env;
  // The lock file pins a release that supports Node 20, so the SDK's notice about later ones is only noise.
  process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= 'true';
  const customEndpoint = Boolean(AWS_ENDPOINT_URL_S3 || AWS_ENDPOINT_URL);
  return new S3({
    // Other servers rarely have a host name for each bucket, or a region, but a signature needs one.
    forcePathStyle: customEndpoint,
    region: AWS_REGION || AWS_DEFAULT_REGION || (customEndpoint ? 'us-east-1' : undefined),
    followRegionRedirects: true,
    requestHandler: { connectionTimeout: silenceMs, socketTimeout: silenceMs },
  });
}

/** `prefix` has no slash at either end, and may be empty. */
export function s3Store(Bucket: string, prefix: string, timeouts: S3Timeouts = TIMEOUTS): Store {
  const s3 = s3Client(timeouts);

  async function at<T>(key: string, action: (Key: string, deadline: Deadline) => Promise<T>): Promise<T> {
    const Key = prefix ? `${prefix}/${checkKey(key)}` : checkKey(key);
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(), timeouts.callMs);
    try {
      return await action(Key, { abortSignal: deadline.signal });
    } catch (error) {
      const reason = deadline.signal.aborted ? 'it did not answer in time' : messageOf(error) || String(error);
      throw new Outage(`The store in s3://${Bucket}/${prefix} cannot be used: ${reason}`, { cause: error });
    } finally {
      clearTimeout(timer);
    }
  }

  async function get(Key: string, deadline: Deadline): Promise<Buffer | undefined> {
    try {
      const { Body } = await s3.getObject({ Bucket, Key }, deadline);
      return Buffer.from(await Body!.transformToByteArray());
    } catch (error) {
      // By name, not by status: a bucket that is gone is a 404 too, and must not read as empty.
      if ((error as Error).name === 'NoSuchKey') return undefined;
      throw error;
    }
  }

  async function put(Key: string, Body: Buffer, deadline: Deadline): Promise<void> {
    await s3.putObject({ Bucket, Key, Body }, deadline);
  }

  async function create(Key: string, Body: Buffer, deadline: Deadline): Promise<boolean> {
    // When a response is lost the SDK sends the request again, and finds the key taken by its own first try.
    // The mark tells that from another writer's object, even one with the same bytes.
    const writer = randomUUID();
    for (let attempt = 1; ; attempt++) {
      try {
        await s3.putObject({ Bucket, Key, Body, IfNoneMatch: '*', Metadata: { writer } }, deadline);
        return true;
      } catch (error) {
        if (statusOf(error) === 412)
          return (await s3.headObject({ Bucket, Key }, deadline)).Metadata?.writer === writer;
        // 409 means that another write to the key is under way, and that one may yet fail.
        if (statusOf(error) !== 409 || attempt === CREATE_ATTEMPTS) throw error;
        await sleep(Math.random() * CONFLICT_BACKOFF_MS * 2 ** attempt);
      }
    }
  }

  /** The full keys under a folder. With a delimiter, what lies deeper is given as its folder, ending in a slash. */
  async function keysUnder(folder: string, deadline: Deadline, Delimiter?: '/'): Promise<string[]> {
    const keys: (string | undefined)[] = [];
    let ContinuationToken: string | undefined;
    do {
      const page = await s3.listObjectsV2({ Bucket, Prefix: `${folder}/`, Delimiter, ContinuationToken }, deadline);
      keys.push(...(page.Contents ?? []).map(({ Key }) => Key));
      keys.push(...(page.CommonPrefixes ?? []).map(({ Prefix }) => Prefix));
      ContinuationToken = page.IsTruncated ? page.NextContinuationToken : undefined;
    } while (ContinuationToken);
    return keys.filter((key) => key !== undefined);
  }

  async function list(folder: string, deadline: Deadline): Promise<string[]> {
    const names = (await keysUnder(folder, deadline, '/')).map((key) =>
      key.slice(folder.length + 1).replace(/\/$/, ''),
    );
    return [...new Set(names)].filter(Boolean).sort();
  }

  async function remove(keyOrFolder: string, deadline: Deadline): Promise<void> {
    // One request each: servers disagree on the checksum that a batch delete must carry.
    const removeOne = (Key: string) => s3.deleteObject({ Bucket, Key }, deadline);
    const keys = await keysUnder(keyOrFolder, deadline);
    await pLimit(PARALLEL_DELETES).map(keys, removeOne);
    // Servers with real folders, such as SeaweedFS, go on listing an emptied one until it is deleted, deepest first.
    const folders = new Set(keys.flatMap((key) => foldersOf(key).filter(({ length }) => length > keyOrFolder.length)));
    for (const folder of [...folders].sort().reverse()) await removeOne(folder);
    await removeOne(keyOrFolder);
  }

  return {
    get: (key) => at(key, get),
    put: (key, data) => at(key, (Key, deadline) => put(Key, bytes(data), deadline)),
    create: (key, data) => at(key, (Key, deadline) => create(Key, bytes(data), deadline)),
    list: (folder) => at(folder, list),
    remove: (key) => at(key, remove),
  };
}
