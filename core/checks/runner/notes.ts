import { shorten } from '../../domain/text.js';

const MAX_NOTES = 200;
const MAX_NOTE_LENGTH = 16_000;

/** A bounded list of lines, in which a repeated one is counted and not repeated. */
export class Notes {
  private kept: { text: string; count: number }[] = [];
  private dropped = 0;

  add(note: string): void {
    const text = shorten(note, MAX_NOTE_LENGTH);
    const last = this.kept.at(-1);
    if (last?.text === text) last.count++;
    else if (this.kept.length < MAX_NOTES) this.kept.push({ text, count: 1 });
    else this.dropped++;
  }

  take(): string[] {
    const lines = this.kept.map(({ text, count }) => (count > 1 ? `${text} (${count} times)` : text));
    if (this.dropped) lines.push(`… and ${this.dropped} more`);
    [this.kept, this.dropped] = [[], 0];
    return lines;
  }
}
