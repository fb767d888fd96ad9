import { useMutation } from '@tanstack/react-query';
import { useState } from 'react';
import type { Decision, DecisionName } from '../../../core/domain/decision.js';
import { buildQuery } from '../queries.js';
import { api, queryClient } from '../session.js';

const STORED_NAME = 'autobuild.name';

const DONE: Record<DecisionName, string> = {
  ship: 'Sent: ship.',
  retry: 'Sent: go on.',
  abandon: 'Sent: abandon.',
  steer: 'Sent. The agent reads it at its next turn.',
  pause: 'Sent. The build pauses once the model call in flight is in.',
  resume: 'Sent: resume.',
};

/** `wait` is the one that the build is at now. Under a later card there is no receipt: it would seem to answer that one. */
function receiptFor(sent: Decision, wait: number | undefined): string {
  if (wait === undefined) return DONE[sent.name];
  return wait === sent.wait ? `${DONE[sent.name]} It takes effect when a worker picks it up.` : '';
}

/** It outlives each card, so a wait that ends under the reader's thumb takes neither their words nor the refusal. */
export interface Decisions {
  send: (decision: Decision) => void;
  busy: boolean;
  error: Error | null;
  outcome: string;
  guidance: string;
  setGuidance: (guidance: string) => void;
  name: string;
  setName: (name: string) => void;
}

export function useDecisions(id: string, wait: number | undefined): Decisions {
  const [guidance, setGuidance] = useState('');
  const [name, setName] = useState(() => localStorage.getItem(STORED_NAME) ?? '');
  const sending = useMutation({
    mutationFn: ({ name: decision, ...body }: Decision) =>
      api().decide(id, decision, { ...body, by: name.trim() || undefined }),
    onSuccess(_build, decision) {
      localStorage.setItem(STORED_NAME, name);
      if (decision.guidance) setGuidance('');
    },
    onSettled: () => queryClient.invalidateQueries({ queryKey: buildQuery(id).queryKey }),
  });

  const sent = sending.isSuccess && sending.variables;
  return {
    send: sending.mutate,
    busy: sending.isPending,
    error: sending.error,
    outcome: sending.isPending ? 'Sending…' : sent ? receiptFor(sent, wait) : '',
    guidance,
    setGuidance,
    name,
    setName,
  };
}
