import { hash } from 'node:crypto';
import { LRUCache } from 'lru-cache';
import sharp from 'sharp';
import type { ModelFacts } from './catalog.js';
import { Refusal, refuseIf } from './error.js';
import { type Body, blocksOf, flatten, type ImageBlock } from './request.js';

interface Measured {
  width: number;
  height: number;
  format: string;
  digest: string;
}
export type ImageCosts = Map<Body['messages'][number]['content'][number], { tokens: number; digest: string }>;

// A conversation sends the same images again on every turn.
const measured = new LRUCache<string, Measured>({ max: 10_000 });

async function measure({ source }: ImageBlock): Promise<Measured> {
  const digest = hash('sha1', source.data);
  const known = measured.get(digest);
  if (known) return known;
  try {
    const { width, height, format } = await sharp(Buffer.from(source.data, 'base64')).metadata();
    measured.set(digest, { width, height, format, digest });
    return { width, height, format, digest };
  } catch {
    throw new Refusal('Could not process image', 400, 'media_processing_failed');
  }
}

function tokensOf({ width, height }: Measured, facts: ModelFacts): number {
  const [longestSide, mostTokens] = facts.version >= 4.7 ? [2576, 4784] : [1568, 1568];
  const scale = Math.min(1, longestSide / Math.max(width, height));
  return Math.min(mostTokens, Math.ceil((width * scale) / 28) * Math.ceil((height * scale) / 28));
}

/** Holds every image of a request to the limits, and says what each costs. */
export async function checkImages(body: Body, facts: ModelFacts): Promise<ImageCosts> {
  const images = body.messages.flatMap(({ content }) => blocksOf(flatten(content), 'image'));
  const mostImages = facts.contextWindow > 200_000 ? 600 : 100;
  const longestSide = images.length > 20 ? 2000 : 8000;
  refuseIf(images.length > mostImages, `messages: too many images: ${images.length} > ${mostImages}`);

  const costs: ImageCosts = new Map();
  for (const image of images) {
    refuseIf(image.source.data.length > 10 * 2 ** 20, 'image exceeds 10 MB maximum');
    const size = await measure(image);
    refuseIf(
      image.source.media_type !== `image/${size.format}`,
      `The image was specified as ${image.source.media_type}, but appears to be image/${size.format}`,
    );
    refuseIf(
      Math.max(size.width, size.height) > longestSide,
      `At least one of the image dimensions exceed max allowed size: ${longestSide} pixels`,
      'image_dimensions_too_large',
    );
    costs.set(image, { tokens: tokensOf(size, facts), digest: size.digest });
  }
  return costs;
}
