import type { Child } from '../core/domain/measurement.js';
import { type BuildStart, buildStart } from '../core/domain/workflow-names.js';
import { acceptChild } from '../core/measure/children.js';
import { describeMeasurement } from '../core/measure/describe.js';
import { MeasurementRecords } from '../core/measure/records.js';
import type { Services } from './services.js';

/** Nothing if the child has nothing to work on. */
export async function prepareChild({ store }: Services, id: string, child: Child): Promise<BuildStart | null> {
  const order = await acceptChild(new MeasurementRecords(store, id), child);
  return order ? buildStart(order) : null;
}

export async function concludeMeasurement({ store }: Services, id: string, stopped: boolean): Promise<void> {
  const records = new MeasurementRecords(store, id);
  await records.summary.write(await describeMeasurement(records, stopped ? 'stopped' : 'finished'));
}
