// What `run`, `follow` and `demo` share: watch a build, write what it shipped, and say how it ended.
import { relative, resolve } from 'node:path';
import type { Build } from '../../core/domain/build.js';
import { messageOf } from '../../core/domain/errors.js';
import { failuresOf, warningsOf } from '../../core/domain/round.js';
import { atMost, dollars, oneLine, plural } from '../../core/domain/text.js';
import type { Link } from '../connection/link.js';
import { EXIT, exitStatusOf } from '../exit-status.js';
import { addReport, cloneInto, freeFolder } from '../repository.js';
import { commandLine, outputClosed, printJson, table, tell } from '../terminal/output.js';
import { Progress, VERDICT_STYLES } from './progress.js';
import { costText, howToDecide, howToStart, provenText } from './summary.js';
import { Watch } from './watch.js';

export interface Following {
  out?: string;
  json?: boolean;
  signal: AbortSignal;
  /** The model is a recording, and the build is gone when the command ends. */
  replay?: boolean;
}

interface Delivery {
  folder: string;
  report: string | null;
  /** Why the verdict is not PASS. */
  flaws: string[];
}

async function deliver({ api }: Link, build: Build, out?: string): Promise<Delivery> {
  const folder = await freeFolder(build, out);
  if (out !== undefined && folder !== resolve(out)) {
    tell(`${resolve(out)} is no longer empty and was left as it is; the app goes to ${folder} instead.`);
  }
  await cloneInto(api, build.id, folder);
  const report = await addReport(api, build.id, folder).catch((error: unknown) => {
    tell(`The report was not saved: ${messageOf(error)}`);
    return null;
  });
  const round = await api.round(build.id, Number(build.bestRound));
  return { folder, report, flaws: [...failuresOf(round), ...warningsOf(round)] };
}

function nearby(path: string): string {
  const fromHere = relative('.', path);
  return fromHere.startsWith('..') ? path : `./${fromHere}`;
}

function sayShipped(progress: Progress, build: Build, { folder, report, flaws }: Delivery, replay?: boolean): void {
  const { title, verdict, rounds, bestRound, sprints, run } = build;
  const round = rounds.find(({ number }) => number === bestRound);
  const unbuilt = round && round.sprint < sprints ? `; ${plural(sprints - round.sprint, 'sprint')} left unbuilt` : '';
  const proof = round ? `, ${provenText(round)} after ${plural(rounds.length, 'round')}${unbuilt}` : '';
  const cost = replay ? `nothing; the replayed calls are priced at ${dollars(build.costUsd)}` : costText(build);
  progress.say(`\nShipped: ${title}`, VERDICT_STYLES[verdict ?? 'FAIL']);
  const rows = [
    ['Verdict', `${verdict}${proof}`],
    ['Cost', cost],
    ['Folder', nearby(folder)],
    ...(report ? [['Report', nearby(report)]] : []),
  ];
  progress.say(table(rows));
  if (flaws.length)
    progress.say(
      `\nKnown flaws, in full in the report:\n${atMost(flaws)
        .map((flaw) => `  ${oneLine(flaw, 200)}`)
        .join('\n')}`,
    );
  if (run) progress.say(`\n${howToStart(run, nearby(folder))}`);
}

function unshippedText(build: Build, goOn: string): string {
  const { id, status, bestRound } = build;
  const cost = `It has cost ${costText(build)}.`;
  if (status === 'waiting') {
    return `The build waits, at no cost. ${howToDecide(build)}\nTo go on following it, or to be asked in a terminal:\n  ${goOn}`;
  }
  const end = status === 'abandoned' ? 'was abandoned' : 'failed: its workflow was ended from outside';
  const saved = bestRound === null ? '' : `\nTo get its best graded round:\n  ${commandLine('export', id)}`;
  return `The build ${end}. ${cost}${saved}`;
}

export async function seeThrough(link: Link, started: Build, { out, json, signal, replay }: Following): Promise<void> {
  const progress = new Progress(json ? process.stderr : process.stdout, replay);
  const { id } = started;
  const goOn = commandLine('follow', id, ...(out === undefined ? [] : ['--out', out]));
  progress.say(`Following ${id}: ${started.title}`, 'bold');
  if (progress.isLive) progress.say(`Dashboard: ${link.signedInPage(`/builds/${id}`)}`, 'dim');

  let build: Build;
  let delivery: Delivery | undefined;
  try {
    build = await new Watch(link, started, progress, signal).toRest();
    if (build.status === 'shipped') delivery = await deliver(link, build, out);
  } catch (error) {
    if (!replay) tell(`Nothing is lost. Once the problem below is mended: ${goOn}`);
    throw error;
  }

  process.exitCode = exitStatusOf(build);
  if (delivery) sayShipped(progress, build, delivery, replay);
  else if (replay) tell(`\nThe demo stopped before it shipped; ${commandLine('demo')} starts it again.`);
  else if (process.exitCode !== EXIT.interrupted) progress.say(unshippedText(build, goOn));
  else {
    const why = outputClosed.aborted ? 'The output was closed' : 'Interrupted';
    const fate = link.isPrivate ? 'The build pauses, and nothing is lost' : 'The build goes on in the service';
    tell(`\n${why}. ${fate}; to follow it again:\n  ${goOn}`);
  }
  if (json) printJson({ ...build, folder: delivery?.folder ?? null, report: delivery?.report ?? null });
}
