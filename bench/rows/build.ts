// The bill for a whole build. The peer is given autobuild's own order of work: a fresh session for each step.
import { dollars } from '../../core/domain/text.js';
import type { Turn } from '../../simulator/model.js';
import type { Call } from '../../simulator/server.js';
import { check, say, together } from '../../simulator/turns.js';
import { BILL_PARTS, billOf, isRefresh, lostToExpiry, promptTokens } from '../bill.js';
import { against, count, type Figure, sum } from '../figures.js';
import type { Move } from '../player.js';
import { type Browser, Peer } from '../sides/peer.js';
import { Product } from '../sides/product.js';
import { criterionFlow, ONE_BY_ONE, oneByOne, playwrightCode, RUN_CODE, runCode, withApp } from '../todo-app.js';
import { type Verifier, wholeBuild } from '../whole-build.js';

interface Billed {
  calls: Call[];
  generator: Call[];
  /** For each evaluation, the calls that verified earlier criteria again. */
  again: Call[][];
}

const replaying: Verifier = {
  first(id) {
    const flow = criterionFlow(id);
    const code = `${playwrightCode(flow)}\nawait expect(page.locator('li label')).toHaveText('${flow.outcome}');`;
    return [{ label: 'first', turn: check(id, code) }];
  },
  again: () => [],
};

function clicking(url: string): Verifier {
  const moves = (label: string, id: string): Move[] => {
    const flow = criterionFlow(id);
    const turns = oneByOne(flow, url);
    return turns.map((turn) => ({ label, turn, expects: turn === turns.at(-1) ? { text: flow.outcome } : {} }));
  };
  return { first: (id) => moves('first', id), again: (ids) => ids.flatMap((id) => moves('again', id)) };
}

/** All earlier criteria go in one turn, a call for each. */
function coding(url: string): Verifier {
  const turn = (id: string): Turn => runCode(criterionFlow(id), url, "page.locator('li label').textContent()");
  const moves = (label: string, ids: string[]): Move[] =>
    ids
      .slice(-1)
      .map((id) => ({ label, turn: together(...ids.map(turn)), expects: { text: criterionFlow(id).outcome } }));
  return { first: (id) => moves('first', [id]), again: (ids) => moves('again', ids) };
}

async function buildWithProduct(product: Product): Promise<Billed & { replays: number }> {
  const steps = wholeBuild(product.hands, replaying);
  const player = product.cast(steps.flatMap(({ moves, finish }) => [...moves, { label: 'finish', turn: finish }]));
  const id = await product.begin(player, { density: 'full' });
  const { verdict, rounds } = await product.shipped(id);
  if (verdict !== 'PASS' || rounds.length !== 8) throw new Error(`It shipped ${verdict} in round ${rounds.length}.`);

  const { events } = await product.api.events(id, { tail: 200, limit: 200 });
  const lastStep = events.slice(events.findLastIndex((event) => event.type === 'step' && event.phase === 'evaluate'));
  const replays = lastStep.filter((event) => event.type === 'check' && event.replayed && event.outcome === 'proof');
  const [from = '', to = ''] = [lastStep[0]?.at, replays.at(-1)?.at];
  const meanwhile = player.played.map(({ askedAt }) => askedAt >= Date.parse(from) && askedAt <= Date.parse(to));
  const { calls } = product.simulator;
  return {
    calls,
    generator: calls.filter(({ step }) => step === 'generate'),
    replays: replays.length,
    again: [calls.filter((call) => !isRefresh(call)).filter((_, at) => meanwhile[at])],
  };
}

async function buildWithPeer(peer: Peer, browser: Browser, verifier: Verifier): Promise<Billed> {
  const { calls } = peer.simulator;
  const generator: Call[] = [];
  const again: Call[][] = [];
  for (const { brief, does, moves, finish } of wholeBuild(peer.hands, verifier)) {
    // It has no finishing tool, so it says the same in its last reply.
    const ending: Move['turn'] = async (request) =>
      say(JSON.stringify((typeof finish === 'function' ? await finish(request) : finish).calls?.[0]?.input));
    const player = peer.cast([...moves, { label: 'finish', turn: ending }]);
    const before = calls.length;
    // A round fits in this window, and only generators pause for long.
    const tuning = { autoCompactWindow: 150_000, promptCacheTtl: does === 'generate' ? '1h' : '5m' } as const;
    await peer.session(player, { brief, tuning, ...(does === 'evaluate' && { browser }) });
    if (does === 'generate') generator.push(...calls.slice(before));
    if (does === 'evaluate') again.push(calls.slice(before).filter((_, at) => player.played[at]?.label === 'again'));
  }
  return { calls, generator, again };
}

export const buildBill = (): Promise<Figure[]> =>
  withApp(async (url) => {
    // The wait after each action changes no byte, and would take a quarter of an hour.
    const unhurried = (browser: Browser): Browser => ({
      ...browser,
      flags: [...browser.flags, '--timeout-settle', '0'],
    });
    const [ours, usual, tuned] = await Promise.all([
      new Product(true).use(buildWithProduct),
      new Peer('default').use((peer) => buildWithPeer(peer, unhurried(ONE_BY_ONE), clicking(url))),
      new Peer('tuned').use((peer) => buildWithPeer(peer, unhurried(RUN_CODE), coding(url))),
    ]);
    const lastAgain = ({ again }: Billed): number =>
      sum((again.at(-1) ?? []).map((call) => promptTokens(call) + call.usage.output));
    const bill = billOf(ours.calls);
    const part = (name: string, usdOf: (side: Billed) => number): Figure => ({
      work: `… of which for ${name}`,
      ours: dollars(usdOf(ours)),
      peer: `${dollars(usdOf(usual))}; tuned ${dollars(usdOf(tuned))}`,
    });
    return [
      against('Bill for a whole build, default peer', dollars, bill, billOf(usual.calls), 0.5),
      against('… tuned peer', dollars, bill, billOf(tuned.calls), 0.8),
      part('generating', ({ generator }) => billOf(generator)),
      part('expired cache entries', ({ generator }) => lostToExpiry(generator)),
      ...BILL_PARTS.map(({ name, usdOf }) => part(name, ({ calls }) => usdOf(calls))),
      {
        work: `Model tokens to verify ${ours.replays} proven criteria again`,
        ours: count(lastAgain(ours)),
        peer: `${count(lastAgain(usual))}; tuned ${count(lastAgain(tuned))}`,
        target: { text: 'none', met: ours.replays === 60 && lastAgain(ours) === 0 },
      },
    ];
  });
