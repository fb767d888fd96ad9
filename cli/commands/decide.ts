import type { ApiClient } from '../../api/client.js';
import { BuildFilter } from '../../api/schemas.js';
import type { Build } from '../../core/domain/build.js';
import { DECISION_BODIES, type DecisionName } from '../../core/domain/decision.js';
import { UserError } from '../../core/domain/errors.js';
import { hasEnded } from '../../core/domain/state.js';
import { poll } from '../../core/poll.js';
import { readSettings } from '../../core/settings.js';
import { type Link, withService } from '../connection/link.js';
import { eachBuild } from '../each-build.js';
import { checkFlags, itemsOf, numberOf } from '../flags.js';
import { statusText } from '../following/summary.js';
import { tell } from '../terminal/output.js';
import { userName } from '../user-name.js';

type TextFlag = 'waitingFor' | 'team' | 'parent' | 'wait' | 'note' | 'guidance' | 'budget' | 'timeLimit';
type DecisionFlags = Partial<Record<TextFlag, string>> & { waive?: string[]; json?: boolean };

const POLL_MS = 200;
/** A private service stops with the command, so nothing would finish the job afterwards. */
const PRIVATE_ENDING_MS = 60_000;

function bodyOf(name: DecisionName, { note, guidance, timeLimit, wait, budget, waive }: DecisionFlags) {
  const fields = {
    note,
    guidance,
    timeLimit,
    wait: numberOf(wait),
    budgetUsd: numberOf(budget),
    waive: itemsOf(waive),
  };
  const given = Object.entries(fields).filter(([, value]) => value !== undefined);
  return checkFlags(DECISION_BODIES[name], { ...Object.fromEntries(given), by: userName() });
}

function filterOf(ids: string[], { waitingFor, team, parent, wait }: DecisionFlags): BuildFilter | undefined {
  if (ids.length > 0 === (waitingFor !== undefined)) {
    throw new UserError('Name the builds either by their ids or with --waiting-for; `autobuild list` shows them.');
  }
  if (wait !== undefined && ids.length !== 1) throw new UserError("--wait numbers one build's wait; give one id.");
  if (waitingFor !== undefined) return checkFlags(BuildFilter, { waitingFor, team, parent });
  if (team !== undefined || parent !== undefined) {
    throw new UserError('--team and --parent narrow --waiting-for; leave them out when you give ids.');
  }
  return undefined;
}

/** Each build with the wait that it is at now, so that the decision cannot answer a later one. */
async function listedWaits(api: ApiClient, filter: BuildFilter): Promise<Map<string, number | undefined>> {
  const { builds } = await api.list({ ...filter, limit: Infinity });
  if (builds.length === 0) tell(`No build waits for ${filter.waitingFor}.`);
  return new Map(builds.map(({ id, wait }) => [id, wait ?? undefined]));
}

async function approvalWait(api: ApiClient, id: string): Promise<number> {
  const build = await api.build(id);
  if (build.card?.reason === 'approval') return build.card.wait;
  throw new UserError(`The build is ${statusText(build)}, so it has no plan to approve.`);
}

/** The build once it has ended or, if that takes too long, as it is. */
const ending = ({ api, isPrivate }: Link, { id }: Build): Promise<Build> =>
  poll(
    () => api.build(id),
    ({ status }) => hasEnded(status),
    { forMs: isPrivate ? PRIVATE_ENDING_MS : undefined, everyMs: POLL_MS },
  );

export async function decide(command: DecisionName | 'approve', ids: string[], flags: DecisionFlags): Promise<void> {
  const name = command === 'approve' ? 'retry' : command;
  const body = bodyOf(name, flags);
  const filter = filterOf(ids, flags);
  const beforeStart = async (): Promise<void> => {
    if (readSettings().ANTHROPIC_API_KEY) return;
    throw new UserError('No service is running to take the decision; set ANTHROPIC_API_KEY, so that one can start.');
  };

  await withService({ start: 'worker', worksOn: ({ id }) => ids.includes(id), beforeStart }, async (link) => {
    const { api } = link;
    const waits = filter ? await listedWaits(api, filter) : new Map(ids.map((id) => [id, body.wait]));
    const send = async (id: string): Promise<{ build: Build }> => {
      const approved = command === 'approve' ? await approvalWait(api, id) : undefined;
      const build = await api.decide(id, name, { ...body, wait: waits.get(id) ?? approved });
      return { build: name === 'ship' || name === 'abandon' ? await ending(link, build) : build };
    };
    await eachBuild([...waits.keys()], flags, send, ({ build }) => `${command} sent; it is ${statusText(build)}.`);
  });
}
