import { CancellationScope, defineSignal, setDefaultSignalHandler, setHandler } from '@temporalio/workflow';
import {
  type Decision,
  DECISION_NAMES,
  decisionEvent,
  type DecisionName,
  readDecision,
  ruleOn,
} from '../core/domain/decision.js';
import { oneLine } from '../core/domain/text.js';
import { control } from './activity-proxies.js';
import type { Publisher } from './publisher.js';

/** Shown beside each name in the Temporal UI's "Send a Signal" dialog. */
const DESCRIPTIONS: Record<DecisionName, string> = {
  ship: 'End the build now with its best graded commit. No data needed.',
  retry:
    'Continue a waiting build. Data: nothing, "guidance in quotes", or {"guidance":"…","budgetUsd":150,"timeLimit":"8h","waive":["C3"]}.',
  abandon: 'Stop spending and end the build; its records stay. No data needed.',
  steer: 'Guide the running agent from its next turn on. Data: "guidance in quotes".',
  pause: 'Park the build after the model call in flight. No data needed.',
  resume: 'Continue a paused build. No data needed.',
};

function ignore(publisher: Publisher, name: string, objection: string, by?: string): void {
  publisher.update(
    {},
    {
      type: 'ignored',
      decision: oneLine(name, 40),
      by,
      text: oneLine(`Ignored ${oneLine(name, 40)}: ${objection}.`, 500),
    },
  );
}

/** A decision applies now or never: none is saved up to answer a later wait. */
export function decide(publisher: Publisher, decision: Decision, grantedUsd = 0): void {
  const ruling = ruleOn(publisher.state, decision);
  if ('objection' in ruling) return ignore(publisher, decision.name, ruling.objection);
  const { batch } = publisher.build;
  const capUsd = ruling.limits?.budgetUsd ?? 0;
  if (batch && capUsd > Math.max(publisher.state.limits.budgetUsd, grantedUsd)) {
    void CancellationScope.nonCancellable(() => askBatchFirst(publisher, batch, decision, capUsd));
  } else publisher.update(ruling, decisionEvent(decision), decision.guidance);
}

/** A higher cap comes out of the batch's pool. The build may move on meanwhile, so the decision is ruled on again. */
async function askBatchFirst(publisher: Publisher, batch: string, decision: Decision, capUsd: number): Promise<void> {
  const wait = publisher.state.wait?.id;
  const objection = await control('Ask the batch for a higher cap').askForCap(batch, {
    id: publisher.build.id,
    capUsd,
  });
  if (objection) ignore(publisher, decision.name, objection, decision.by);
  else decide(publisher, { ...decision, wait }, capUsd);
}

export function listenForDecisions(publisher: Publisher): void {
  for (const name of DECISION_NAMES) {
    const handler = (payload?: unknown): void => {
      const decision = readDecision(name, payload);
      if ('objection' in decision) ignore(publisher, name, decision.objection);
      else decide(publisher, decision);
    };
    setHandler(defineSignal<[unknown?]>(name), handler, { description: DESCRIPTIONS[name] });
  }
  setDefaultSignalHandler((name) => ignore(publisher, name, `the signals are ${DECISION_NAMES.join(', ')}`));
}
