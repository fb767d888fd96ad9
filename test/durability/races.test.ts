// Moments too short to hit with real processes.
import { expect, onTestFinished, test } from 'vitest';
import { publish } from '../../activities/publish.js';
import { Sites } from '../../activities/sites.js';
import { watchForStop } from '../../activities/stop-signals.js';
import { initialState } from '../../core/domain/state.js';
import { BuildRecords } from '../../core/records/build-records.js';
import { diskStore } from '../../core/store/disk.js';
import { tempFolder } from '../support/folders.js';
import { gate } from '../support/service.js';

const queued = initialState({ budgetUsd: 1, timeLimit: '1h', maxRounds: 3, density: 'minimal', without: [] });

test('a publication that is tried again, at once or after a later one, adds each event once', async () => {
  const store = diskStore(tempFolder());
  const records = new BuildRecords(store, 'b');
  const publication = (version, ...texts) => ({
    id: 'b',
    state: { ...queued, version, updatedAt: new Date(version).toISOString() },
    events: texts.map((text) => ({ type: 'notice', text })),
    guidance: [],
  });

  // The first try dies after one event.
  await publish({ store }, publication(0, 'same'));
  await records.emit({ type: 'notice', text: 'from an agent' });
  for (const next of [
    publication(0, 'same', 'same', 'last'),
    publication(1, 'same'),
    publication(0, 'same', 'same', 'last'),
  ])
    await publish({ store }, next);
  expect((await records.events.slice()).map(({ text }) => text)).toEqual([
    'same',
    'from an agent',
    'same',
    'last',
    'same',
  ]);
});

test.each([
  ['is stale when a later step has begun', { stepsDone: 1 }, 2000, true],
  ['is stale when the build has gone on to wait', { waitCount: 1 }, 2000, true],
  ['goes on when the build was only steered', { guidanceCount: 1 }, 2000, false],
  ['goes on when the store is ahead because Temporal was set back', { stepsDone: 1 }, 500, false],
])('a task %s', async (_name, change, publishedAt, stale) => {
  const records = new BuildRecords(diskStore(tempFolder()), 'b');
  const first = { ...queued, updatedAt: new Date(0).toISOString() };
  await records.states.append(first);
  await records.states.append({ ...first, ...change, version: 1, updatedAt: new Date(publishedAt).toISOString() });
  const info = { currentAttemptScheduledTimestampMs: 1000 };
  const context = { info, heartbeat() {}, cancellationSignal: new AbortController().signal };
  const stop = watchForStop(context, records, first, {});
  await stop.look();
  stop.close();
  expect(stop.aborted.aborted).toBe(stale);
});

test('without isolation, a step that waits for its turn can be stopped, and never runs', async () => {
  const sites = new Sites({ isolated: false }, tempFolder(), diskStore(tempFolder()), console);
  onTestFinished(() => sites.close());
  const [began, finished, stop, ran] = [gate(), gate(), new AbortController(), []];
  const use = (id, signal) => sites.use({ id }, signal, () => (ran.push(id), began.open(), finished.opened));
  const running = use('first', stop.signal);
  await began.opened;
  const [waiting, next] = [use('second', stop.signal), use('third', new AbortController().signal)];
  stop.abort();
  await expect(waiting).rejects.toThrow(/abort/);
  finished.open('done');
  expect(await Promise.all([running, next])).toEqual(['done', 'done']);
  expect(ran).toEqual(['first', 'third']);
});
