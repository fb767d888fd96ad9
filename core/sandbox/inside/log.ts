import { closeSync, fstatSync, ftruncateSync, mkdirSync, openSync, readSync, rmSync, writeSync } from 'node:fs';
import { dirname } from 'node:path';
import { clip, headOf, tailOf } from './clip.js';

const LARGEST_BYTES = 8 * 2 ** 20;
const KEPT_AT_EACH_END_BYTES = 2 ** 20;
const DROPPED = Buffer.from('\n[… older output was dropped here to keep this log small …]\n');

/** One command's output, in a file that the agent can read and that never grows past a few megabytes. */
export class Log {
  /** Whether someone was told the path, so that the file must stay. */
  kept = false;
  private readonly fd: number;
  private size: number;

  constructor(readonly path: string) {
    // Reads go through the descriptor, so a command that empties /tmp still gets its output.
    mkdirSync(dirname(path), { recursive: true });
    this.fd = openSync(path, 'a+');
    this.size = fstatSync(this.fd).size;
  }

  append(chunk: Buffer): void {
    if (this.size + chunk.length > LARGEST_BYTES) {
      const tail = this.read(this.size - KEPT_AT_EACH_END_BYTES, KEPT_AT_EACH_END_BYTES);
      ftruncateSync(this.fd, KEPT_AT_EACH_END_BYTES);
      this.size = KEPT_AT_EACH_END_BYTES + writeSync(this.fd, Buffer.concat([DROPPED, tail]));
    }
    this.size += writeSync(this.fd, chunk);
  }

  /** All of it if it fits in `bytes` once tidied, else its head and tail around a pointer to the file. */
  excerpt(bytes: number, tidy: (text: string) => string = String): string {
    // Tidying can shrink the text, so more is read than will be shown.
    const span = 4 * bytes;
    const whole = this.size <= 2 * span;
    const head = tidy(this.read(0, whole ? this.size : span).toString());
    if (whole && Buffer.byteLength(head) <= bytes) return head;

    this.kept = true;
    const gap = `\n[… the middle is left out; search or page through ${this.path} (${this.size} bytes) for it …]\n`;
    // A little is left for the notes that follow a result.
    const room = Math.floor(bytes * 0.9);
    if (whole) return clip(head, room, gap);
    const tail = tidy(this.read(this.size - span, span).toString());
    return headOf(head, Math.floor(room / 3)) + gap + tailOf(tail, Math.floor((2 * room) / 3));
  }

  close(): void {
    closeSync(this.fd);
    if (!this.kept) rmSync(this.path, { force: true });
  }

  private read(position: number, length: number): Buffer {
    const buffer = Buffer.allocUnsafe(length);
    return buffer.subarray(0, readSync(this.fd, buffer, 0, length, position));
  }
}
