// Holds each request until a player answers it.
import { EventEmitter, once } from 'node:events';
import { UserError } from '../../core/domain/errors.js';
import { digest } from '../api/signatures.js';
import { FINISHING_TOOLS, HANDOFF_TOOL, type Step, textOf } from '../conversation.js';
import type { Model, ModelRequest } from '../model.js';
import { readYaml, WrittenTurn } from '../recording.js';
import { Screen } from './render.js';

export const SIDES = ['builder', 'evaluator', 'app'] as const;
export interface Seat {
  side: (typeof SIDES)[number];
  player: string;
}

const SIDE_OF: Record<Step, Seat['side']> = {
  plan: 'builder',
  propose: 'builder',
  generate: 'builder',
  review: 'evaluator',
  evaluate: 'evaluator',
  app: 'app',
};
const ENDS_A_CONTEXT: string[] = [...Object.values(FINISHING_TOOLS), HANDOFF_TOOL];

export const REPLY_EXAMPLE = `text: Optional prose.
calls:
  - name: bash
    input:
      command: |
        echo "block scalars need no escaping"`;

interface Exchange {
  id: string;
  context: string;
  request: ModelRequest;
}

interface Player {
  screen: Screen;
  /** Shown and not yet answered. */
  holding?: Exchange & { shown: string };
  /** The exchange whose tool results they are waiting for. */
  following?: Exchange;
}

export class Relay {
  readonly #waiting = new Map<string, Exchange>();
  /** Kept so that a repeated request is answered without asking the player twice. */
  readonly #answers = new Map<string, WrittenTurn>();
  readonly #owners = new Map<string, Player>();
  readonly #players = new Map<string, Player>();
  readonly #changes = new EventEmitter().setMaxListeners(0);
  #over = false;

  constructor(
    private readonly imageFolder: string,
    private readonly onTurn: (request: ModelRequest, turn: WrittenTurn) => Promise<void>,
  ) {}

  readonly model: Model = async (request) => {
    const { step, opening, body, wants = '', signal } = request;
    const context = digest(step, opening, textOf(body.system));
    const id = digest(
      context,
      wants,
      String(body.messages.length),
      ...body.messages.map(({ content }) => textOf(content)),
    );
    if (!this.#answers.has(id)) this.#waiting.set(id, { id, context, request });
    this.#changes.emit('change');
    for (;;) {
      const answer = this.#answers.get(id);
      if (answer) return answer;
      await once(this.#changes, 'change', { signal });
    }
  };

  /** Waits until `signal` aborts. Shows the same request again for as long as it has no reply. */
  async next(seat: Seat, signal: AbortSignal): Promise<string> {
    const player = this.#player(seat);
    while (!signal.aborted) {
      if (this.#over) return 'The build is over.';
      const shown = player.holding?.shown ?? this.#take(seat, player);
      if (shown) return shown;
      await once(this.#changes, 'change', { signal }).catch(() => undefined);
    }
    // Their conversation may have been cancelled, so next time they may take up another.
    player.following = undefined;
    return 'Nothing yet. Run `next` to go on waiting.';
  }

  async reply(seat: Seat, yaml: string): Promise<void> {
    const player = this.#player(seat);
    const exchange = player.holding;
    if (!exchange) throw new UserError(`No request has been shown to the ${seat.side} side: run \`next\` first.`);
    const turn = readYaml(
      WrittenTurn,
      yaml,
      `Nothing was sent and the request still waits. A reply looks like\n\n${REPLY_EXAMPLE}\n\nThis one`,
    );
    if (exchange.request.wants === 'summary' && turn.calls?.length) {
      throw new UserError('This request asks for a summary: reply again with `text` only.');
    }
    player.holding = undefined;
    player.following = turn.calls?.some(({ name }) => !ENDS_A_CONTEXT.includes(name)) ? exchange : undefined;
    this.#waiting.delete(exchange.id);
    this.#answers.set(exchange.id, turn);
    this.#changes.emit('change');
    await this.onTurn(exchange.request, turn);
  }

  end(): void {
    this.#over = true;
    this.#changes.emit('change');
  }

  #player({ side, player: name }: Seat): Player {
    const player = this.#players.get(`${side} ${name}`) ?? { screen: new Screen(this.imageFolder) };
    this.#players.set(`${side} ${name}`, player);
    return player;
  }

  /** A conversation stays with the player who first saw it, and they finish it before they are given another. */
  #take({ side }: Seat, player: Player): string | undefined {
    const open = [...this.#waiting.values()].filter(
      ({ request }) => SIDE_OF[request.step] === side && !request.signal.aborted,
    );
    const { following } = player;
    const exchange =
      open.find(({ context }) => this.#owners.get(context) === player && context === (following?.context ?? context)) ??
      open.find(
        ({ context, request }) =>
          !this.#owners.has(context) && (!following || (request.key && request.key === following.request.key)),
      );
    if (!exchange) return undefined;
    const isNew = !this.#owners.has(exchange.context) || exchange.request.replies.length === 0;
    this.#owners.set(exchange.context, player);
    player.holding = { ...exchange, shown: player.screen.render(exchange.request, isNew) };
    return player.holding.shown;
  }
}
