import { hash, randomUUID } from 'node:crypto';
import pLimit from 'p-limit';
import type { Gateway } from '../../core/agent/gateway.js';
import { declaredNames, wordsOf } from '../../core/checks/kit/code.js';
import type { Grader } from '../../core/checks/contract.js';
import { ToolError } from '../../core/domain/errors.js';
import type { Check, Kept } from '../../core/domain/round.js';
import { secretsIn } from '../../core/domain/secrets.js';
import { standing } from '../../core/domain/verdict.js';
import type { Shown } from '../../core/sandbox/contract.js';
import type { Job } from '../services.js';

type Runnable = Kept['checks'][number];
type How = Pick<Check, 'replayed' | 'rerun'>;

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
    private readonly gateway: Gateway,
    private readonly kept: Kept,
  ) {
    this.helpers = kept.helpers;
  }

  private async execute(
    name: string,
    { criterion, code, controlled }: Runnable,
    how: How,
  ): Promise<{ check: Check; shown: Shown }> {
    const { records, key, stopping, ledger } = this.job;
    stopping.throwIfAborted();
    const grader = await this.grader();
    const startedAt = Date.now();
    const { shown, ...run } = await grader[controlled && !how.rerun ? 'replay' : 'prove']({
      code,
      helpers: this.helpers,
    });
    if (run.outcome === 'failed') this.gateway.assertServedSince(startedAt);
    const { replayed } = how;
    const check: Check = {
      criterion,
      code,
      ...run,
      ...how,
      controlled: run.outcome === 'proof' || (controlled && run.outcome === 'failed'),
    };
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
  private async each<Item, Result>(items: Item[], action: (item: Item) => Promise<Result>): Promise<Result[]> {
    const limit = pLimit(AT_ONCE);
    const running = items.map((item) => limit(() => action(item)));
    await Promise.allSettled(running);
    return Promise.all(running);
  }

  /** Runs the checks kept from earlier rounds, with no model call. */
  async replay(): Promise<void> {
    const { records, key } = this.job;
    const replays = await this.each(this.kept.checks, async (kept) => {
      // Not named by position: waiving a criterion while the step is parked shortens the list.
      const name = `replay-${hash('sha256', `${kept.criterion} ${kept.code}`).slice(0, 20)}`;
      return (await records.check(key, name).find()) ?? (await this.execute(name, kept, { replayed: true })).check;
    });
    this.checks.push(...replays);
  }

  /** Checks and helpers ship with the app. */
  refuseSecretsIn(code: string): void {
    const [name] = secretsIn([code], this.job.order.settings);
    if (name)
      throw new ToolError(
        `Nothing was done: the code holds the value of ${name}, which must not ship. Read it with sh('printenv ${name}').`,
      );
  }

  async load(names: string[]): Promise<void> {
    this.checks.push(...(await this.each(names, (name) => this.job.records.check(this.job.key, name).read())));
    this.names.push(...names);
  }

  async run(runnable: Runnable, how: How = { replayed: false }): Promise<{ check: Check; shown: Shown }> {
    const name = randomUUID();
    const result = await this.execute(name, runnable, how);
    this.checks.push(result.check);
    this.names.push(name);
    return result;
  }

  /**
   * Proofs ship with the helpers as they end up, so those that call one are proven again unless helpers were only added.
   * That includes the control, since a helper may hold a check's only assertion.
   */
  async saveHelpers(helpers: string): Promise<Check[]> {
    const before = this.helpers;
    const declared = declaredNames(before);
    const callsOne = (code: string): boolean => wordsOf(code).some((word) => declared.includes(word));
    const added = helpers.replace(before, '');
    const onlyAdds = helpers.includes(before) && !declaredNames(added).some((name) => declared.includes(name));
    this.helpers = helpers;
    if (onlyAdds) return [];
    const affected = standing(this.checks).filter(
      ({ code, outcome, replayed }) => (outcome === 'proof' || replayed) && callsOne(code),
    );
    return this.each(
      affected,
      async (check) => (await this.run(check, { replayed: check.replayed, rerun: true })).check,
    );
  }
}
