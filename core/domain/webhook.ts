// What webhooks say. Each message has an id that names its occasion, so announcing one twice sends it once.
import type { Batch } from './batch.js';
import type { Build } from './build.js';
import { cardText, type DecisionCard } from './card.js';
import { progressText } from './pool.js';
import { dollars } from './text.js';

export interface WebhookMessage {
  id: string;
  payload: {
    type: string;
    timestamp: string;
    /** For chat tools, which show a field of this name. */
    text: string;
    data:
      | { url: string; build: Omit<Build, 'card' | 'rounds' | 'usage' | 'run'>; card: DecisionCard | null }
      | { url: string; batch: Omit<Batch, 'builds'> };
  };
}

const fullWidth = (sign: string): string => String.fromCharCode(sign.charCodeAt(0) + 0xfee0);

/** Chat tools share no way of escaping, so the signs that make mentions, links and markup become look-alikes. */
export const quoteChat = (text: string): string =>
  text
    .replace(/\s+/g, ' ')
    .replace(/[\p{Cc}\p{Cf}]/gu, '')
    .replace(/[<>&@#*_~`|[\]\\]|:(?=\S)|\/(?=\/)/g, fullWidth)
    .replace(/\.(?=\p{L})/gu, '\u2024');

function aboutBuild(
  { card, rounds: _rounds, usage: _usage, run: _run, ...build }: Build,
  dashboardUrl: string,
  { occasion, type, headline, details }: { occasion: string; type: string; headline: string; details: string },
): WebhookMessage {
  const url = `${dashboardUrl}/builds/${build.id}`;
  const text = [`"${quoteChat(build.title)}" (team ${build.team}) ${headline}.`, details, url].join('\n\n');
  return {
    id: `${build.id}-${occasion}`,
    payload: { type, timestamp: new Date().toISOString(), text, data: { url, build, card } },
  };
}

const spent = ({ costUsd, budgetUsd }: Build): string => `Spent ${dollars(costUsd)} of ${dollars(budgetUsd)}.`;

/** For a build that waits or has ended. */
export function statusMessage(build: Build, dashboardUrl: string): WebhookMessage {
  const { card, status, verdict } = build;
  const type = `build.${status}`;
  if (card) {
    const details = cardText(card, quoteChat);
    return aboutBuild(build, dashboardUrl, { occasion: `wait-${card.wait}`, type, headline: 'is waiting', details });
  }
  const headline = status === 'shipped' ? `shipped with ${verdict}` : status === 'failed' ? 'failed' : 'was abandoned';
  return aboutBuild(build, dashboardUrl, { occasion: 'end', type, headline, details: spent(build) });
}

export const warningMessage = (build: Build, warnUsd: number, dashboardUrl: string): WebhookMessage =>
  aboutBuild(build, dashboardUrl, {
    occasion: 'warning',
    type: 'build.warning',
    headline: `has passed its warning at ${dollars(warnUsd)}`,
    details: spent(build),
  });

export function batchMessage(
  { builds: _builds, ...batch }: Batch,
  version: number,
  dashboardUrl: string,
): WebhookMessage {
  const url = `${dashboardUrl}/?parent=${batch.id}`;
  const text = [`${batch.id} (team ${batch.team}): ${batch.text}`, progressText(batch), url].join('\n\n');
  return {
    id: `${batch.id}-${version}`,
    payload: { type: `batch.${batch.status}`, timestamp: new Date().toISOString(), text, data: { url, batch } },
  };
}
