// Today's code against what earlier releases left behind. If one of these fails, see docs/upgrading.md.
import { historyFromJSON } from '@temporalio/common/proto-utils';
import { DefaultLogger, Runtime, Worker } from '@temporalio/worker';
import { describe, expect, test } from 'vitest';
import { BUILD_WORKFLOW, buildInput, buildStart } from '../../core/domain/workflow-names.js';
import { packagePath } from '../../core/package-root.js';
import { BuildRecords } from '../../core/records/build-records.js';
import { FORMAT } from '../../core/records/document.js';
import { diskStore } from '../../core/store/disk.js';
import * as workflows from '../../workflows/index.js';
import { tempFolder } from '../support/folders.js';
import { HISTORIES, PARKED_TAG, parkedScript, readFixtures, STORES } from './fixtures.js';
import { fleetFor } from './support.js';

Runtime.install({ logger: new DefaultLogger('ERROR'), shutdownSignals: [] });

async function replayErrors(histories) {
  const options = { workflowBundle: { codePath: packagePath('dist/workflow-bundle.js') } };
  const parsed = histories.map(({ workflowId, history }) => ({ workflowId, history: historyFromJSON(history) }));
  const errors = [];
  for await (const { workflowId, error } of Worker.runReplayHistories(options, parsed))
    if (error) errors.push(`${workflowId}: ${error.message}`);
  return errors;
}

describe('saved workflow histories', () => {
  const releases = readFixtures(HISTORIES);
  const all = releases.flatMap(({ content }) => content);

  test.for(releases)('of $name replay', async ({ content }) => {
    expect(await replayErrors(content)).toEqual([]);
  });

  test('cover every type of workflow', () => {
    expect(all.map(({ type }) => type)).toEqual(expect.arrayContaining(Object.keys(workflows)));
  });

  test('do not replay once a step has another name', async () => {
    const saved = all.map((one) => JSON.stringify(one)).find((text) => text.includes('"name":"generate"'));
    const renamed = JSON.parse(saved.replaceAll('"name":"generate"', '"name":"write"'));
    expect(await replayErrors([renamed])).toEqual([expect.stringMatching(/nondeterminism/i)]);
  });
});

const stores = readFixtures(STORES);

test('there is a saved store for every format', () => {
  const formats = new Set(stores.map(({ name }) => Number(/format-(\d+)/.exec(name)[1])));
  expect(formats).toEqual(new Set(Array.from({ length: FORMAT }, (_, at) => at + 1)));
});

test.for(stores)('the store of $name opens whole, and its parked build goes on', async ({ content }, context) => {
  const { shipped, parked, files } = content;
  const folder = tempFolder();
  const store = diskStore(folder);
  for (const [key, base64] of Object.entries(files)) await store.put(key, Buffer.from(base64, 'base64'));
  const fleet = await fleetFor(context, { args: [], env: { AUTOBUILD_STORE: folder } });
  const { api } = fleet;

  expect((await api.list()).builds.map(({ id }) => id)).toEqual([parked, shipped]);
  expect(await api.build(shipped)).toMatchObject({ status: 'shipped', rounds: [{}, { verdict: 'PASS' }] });
  for (const id of [shipped, parked]) {
    const records = new BuildRecords(store, id);
    const journals = (await records.steps()).map(records.journal);
    for (const log of [records.states, records.events, records.ledger, ...journals])
      expect(await log.slice()).not.toEqual([]);
    await api.brief(id);
  }
  expect((await api.diff(shipped, 2)).patch).toContain('+console.log(42)');
  expect(await (await api.report(shipped)).text()).toContain('raises the count by one');
  expect(await fleet.read(shipped, 'answer.js')).toBe('console.log(42)');
  expect(await fleet.read(parked, 'log.txt')).toBe('one\n');

  // Temporal's half is not saved here, so the workflow begins a new history from the stored state.
  const records = new BuildRecords(store, parked);
  const { order, state } = await records.facts();
  fleet.model.add(PARKED_TAG, parkedScript());
  const input = { ...buildInput(order), state: { ...state, wait: null } };
  const { workflow } = await fleet.temporal();
  await workflow.execute(BUILD_WORKFLOW, { ...buildStart(order), args: [input] });
  expect(await api.build(parked)).toMatchObject({ status: 'shipped', verdict: 'PASS' });
  expect(await fleet.read(parked, 'log.txt')).toBe('one\ntwo\n');
  expect(fleet.callsOf()[0]).toMatchObject({ key: '001-generate', turn: 2 });
  expect(fleet.simulator.refusals).toEqual([]);
});
