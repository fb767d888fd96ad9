import { randomBytes } from 'node:crypto';
import pLimit from 'p-limit';
import { beforeEach, expect, it } from 'vitest';
import { type Store, within } from '../../core/store/store.js';

const numbers = (count) => Array.from({ length: count }, (_, index) => index);

/** What every store must do. `openEmpty` gives a new one for each test. */
export function behavesAsAStore(openEmpty: () => Promise<Store>) {
  let store: Store;
  beforeEach(async () => void (store = await openEmpty()));

  it('gives back exactly the bytes that were put last', async () => {
    const bytes = randomBytes(5_000_000);
    await store.put('a/bundle', 'older');
    await store.put('a/bundle', bytes);
    await store.put('a/text', 'naïve 🧶');
    await store.put('a/empty', '');
    expect((await store.get('a/bundle')).equals(bytes)).toBe(true);
    expect(String(await store.get('a/text'))).toBe('naïve 🧶');
    expect(await store.get('a/empty')).toEqual(Buffer.alloc(0));
  });

  it('has nothing at an unused key or folder', async () => {
    await store.put('a/b', 'x');
    expect(await store.get('a/c')).toBeUndefined();
    expect(await store.list('c')).toEqual([]);
  });

  it('creates a key once, even with the same bytes, and again after its removal', async () => {
    expect(await store.create('turn', 'one')).toBe(true);
    expect(await store.create('turn', 'one')).toBe(false);
    expect(await store.create('turn', 'two')).toBe(false);
    expect(String(await store.get('turn'))).toBe('one');
    await store.remove('turn');
    expect(await store.create('turn', 'three')).toBe(true);
  });

  it('lets exactly one of many racing writers win', async () => {
    async function race(key) {
      const won = await Promise.all(numbers(3).map((writer) => store.create(key, String(writer))));
      expect(won.filter(Boolean)).toHaveLength(1);
      expect(String(await store.get(key))).toBe(String(won.indexOf(true)));
    }
    await Promise.all(numbers(15).map((index) => race(`race/${index}`)));
  });

  it('lists files and folders in one order, without neighbours of a like name', async () => {
    for (const key of ['f/b', 'f/a/deep/1', 'f/a/2', 'f/a.json', 'f/a-1', 'f/Z', 'f2/x']) await store.put(key, 'x');
    expect(await store.list('f')).toEqual(['Z', 'a', 'a-1', 'a.json', 'b']);
    expect(await within(store, 'f').list('a')).toEqual(['2', 'deep']);
  });

  it('lists more names than fit in one page', async () => {
    const names = numbers(1005).map((index) => String(index).padStart(4, '0'));
    await pLimit(16).map(names, (name) => store.put(`events/${name}`, ''));
    expect(await store.list('events')).toEqual(names);
  });

  it('removes a key or a whole folder, and nothing beside it', async () => {
    for (const key of ['b/1/x', 'b/1/deep/er/y', 'b/10/x', 'b/1.json', 'b/2']) await store.put(key, 'x');
    await store.remove('b/1');
    await store.remove('b/2');
    await store.remove('b/never');
    expect(await store.list('b')).toEqual(['1.json', '10']);
    expect(await store.get('b/1/deep/er/y')).toBeUndefined();
  });

  it('refuses keys that could leave the store', async () => {
    for (const key of ['', '/a', 'a/', 'a//b', '../a', 'a/../b', '.hidden', 'a\\b', 'a\n']) {
      await expect(store.put(key, 'x')).rejects.toThrow('Not a store key');
      await expect(store.remove(key)).rejects.toThrow('Not a store key');
    }
  });
}
