import { randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import type { Grader } from '../../core/checks/contract.js';
import type { Check, Kept } from '../../core/domain/round.js';
import { standing } from '../../core/domain/verdict.js';
import type { Shown } from '../../core/sandbox/contract.js';
import type { Job } from '../services.js';

type Runnable = Kept['checks'][number];

/** Enough to keep the grader's lanes busy. */
const AT_ONCE = 6;

/** Every run of a check in one evaluation. Each is stored as it ends, so a resume repeats none. */
export class CheckBook {
  readonly checks: Check[] = [];
  /** The stored names of the runs since the replay. */
  readonly names: string[] = [];
  helpers: string;

  constructor(
    private readonly job: Job,
    private readonly grader: () => Promise<Grader>,
    private readonly kept: Kept,
  ) {
    this.helpers = kept.helpers;
  }

  private async execute(
    name: string,
    { criterion, code, controlled }: Runnable,
    replayed: boolean,
  ): Promise<{ check: Check; shown: Shown }> {
    const { records, key, stopping, ledger } = this.job;
    stopping.throwIfAborted();
    const grader = await this.grader();
    const { shown, ...run } = await grader[controlled ? 'replay' : 'prove']({ code, helpers: this.helpers });
    const check: Check = { criterion, code, ...run, replayed, controlled: controlled || run.outcome === 'proof' };
    // A worker that froze meanwhile saw its timeouts expire, and must not record that as the app's failure.
    await ledger.write();
    await records.check(key, name).write(check);
    const told = { proof: 'holds', weak: 'passes but proves nothing', failed: 'fails' }[check.outcome];
    await records.emit({
      type: 'check',
      criterion,
      outcome: check.outcome,
      replayed,
      text: `${replayed ? 'Replayed' : 'New'} check of ${criterion} ${told}.`,
    });
    return { check, shown };
  }

  /** Waits for all, even after a failure, so that none is still running when the grader closes. */
  private async each<Item, Result>(
    items: Item[],
    action: (item: Item, index: number) => Promise<Result>,
  ): Promise<Result[]> {
    const limit = pLimit(AT_ONCE);
    const running = items.map((item, at) => limit(() => action(item, at)));
    await Promise.allSettled(running);
    return Promise.all(running);
  }

  /** Runs the checks kept from earlier rounds, with no model call. */
  async replay(): Promise<void> {
    const { records, key } = this.job;
    const replays = await this.each(this.kept.checks, async (kept, at) => {
      const name = `replay-${at}`;
      return (await records.check(key, name).find()) ?? (await this.execute(name, kept, true)).check;
    });
    this.checks.push(...replays);
  }

  async load(names: string[]): Promise<void> {
    this.checks.push(...(await this.each(names, (name) => this.job.records.check(this.job.key, name).read())));
    this.names.push(...names);
  }

  async run(runnable: Runnable, replayed = false): Promise<{ check: Check; shown: Shown }> {
    const name = randomUUID();
    const result = await this.execute(name, runnable, replayed);
    this.checks.push(result.check);
    this.names.push(name);
    return result;
  }

  /** Proofs ship with the helpers as they end up, so those that call a helper are run again when it changes. */
  async saveHelpers(helpers: string): Promise<Check[]> {
    const before = this.helpers;
    this.helpers = helpers;
    if (helpers.includes(before)) return [];
    const declared = [...before.matchAll(/\b(?:function\*?|const|let|var|class)\s+([\w$]+)/g)].map(([, name]) => name);
    const affected = standing(this.checks).filter(
      ({ code, outcome, replayed }) =>
        (outcome === 'proof' || replayed) && code.match(/[\w$]+/g)?.some((word) => declared.includes(word)),
    );
    return this.each(affected, async (check) => (await this.run(check, check.replayed)).check);
  }
}
