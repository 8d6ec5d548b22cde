import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { chartsIn } from './support/chart.js';
import {
  BRISK,
  budget,
  configMap,
  connection,
  eventually,
  hpa,
  scaledObject,
  scenario,
  template,
  workerIn,
} from './support/index.js';

const s = await scenario();
const charts = chartsIn(s);
const [alice, bob] = [s.kubeAs({ user: 'alice' }), s.kubeAs({ user: 'bob' })];
const DRY = { query: { dryRun: 'All' } };
const KINDS = ['WorkerResourceTemplate', 'BuildResourceTemplate'];
const TEMPLATES =
  'workerdeployments.temporal.io,workerresourcetemplates.temporal.io,buildresourcetemplates.slipway.dev';

async function grant(user: string, name: string, verbs: string, resources: string) {
  await s.kubectl(['create', 'role', name, `--verb=${verbs}`, `--resource=${resources}`]);
  await s.kubectl(['create', 'rolebinding', name, `--role=${name}`, `--user=${user}`]);
}

// Both may write templates. Alice may manage budgets and write ConfigMaps unread; Bob may only create budgets.
beforeAll(async () => {
  await grant('alice', 'alice', '*', `${TEMPLATES},poddisruptionbudgets`);
  await grant('alice', 'alice-config', 'create,patch,delete', 'configmaps');
  await grant('bob', 'bob', '*', TEMPLATES);
  await grant('bob', 'bob-budgets', 'create', 'poddisruptionbudgets');
  await s.kube.apply(template('orders', 'from-before', { apiVersion: 'v1', kind: 'Pod' }));
  // Namespaced, so that the policies leave other test files alone.
  await charts.install('slipway', {
    watchNamespaces: [s.namespace],
    controller: { replicas: 0 },
    api: { enabled: false },
  });
  await charts.untilPolicyHolds();
});
afterAll(() => s.helm(['uninstall', 'slipway']));

describe.each(KINDS)('the author of a %s', (kind) => {
  const name = kind.toLowerCase();
  const manifest = (object: any, spec = {}) => template('nobody', name, object, spec, kind);

  test('needs the rights to the kind that it renders', async () => {
    await expect(alice.create(manifest(hpa(1, 2)))).rejects.toThrow(
      'may not create horizontalpodautoscalers',
    );
    await expect(bob.create(manifest(budget()))).rejects.toThrow('may not update poddisruptionbudgets');
    await alice.create(manifest(budget()));
  });

  test('needs them to change or delete it, and to give it an owner', async () => {
    const ownerReferences = [{ apiVersion: 'v1', kind: 'ConfigMap', name: 'gone', uid: 'gone' }];
    await expect(bob.mergePatch(kind, name, { spec: { versionStatuses: ['Drained'] } })).rejects.toThrow(
      'may not',
    );
    await expect(bob.mergePatch(kind, name, { metadata: { ownerReferences } })).rejects.toThrow('may not');
    await expect(bob.delete(kind, name)).rejects.toThrow('may not delete poddisruptionbudgets');
    await bob.mergePatch(kind, name, { metadata: { labels: { seen: 'true' } } });
    await alice.mergePatch(kind, name, { spec: { versionStatuses: ['Current'] } });
    await alice.delete(kind, name);
  });

  test('needs them for the old kind too', async () => {
    await s.kube.apply(manifest(hpa(1, 2)));
    await expect(alice.apply(manifest(budget()))).rejects.toThrow('may not delete horizontalpodautoscalers');
    await s.kube.delete(kind, name);
  });

  test('needs to read ConfigMaps for valuesFrom', async () => {
    const valuesFrom = [{ configMapRef: { name: 'values' } }];
    await alice.create(manifest(configMap(undefined, {})), DRY);
    await expect(alice.create(manifest(configMap(undefined, {}), { valuesFrom }))).rejects.toThrow(
      'may not get configmaps',
    );
  });
});

