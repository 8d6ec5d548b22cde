import { expect, test } from 'vitest';
import { copyName } from '#domain';
import {
  afterTemporalCalls,
  budget,
  connection,
  eventually,
  hpa,
  scenario,
  workerIn,
} from './support/index.js';

const s = await scenario();
const proxy = await s.kubeProxy();
const controller = await s.startController([], { kubeconfig: proxy.kubeconfig });
await s.kube.apply(connection(s.temporalAddress));
const orders = workerIn(s, 'orders');
const v1 = await orders.deploy('v1');
const as = (fieldManager: string) => ({ query: { fieldManager } });

test('an edited copy is restored, and the audit has the diff and who made it', async () => {
  await orders.template('hpa', hpa(2, 9));
  await orders.untilTemplate('hpa');
  const { name } = (await orders.one('HorizontalPodAutoscaler', v1)).metadata;
  await s.kube.mergePatch(
    'HorizontalPodAutoscaler',
    name,
    { metadata: { labels: { team: 'a' } }, spec: { maxReplicas: 99 } },
    as('kubectl-edit'),
  );
  await orders.one('HorizontalPodAutoscaler', v1, {
    metadata: { labels: { team: 'a' } },
    spec: { maxReplicas: 9 },
  });
  expect((await orders.audit({ name })).at(-1)).toMatchObject({
    actor: { source: 'kubernetes', name: 'kubectl-edit' },
    data: { diff: [{ path: 'spec.maxReplicas', from: 99, to: 9 }] },
  });
});

test("a deleted copy, a removed field and removed labels are restored, and others' fields are no drift", async () => {
  const { name } = (await orders.one('HorizontalPodAutoscaler', v1)).metadata;
  await s.kube.delete('HorizontalPodAutoscaler', name);
  await orders.one('HorizontalPodAutoscaler', v1);
  await s.kube.mergePatch('HorizontalPodAutoscaler', name, { spec: { minReplicas: null } });
  await orders.one('HorizontalPodAutoscaler', v1, { spec: { minReplicas: 2 } });
  await s.kube.mergePatch('HorizontalPodAutoscaler', name, { metadata: { labels: null } });
  await orders.one('HorizontalPodAutoscaler', v1);

  const entries = (await orders.audit({ name })).length;
  await s.kube.mergePatch(
    'HorizontalPodAutoscaler',
    name,
    { metadata: { annotations: { note: 'mine' } }, spec: { behavior: {} } },
    as('other'),
  );
  await afterTemporalCalls(controller, 2);
  expect(await orders.audit({ name })).toHaveLength(entries);
});

test('a field that the template drops is removed from the copy', async () => {
  await orders.template('pdb', budget({ minAvailable: 1 }));
  await orders.one('PodDisruptionBudget', v1);
  await orders.template('pdb', budget({ maxUnavailable: 1 }));
  expect(
    (await orders.one('PodDisruptionBudget', v1, { spec: { maxUnavailable: 1 } })).spec.minAvailable,
  ).toBeUndefined();
  expect((await orders.audit({ template: 'orders-pdb' })).at(-1).data.diff).toEqual([
    { path: 'spec.maxUnavailable', from: null, to: 1 },
    { path: 'spec.minAvailable', from: 1, to: null },
  ]);
});

test('a fight with another controller backs off and is reported', async () => {
  const { name } = (await orders.one('PodDisruptionBudget', v1)).metadata;
  const stop = new AbortController();
  const rival = (async () => {
    for await (const { object } of s.kube.watch<any>('PodDisruptionBudget', { signal: stop.signal })) {
      if (object.spec.maxUnavailable !== 7)
        await s.kube.mergePatch('PodDisruptionBudget', name, { spec: { maxUnavailable: 7 } }, as('rival'));
    }
  })();
  await eventually(async () => {
    const { status }: any = await s.kube.get('WorkerResourceTemplate', 'orders-pdb');
    expect(status.warnings).toContainEqual(expect.objectContaining({ reason: 'FieldConflict' }));
  });
  await afterTemporalCalls(controller, 2);
  stop.abort();
  await rival;
  expect(
    (await orders.events('DriftDetected')).filter(({ actor }) => actor.name === 'rival').length,
  ).toBeLessThan(15);
  await orders.one('PodDisruptionBudget', v1, { spec: { maxUnavailable: 1 } });
});

test('a delete that fails is tried until the copy is gone, in one audit entry', async () => {
  let refusals = 2;
  proxy.hook = ({ method }) =>
    method === 'DELETE' && refusals-- > 0 ? { action: 'answer', status: 500 } : undefined;
  await s.kubectl(['delete', 'wrt', 'orders-pdb']);
  expect(await orders.objects('PodDisruptionBudget')).toEqual([]);
  const entries = await orders.audit({ template: 'orders-pdb', action: 'delete' });
  expect(entries).toMatchObject([{ outcome: 'succeeded' }]);
  const failures = await orders.events('ActionFailed');
  expect(failures.filter(({ data }) => data.intent === entries[0].version)).toHaveLength(1);
});

test.each([
  ['plain', {}],
  ['labelled', { 'temporal.io/deployment-name': 'orders', 'temporal.io/build-id': v1 }],
])("another's object with a copy's name is neither changed nor deleted: %s", async (template, labels) => {
  const name = copyName('orders', `orders-${template}`, v1);
  const foreign: any = await s.kube.create({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name, labels },
    data: { owner: 'them' },
  });
  const ours = { apiVersion: 'v1', kind: 'ConfigMap', data: { owner: 'slipway' } };
  await orders.template(template, ours);
  await orders.untilTemplate(template, 'Conflict');
  await s.kubectl(['delete', 'wrt', `orders-${template}`]);
  expect(await s.kube.get('ConfigMap', name)).toEqual(foreign);

  await orders.template(template, ours);
  await orders.untilTemplate(template, 'Conflict');
  await s.kube.delete('ConfigMap', name);
  await orders.untilTemplate(template);
});

test('of two templates with one name, the newer shows Conflict', async () => {
  await orders.template('twin', budget(), {}, 'BuildResourceTemplate');
  await orders.untilTemplate('twin', 'AllVersionsApplied', 'BuildResourceTemplate');
  await orders.template('twin', budget({ minAvailable: 5 }));
  await orders.untilTemplate('twin', 'Conflict');
  await orders.one('PodDisruptionBudget', v1, { spec: { minAvailable: 1 } });
  await s.kubectl(['delete', 'brt', 'orders-twin']);
  await orders.one('PodDisruptionBudget', v1, { spec: { minAvailable: 5 } });
});

test('an orphaning delete of a template leaves its copies', async () => {
  // The garbage collector orphans only what its watch, which it shares with the budget's controller, has seen.
  const seen = { status: { observedGeneration: expect.any(Number) } };
  const { uid } = (await orders.one('PodDisruptionBudget', v1, seen)).metadata;
  await s.kubectl(['delete', 'wrt', 'orders-twin', '--cascade=orphan']);
  await afterTemporalCalls(controller, 2);
  expect(
    (await orders.one('PodDisruptionBudget', v1, { metadata: { uid } })).metadata.ownerReferences,
  ).toBeUndefined();
});
