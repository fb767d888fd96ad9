import { z } from 'zod';
import { AuditRequest, AuditResult } from '../domain/audit.js';
import { CalibrationCase, CalibrationRequest, CalibrationResult } from '../domain/calibration.js';
import { type Child, PerTask } from '../domain/measurement.js';
import { ModelSpec } from '../domain/models.js';
import { Preset } from '../domain/rubric.js';
import { BuildRecords } from '../records/build-records.js';
import { Document } from '../records/document.js';
import { buildIdFor } from '../records/intake.js';
import type { Store } from '../store/store.js';

export const MeasurementRequest = z.discriminatedUnion('type', [CalibrationRequest, AuditRequest]);
export type MeasurementRequest = z.infer<typeof MeasurementRequest>;
export type MeasurementRequestInput = z.input<typeof MeasurementRequest>;

export const Quote = z.object({
  request: MeasurementRequest,
  capUsd: z.number().describe('The most that it can cost.'),
  counts: PerTask.describe('How many child builds it has of each kind.'),
  sharesUsd: PerTask.describe('The cap of each.'),
});
export type Quote = z.infer<typeof Quote>;

const Accepted = Quote.extend({ id: z.string(), team: z.string(), createdAt: z.string() });

export const MeasurementOrder = Accepted.extend({
  /** In the order in which they are graded. */
  cases: z.array(CalibrationCase),
  /** Copied, so that the first child and the last are graded by one text on whichever worker. */
  policy: z.object({ models: z.record(z.string(), ModelSpec), presets: z.record(z.string(), Preset) }),
});
export type MeasurementOrder = z.infer<typeof MeasurementOrder>;

/** A calibration or an audit as users see it: so far, while it runs. */
export const Measurement = Accepted.extend({
  status: z.enum(['running', 'finished', 'stopped']),
  done: z.int().describe('Cases or runs that are over, of `counts.grade`.'),
  costUsd: z.number(),
  calibration: CalibrationResult.optional(),
  audit: AuditResult.optional(),
});
export type Measurement = z.infer<typeof Measurement>;

export class MeasurementRecords {
  readonly order: Document<MeasurementOrder>;
  /** The measurement as it ended. It outlives the builds that it was made from. */
  readonly summary: Document<Measurement>;

  constructor(
    readonly store: Store,
    readonly id: string,
  ) {
    this.order = new Document(store, `measurements/${id}/order.json`, MeasurementOrder);
    this.summary = new Document(store, `measurements/${id}/summary.json`, Measurement);
  }

  /** Its id is a hash, which gives away neither case nor variant. */
  child({ task, index }: Child): BuildRecords {
    return new BuildRecords(this.store, buildIdFor(this.id, `${task} ${index}`));
  }
}
