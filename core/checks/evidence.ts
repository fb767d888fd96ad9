import { randomUUID } from 'node:crypto';
import type { Store } from '../store/store.js';
import type { CheckRun } from './contract.js';
import type { Trial } from './lane.js';
import { failureText, fit, imagesOf, observations } from './result.js';

const HEADLINES = { proof: 'Passed, and counts as proof.', weak: 'Passed, but is not proof.', failed: 'Failed.' };
const MAX_REASON_BYTES = 2000;

/** Stores files of one kind, and gives their keys. */
export function keep(store: Store, files: Buffer[], extension: 'png' | 'zip'): Promise<string[]> {
  return Promise.all(
    files.map(async (file) => {
      const key = `evidence/${randomUUID()}.${extension}`;
      await store.put(key, file);
      return key;
    }),
  );
}

/** Records a trial. `weak` is the reason why a passing one is not proof; `remark` is added to what the model reads. */
export async function record(
  store: Store,
  trial: Trial,
  { weak, remark = '' }: { weak?: string; remark?: string },
): Promise<CheckRun> {
  const { report } = trial;
  const outcome = report.failure ? 'failed' : weak ? 'weak' : 'proof';
  const reason = failureText(report) || weak || '';
  const details = [remark, ...observations(report), trial.serverOutput];
  const images = imagesOf(report);
  const zips = report.traces.map((zip) => Buffer.from(zip, 'base64'));
  const [screenshots, [trace, ...otherTraces]] = await Promise.all([
    keep(store, images, 'png'),
    keep(store, zips, 'zip'),
  ]);
  return {
    outcome,
    reason: fit([reason], MAX_REASON_BYTES),
    evidence: {
      screenshots,
      ...(trace && { trace }),
      ...(otherTraces.length > 0 && { otherTraces }),
      output: fit([failureText(report), ...details]),
    },
    shown: {
      text: fit([`${HEADLINES[outcome]} ${reason}`.trim(), ...details]),
      images: report.failure ? images.slice(0, 1) : [],
    },
  };
}
