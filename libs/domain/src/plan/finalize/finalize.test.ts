import { expect, test } from 'vitest';
import { controllerReference, Finalizers } from '#contracts';
import { MINUTE } from '../../data/time.js';
import { BUDGET, DOWN, Given } from '../../testing/given.js';

function ownedBy(uid: string, finalizers: string[] = []) {
  const given = new Given();
  given.template('budget', BUDGET);
  given.deploy('v1');
  const ownerReferences = [{ ...controllerReference(given.worker), uid }];
  Object.assign(given.templates[0].metadata, { ownerReferences, finalizers });
  return given;
}

function deleteWorker(given: Given): void {
  given.worker = { ...given.worker, metadata: { ...given.worker.metadata, deletionTimestamp: 'now' } };
}

test('a deleted worker is released only after its templates have gone', () => {
  const given = ownedBy('worker');
  deleteWorker(given);
  expect(given.settle().at(-1)).toBe('delete WorkerResourceTemplate');
  expect(given.log.slice(-4).map(({ type }) => type)).toEqual([
    'ActionSucceeded',
    'TemplateRemoved',
    'VersionStatusChanged',
    'WorkerReleased',
  ]);
});

test('its templates go first when the clean-up is given up, too, and the audit leaves out what they render', () => {
  const given = ownedBy('worker');
  given.described = DOWN;
  deleteWorker(given);
  given.settle();
  expect(given.settle(15 * MINUTE)).toEqual(['delete WorkerResourceTemplate']);
  expect(given.state.worker?.deletion).toBe('released');
  const deletion = given.log.find(({ data }: any) => data.resource?.kind === 'WorkerResourceTemplate');
  expect((deletion!.data as any).diff.filter(({ path }: any) => path.startsWith('spec'))).toEqual([
    { path: 'spec.workerDeploymentRef.name', from: 'orders', to: null },
  ]);
});

test.each([
  [Finalizers.copies, 'running'],
  ['example.com/other', 'released'],
])('a terminating template with the finalizer %s leaves the deletion %s', (finalizer, deletion) => {
  const given = ownedBy('worker', [finalizer]);
  given.templates[0].metadata.deletionTimestamp = 'now';
  deleteWorker(given);
  given.settle();
  expect(given.state.worker?.deletion).toBe(deletion);
});

test('a template that still names an earlier worker of that name is given to the present one', () => {
  const given = ownedBy('earlier', [Finalizers.copies]);
  given.decide();
  expect(given.last.patches.at(-1)?.metadata).toEqual({
    ownerReferences: [controllerReference(given.worker)],
  });
});