test('spec.service needs the rights to Services, and only when it changes', async () => {
  const served = workerIn(s, 'served', { spec: { service: {} } });
  await eventually(() =>
    expect(alice.create(served.manifest('v1'), DRY)).rejects.toThrow('may not create services'),
  );
  await alice.apply(workerIn(s, 'served').manifest('v1'));
  await expect(alice.apply(served.manifest('v1'))).rejects.toThrow('spec.service');
  await served.apply('v1');
  await alice.apply(served.manifest('v2'));
  await expect(
    alice.apply(served.manifest('v2', { spec: { service: { type: 'LoadBalancer' } } })),
  ).rejects.toThrow('spec.service');
  await alice.delete('WorkerDeployment', 'served');
});

const external = (matchLabels: object) => ({
  metrics: [{ type: 'External', external: { metric: { name: 'backlog', selector: { matchLabels } } } }],
});
const trigger = (metadata: object) => ({ triggers: [{ type: 'cpu' }, { type: 'temporal', metadata }] });

test.each<[string, any, any?]>([
  ['needs an apiVersion and a kind', { kind: 'ConfigMap' }],
  ['needs an apiVersion and a kind', { apiVersion: 1, kind: 'ConfigMap' }],
  ['Secret in v1 is not an allowed kind', { apiVersion: 'v1', kind: 'Secret' }],
  ['is not an allowed kind', { ...budget(), apiVersion: 'example.test/v1' }],
  ['leave them out', { ...budget(), metadata: { name: 'mine' } }],
  ['leave them out', { ...budget(), metadata: { namespace: 'other' } }],
  ['leave them out', { ...budget(), metadata: { finalizers: ['example.test/hold'] } }],
  ['matchLabels is injected', budget({ selector: { matchLabels: { app: 'x' } } })],
  ['scaleTargetRef is injected', hpa(1, 2, { scaleTargetRef: { name: 'other' } })],
  ['minReplicas must not be 0', hpa(0, 2)],
  ['external metric are injected', hpa(1, 2, external({ temporal_namespace: 'x' }))],
  ['temporal trigger are injected', scaledObject(trigger({ namespace: 'x' }))],
  ['only for ConfigMap', budget(), { updatePolicy: 'InPlace' }],
])('an invalid template is refused: %s', async (message, object, spec) => {
  await expect(s.kube.create(template('orders', 'invalid', object, spec), DRY)).rejects.toThrow(message);
});

test.each([
  hpa(1, 2, external({ task_type: 'Activity' })),
  hpa(1, 2, { metrics: [{ type: 'Resource', resource: { name: 'cpu' } }] }),
  scaledObject(),
  scaledObject({ ...trigger({ taskQueue: 'orders' }), scaleTargetRef: { envSourceContainerName: 'worker' } }),
  budget({ selector: { matchExpressions: [] } }),
  { apiVersion: 'autoscaling.k8s.io/v1', kind: 'VerticalPodAutoscaler', spec: { targetRef: {} } },
  { ...configMap(undefined, { A: '1' }), metadata: { labels: { team: 'payments' } } },
])('a valid $kind template passes', async (object) => {
  await s.kube.create(template('orders', 'valid', object), DRY);
});

test("Slipway's finalizers and garbage collection pass, also for a template that the policy would refuse", async () => {
  await charts.startController(BRISK);
  await s.kube.apply(connection(s.temporalAddress));
  const orders = workerIn(s, 'orders');
  await alice.apply(template('orders', 'strict', budget()));
  await orders.one('PodDisruptionBudget', await orders.deploy('v1'));
  const kept = { metadata: { finalizers: ['slipway.dev/copies'], ownerReferences: [{ name: 'orders' }] } };
  await eventually(async () =>
    expect(await s.kube.list('WorkerResourceTemplate')).toMatchObject([kept, kept]),
  );

  // The stack's collector is a cluster admin, so the account that it has in a real cluster is tried apart.
  const collector = '--as=system:serviceaccount:kube-system:generic-garbage-collector';
  await s.kubectl(['delete', 'wrt', 'strict', 'from-before', '--dry-run=server', collector]);
  const orphan = ['--type=merge', '--patch={"metadata":{"ownerReferences":null}}'];
  await s.kubectl(['patch', 'wrt', 'strict', 'from-before', ...orphan, '--dry-run=server', collector]);

  await bob.delete('WorkerDeployment', 'orders');
  await eventually(async () => expect(await s.kube.list('WorkerResourceTemplate')).toEqual([]));
  await orders.none('PodDisruptionBudget');
});
