import { createHash } from 'node:crypto';
import { ToolError } from '../domain/errors.js';
import { oneLine, shorten, wellFormed } from '../domain/text.js';
import type { ImageBlock, TextBlock, ToolCall, ToolResult } from '../domain/transcript.js';
import { scaledImageBlock } from '../images.js';
import type { Shown } from '../sandbox/contract.js';
import { IMAGES_PER_TURN } from './model-request.js';

export const textBlock = (text: string): TextBlock => ({ type: 'text', text: wellFormed(text) });

/** Tools bound their own output, more usefully; this only keeps one that fails to from filling the context. */
const LONGEST_RESULT = 60_000;

export const errorResult = (call: ToolCall, text: string): ToolResult => ({
  type: 'tool_result',
  tool_use_id: call.id,
  content: [textBlock(shorten(text, LONGEST_RESULT))],
  is_error: true,
});

export const imageBlocks = (images: Buffer[]): Promise<(ImageBlock | TextBlock)[]> =>
  Promise.all(
    images.map((image) =>
      scaledImageBlock(image).catch(() => textBlock('[The image is damaged and cannot be shown.]')),
    ),
  );

/** `earlier` are this turn's results so far, which share one allowance of images. */
export async function shownResult(
  call: ToolCall,
  { text, images = [] }: Shown,
  earlier: ToolResult[],
): Promise<ToolResult> {
  const room =
    IMAGES_PER_TURN - earlier.flatMap(({ content }) => content).filter(({ type }) => type === 'image').length;
  const left = images.length > room ? `\n[Image left out: one turn shows at most ${IMAGES_PER_TURN}.]` : '';
  const said = textBlock(shorten(text.trim() ? text : '(no output)', LONGEST_RESULT) + left);
  return { type: 'tool_result', tool_use_id: call.id, content: [said, ...(await imageBlocks(images.slice(0, room)))] };
}

/** The mistake if `error` is the model's; rethrows one that is ours. */
export function mistakeIn(error: unknown): ToolError {
  if (error instanceof ToolError) return error;
  throw error;
}

/** A call in a few words, for the event log. */
export function describeCall({ name, input }: ToolCall): string {
  const { command, path, criterion, code, start } = input as Record<string, unknown>;
  const words = [command, path, criterion ?? code, start].filter((word) => typeof word === 'string');
  return oneLine(path ? words.join(' ') : [name, ...words].join(' '), 160);
}

export const digestOf = (calls: ToolCall[]): string =>
  createHash('sha1')
    .update(JSON.stringify(calls.map(({ name, input }) => [name, input])))
    .digest('base64')
    .slice(0, 8);

export const CIRCLING = { warnAfter: 9, stopAfter: 18, distinct: 3 };

/** How many of the latest turns made no more than the same few calls. */
export function circlingTurns(recentCalls: string[]): number {
  const seen = new Set<string>();
  return recentCalls.length - 1 - recentCalls.findLastIndex((digest) => seen.add(digest).size > CIRCLING.distinct);
}
