// What `calibrate` and `audit` share: state the cap, get a yes, follow, and print the result.
import { confirm } from '@clack/prompts';
import type { ApiClient } from '../../api/client.js';
import { UserError } from '../../core/domain/errors.js';
import { dollars } from '../../core/domain/text.js';
import type { Measurement, MeasurementRequest, Quote } from '../../core/measure/records.js';
import { readSettings, requireApiKey } from '../../core/settings.js';
import { isConflict, isUnreachable, type Link, type Need, withService } from '../connection/link.js';
import { isPauseOfUnwatched } from '../connection/unwatched.js';
import type { SharedFlags } from '../definitions/measuring.js';
import { EXIT } from '../exit-status.js';
import { refuseByFlag } from '../flags.js';
import { catchInterruption, rest } from '../interruption.js';
import { commandLine, printResult, tell } from '../terminal/output.js';
import { userName } from '../user-name.js';
import { quoteText, resultText } from './wording.js';

const POLL_MS = 1000;
const COMMANDS = { calibration: 'calibrate', audit: 'audit' };

async function isAccepted({ capUsd }: Quote, { yes }: SharedFlags, signal: AbortSignal): Promise<boolean> {
  if (yes) return !signal.aborted;
  if (!process.stdin.isTTY) throw new UserError('Nothing was started; add --yes to accept that cap.');
  const message = `Spend up to ${dollars(capUsd)}?`;
  return (await confirm({ message, initialValue: false, output: process.stderr, signal })) === true;
}

/** A private service pauses its builds when it stops. A person's own pause is left alone. */
async function resumeUnwatched(api: ApiClient, parent: string): Promise<void> {
  for (const { id } of (await api.list({ parent, waitingFor: 'paused', limit: Infinity })).builds) {
    const { events } = await api.events(id, { tail: 100 });
    const decision = events.findLast(({ type }) => type === 'decision');
    if (!decision || !isPauseOfUnwatched(decision)) continue;
    await api.decide(id, 'resume', { by: userName() }).catch((error) => isConflict(error) || Promise.reject(error));
  }
}

/** Progress names no case or variant, since whoever watches may also be playing the model. */
async function toTheEnd(link: Link, started: Measurement, signal: AbortSignal): Promise<Measurement> {
  let latest = started;
  while (latest.status === 'running' && !signal.aborted) {
    await rest(POLL_MS, signal);
    link.assertSound();
    const before = latest.done;
    try {
      await resumeUnwatched(link.api, latest.id);
      latest = await link.api.measurement(latest.id);
    } catch (error) {
      if (!isUnreachable(error)) throw error;
      await link.recover();
    }
    if (latest.done > before) tell(`${latest.done} of ${latest.counts.grade} done, ${dollars(latest.costUsd)} spent.`);
  }
  return latest;
}

function exitStatusOf({ status, calibration, audit }: Measurement): number {
  if (status === 'running') return EXIT.interrupted;
  const items = [...(calibration?.cases ?? []), ...(audit?.runs ?? [])];
  return items.some((item) => item.status === 'unfinished' || item.status === 'unmeasured') ? EXIT.abandoned : EXIT.ok;
}

async function seeThrough(link: Link, started: Measurement, flags: SharedFlags, signal: AbortSignal): Promise<void> {
  const again = (flag: string): string => commandLine(COMMANDS[started.request.type], flag, started.id);
  if (started.status === 'running') tell(`Following ${started.id}.`);
  const measurement = await toTheEnd(link, started, signal);
  printResult(flags, measurement, resultText(measurement, link.api.url));
  process.exitCode = exitStatusOf(measurement);
  if (measurement.status === 'running') {
    const fate = link.isPrivate ? 'Nothing is lost' : 'It goes on in the service';
    tell(`\nInterrupted. ${fate}.\n  To follow it again: ${again('--resume')}\n  To end it: ${again('--stop')}`);
  } else if (link.isPrivate) tell(`\nThe links open while ${commandLine('serve')} runs.`);
}

export async function startMeasurement(request: MeasurementRequest, flags: SharedFlags): Promise<void> {
  const signal = catchInterruption();
  let id: string | undefined;
  const need: Need = {
    start: 'builder',
    worksOn: ({ parent }) => parent === id,
    beforeStart: async () => void requireApiKey(readSettings()),
    signal,
  };
  await withService(need, async (link) => {
    const quote = await link.api.quote(request).catch(refuseByFlag);
    tell(quoteText(quote));
    if (!(await isAccepted(quote, flags, signal))) throw new UserError('Nothing was started, and nothing spent.');
    const started = await link.api.measure({ ...request, budgetUsd: quote.capUsd });
    id = started.id;
    await seeThrough(link, started, flags, signal);
  });
}

export async function rejoinMeasurement(id: string, flags: SharedFlags): Promise<void> {
  const settings = readSettings();
  const signal = catchInterruption();
  // Without a key, the result of one that has ended can still be read.
  const start = settings.ANTHROPIC_API_KEY ? 'worker' : 'reader';
  await withService({ start, worksOn: ({ parent }) => parent === id && !flags.stop, signal }, async (link) => {
    const found = await (flags.stop ? link.api.stopMeasurement(id) : link.api.measurement(id));
    if (link.isPrivate && found.status === 'running') requireApiKey(settings);
    await seeThrough(link, found, flags, signal);
  });
}
