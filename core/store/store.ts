/**
 * Where everything large or lasting lives. Keys are `/`-separated names; use a name as a key or as a folder, never as
 * both. Every write is atomic and durable when it resolves. A full disk or an unreachable server throws `Outage`.
 */
export interface Store {
  get(key: string): Promise<Buffer | undefined>;
  put(key: string, data: Buffer | string): Promise<void>;
  /** Writes only if the key is free, and says whether it did. Of racing writers exactly one wins. */
  create(key: string, data: Buffer | string): Promise<boolean>;
  /** The names directly inside a folder, files and folders alike, sorted. */
  list(folder: string): Promise<string[]>;
  /** Removes a key, or a folder with all that is in it. */
  remove(keyOrFolder: string): Promise<void>;
}

export function checkKey(key: string): string {
  if (!key.split('/').every((part) => /^[\w-][\w.-]*$/.test(part))) throw new Error(`Not a store key: ${key}`);
  return key;
}

/** A folder of `store`, as a store of its own. */
export function within(store: Store, folder: string): Store {
  const at = (key: string): string => `${folder}/${key}`;
  return {
    get: (key) => store.get(at(key)),
    put: (key, data) => store.put(at(key), data),
    create: (key, data) => store.create(at(key), data),
    list: (key) => store.list(at(key)),
    remove: (key) => store.remove(at(key)),
  };
}
