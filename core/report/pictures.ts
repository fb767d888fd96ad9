import pLimit from 'p-limit';
import { asJpeg } from '../images.js';
import type { Store } from '../store/store.js';

const MOST_PICTURES = 300;
const MOST_BYTES = 8_000_000;
/** Shared among the pictures, so the more there are, the smaller each is. */
const PIXELS = 60_000_000;
const AT_ONCE = 4;

/** Screenshots as `data:` URLs by key, most wanted first, for as long as there is room. A missing one is left out. */
export async function inlinePictures(store: Store, wanted: string[]): Promise<Map<string, string>> {
  const keys = [...new Set(wanted)].slice(0, MOST_PICTURES);
  const side = Math.min(1280, Math.round(Math.sqrt(PIXELS / keys.length)));
  const pictures = await pLimit(AT_ONCE).map(keys, async (key) => {
    const file = await store.get(key);
    // One screenshot that cannot be decoded must not cost the whole report.
    const jpeg = await (file && asJpeg(file, side, 70).catch(() => undefined));
    return jpeg ? [[key, `data:image/jpeg;base64,${jpeg.toString('base64')}`] as const] : [];
  });
  let room = MOST_BYTES;
  return new Map(pictures.flat().filter(([, url]) => (room -= url.length) >= 0));
}
