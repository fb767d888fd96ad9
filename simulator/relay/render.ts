// Shows one player what is new to them in a request.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Block, Message } from '../api/request.js';
import { digest } from '../api/signatures.js';
import { type Conversation, textOf } from '../conversation.js';
import { toYaml } from '../recording.js';

const section = (title: string, text: string): string => `--- ${title} ---\n${text}`;

export class Screen {
  readonly #shown = new Map<string, string>();

  constructor(private readonly imageFolder: string) {}

  render({ body, step, key, replies, news, wants }: Conversation, isNewContext: boolean): string {
    const names = new Map(
      replies.flatMap(({ content }) =>
        content.flatMap((block) => (block.type === 'tool_use' ? [[block.id, block.name] as const] : [])),
      ),
    );
    const show = (content: Message['content']): string =>
      content.flatMap((block) => this.#block(block, names)).join('\n');
    const parts = [`=== ${key || step}, turn ${replies.length + 1}${isNewContext ? ', new context' : ''} ===`];
    if (isNewContext) {
      parts.push(
        this.#unlessUnchanged(step, 'system', textOf(body.system)),
        this.#unlessUnchanged(step, 'tools', body.tools.map((tool) => JSON.stringify(tool)).join('\n')),
        ...body.messages.map(({ role, content }) => section(role, show(content))),
      );
    } else parts.push(show(news));
    if (wants === 'summary') {
      parts.push(
        section('compaction: reply with text only', body.compaction?.instructions ?? 'Summarize the conversation.'),
      );
    }
    return parts.join('\n\n');
  }

  #unlessUnchanged(step: string, title: string, text: string): string {
    const unchanged = this.#shown.get(`${step} ${title}`) === text;
    this.#shown.set(`${step} ${title}`, text);
    return section(title, unchanged ? `(as in your last ${step} context)` : text);
  }

  #block(block: Block, names: Map<string, string>): string[] {
    switch (block.type) {
      case 'tool_result': {
        const title = `${block.is_error ? 'error from' : 'result of'} ${names.get(block.tool_use_id)}`;
        return [section(title, block.content.flatMap((part) => this.#block(part, names)).join('\n')), '--- end ---'];
      }
      case 'image': {
        const { data, media_type: type } = block.source;
        const path = join(this.imageFolder, `image-${digest(data).slice(0, 12)}.${type.slice('image/'.length)}`);
        writeFileSync(path, data, 'base64');
        return [`[image: ${path}]`];
      }
      case 'tool_use':
        return [toYaml({ name: block.name, input: block.input })];
      case 'document':
        return [toYaml(block)];
      case 'text':
      case 'compaction':
        return [textOf([block])];
      default:
        return [];
    }
  }
}
