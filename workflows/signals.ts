import { defineSignal, setDefaultSignalHandler, setHandler } from '@temporalio/workflow';
import { type Decision, DECISION_NAMES, type DecisionName, readDecision, ruleOn } from '../core/domain/decision.js';
import { oneLine } from '../core/domain/text.js';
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

function ignore(publisher: Publisher, name: string, objection: string): void {
  publisher.update(
    {},
    { type: 'ignored', decision: oneLine(name, 40), text: oneLine(`Ignored ${oneLine(name, 40)}: ${objection}.`, 500) },
  );
}

/** A decision applies now or never: none is saved up to answer a later wait. */
export function decide(publisher: Publisher, decision: Decision): void {
  const ruling = ruleOn(publisher.state, decision);
  if ('objection' in ruling) return ignore(publisher, decision.name, ruling.objection);
  const { name, guidance, note } = decision;
  const by = decision.by || 'a Temporal user';
  const text = oneLine([`${name}, by ${by}`, guidance ?? note].filter(Boolean).join(': '), 2200);
  publisher.update(ruling, { type: 'decision', decision: name, by, text }, guidance);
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
