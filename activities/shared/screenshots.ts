import { imageBlocks, textBlock } from '../../core/agent/tool-calls.js';
import type { Round } from '../../core/domain/round.js';
import type { UserBlock } from '../../core/domain/transcript.js';
import type { Store } from '../../core/store/store.js';

export async function captioned(store: Store, shots: { caption: string; key?: string }[]): Promise<UserBlock[]> {
  const blocks = await Promise.all(
    shots.map(async ({ caption, key }) => {
      const image = key && (await store.get(key));
      return image ? [textBlock(caption), ...(await imageBlocks([image]))] : [];
    }),
  );
  return blocks.flat();
}

export const looksOf = ({ screenshots }: Pick<Round, 'screenshots'>): { caption: string; key?: string }[] => [
  { caption: 'The graded app at first start, on a desktop:', key: screenshots[0] },
  { caption: 'The same on a phone:', key: screenshots[1] },
];
