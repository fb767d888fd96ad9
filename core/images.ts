import type { Sharp } from 'sharp';
import type { ImageBlock } from './domain/transcript.js';

const FORMATS = ['png', 'jpeg', 'gif', 'webp'] as const;
/** The API's limit for a side once a request holds more than 20 images. */
const LARGEST_SIDE = 2000;

// Loaded on first use: a worker whose agents only write code never pays for it.
const open = async (file: Buffer): Promise<Sharp> => (await import('sharp')).default(file);

export const imageFormat = async (file: Buffer): Promise<string> => (await (await open(file)).metadata()).format;

/** Whether the file is whole and in a format that models read. */
export async function isImage(file: Buffer): Promise<boolean> {
  try {
    const image = await open(file);
    const { format } = await image.metadata();
    return FORMATS.some((known) => known === format) && !!(await image.resize(8, 8).toBuffer());
  } catch {
    return false;
  }
}

export async function asJpeg(file: Buffer, side: number, quality = 80): Promise<Buffer> {
  const upright = (await open(file)).rotate();
  const scaled = upright.resize(side, side, { fit: 'inside', withoutEnlargement: true });
  return scaled.flatten({ background: 'white' }).jpeg({ quality }).toBuffer();
}

const block = (format: (typeof FORMATS)[number], file: Buffer): ImageBlock => ({
  type: 'image',
  source: { type: 'base64', media_type: `image/${format}`, data: file.toString('base64') },
});

/** A screenshot or a viewed file, small enough that a context full of them stays within every request limit. */
export const scaledImageBlock = async (file: Buffer): Promise<ImageBlock> => block('jpeg', await asJpeg(file, 1568));

/** A user's image, byte for byte wherever the API takes it. */
export async function originalImageBlock(file: Buffer): Promise<ImageBlock> {
  const { format, width, height } = await (await open(file)).metadata();
  const known = FORMATS.find((name) => name === format);
  return known && Math.max(width, height) <= LARGEST_SIDE
    ? block(known, file)
    : block('jpeg', await asJpeg(file, LARGEST_SIDE, 92));
}
