import { expect, test } from 'vitest';
import { copyName } from '#domain';
import { budget, connection, eventually, hpa, scaledObject, scenario, workerIn } from './support/index.js';

const s = await scenario();
const group = `${s.namespace}.example.test`;
const ALLOWED =
  'HorizontalPodAutoscaler,PodDisruptionBudget.policy,ScaledObject,VerticalPodAutoscaler,WatermarkPodAutoscaler,' +
  `CapacityBuffer,PodMonitor,Service,NetworkPolicy,ClusterRole,Secret,Widget.${group}`;
await s.startController(['--allowed-kinds', ALLOWED]);
await s.kube.apply(connection(s.temporalAddress));

const orders = workerIn(s, 'orders');
const v1 = await orders.deploy('v1');
const labels = { 'temporal.io/deployment-name': 'orders', 'temporal.io/build-id': v1 };
const target = { apiVersion: 'apps/v1', kind: 'Deployment', name: `orders-${v1}` };
const metricLabels = {
  temporal_worker_deployment_name: `${s.namespace}_orders`,
  temporal_worker_build_id: v1,
  temporal_namespace: s.temporalNamespace,
};
const external = (matchLabels: any) => [
  {
    type: 'External',
    external: {
      metric: { name: 'backlog', selector: { matchLabels } },
      target: { type: 'Value', value: '1' },
    },
  },
];
const watermarks = (matchLabels: any) => [
  {
    type: 'External',
    external: {
      metricName: 'backlog',
      metricSelector: { matchLabels },
      highWatermark: '10',
      lowWatermark: '1',
    },
  },
];
const from = [{ from: [{ podSelector: { matchLabels: { app: 'prometheus' } } }] }];

test.each<[string, any, any]>([
  [
    'autoscaling/v2 HorizontalPodAutoscaler',
    hpa(1, 2, { metrics: external({ own: 'x' }) }).spec,
    { scaleTargetRef: target, metrics: external({ own: 'x', ...metricLabels }) },
  ],
  [
    'keda.sh/v1alpha1 ScaledObject',
    scaledObject({ scaleTargetRef: { envSourceContainerName: 'worker' } }).spec,
    {
      scaleTargetRef: { ...target, envSourceContainerName: 'worker' },
      triggers: [
        {
          metadata: {
            namespace: s.temporalNamespace,
            workerDeploymentName: orders.key,
            workerDeploymentBuildId: v1,
          },
        },
      ],
    },
  ],
  ['autoscaling.k8s.io/v1 VerticalPodAutoscaler', { targetRef: {} }, { targetRef: target }],
  [
    'datadoghq.com/v1alpha1 WatermarkPodAutoscaler',
    { scaleTargetRef: {}, maxReplicas: 2, metrics: watermarks({}) },
    { scaleTargetRef: target, metrics: watermarks(metricLabels) },
  ],
  [
    'autoscaling.x-k8s.io/v1beta1 CapacityBuffer',
    { scalableRef: {}, replicas: 1 },
    { scalableRef: { apiGroup: 'apps', kind: 'Deployment', name: target.name } },
  ],
  ['policy/v1 PodDisruptionBudget', budget().spec, { selector: { matchLabels: labels } }],
  [
    'monitoring.coreos.com/v1 PodMonitor',
    {
      selector: { matchLabels: {} },
      jobLabel: '{{temporal_worker_build_id}} {{ other }} {{temporal_namespace}}',
    },
    { selector: { matchLabels: labels }, jobLabel: `${v1} {{ other }} ${s.temporalNamespace}` },
  ],
  ['v1 Service', { selector: {}, ports: [{ port: 80 }] }, { selector: labels }],
  [
    'networking.k8s.io/v1 NetworkPolicy',
    { podSelector: { matchLabels: {} }, ingress: from },
    { podSelector: { matchLabels: labels }, ingress: from },
  ],
])('%s is injected, applied once, and removed with its template', async (type, spec, expected) => {
  const [apiVersion, kind] = type.split(' ') as [string, string];
  const name = kind.toLowerCase();
  await orders.template(name, { apiVersion, kind, spec });
  await orders.untilTemplate(name);
  await orders.one(kind, v1, {
    metadata: { name: copyName('orders', `orders-${name}`, v1) },
    spec: expected,
  });
  await s.kube.delete('WorkerResourceTemplate', `orders-${name}`);
  await orders.none(kind);
  // The server's defaults would show here as further applies.
  expect((await orders.audit({ kind })).map(({ action }) => action)).toEqual(['apply', 'delete']);
});

test('a kind whose CRD comes later is applied without a restart, with every field as written', async () => {
  const spec = {
    default: null,
    enum: [1],
    'x-kubernetes-preserve': {},
    from: [{ empty: '' }],
    text: 'Ünï 日本 😀',
  };
  await orders.template('widget', { apiVersion: `${group}/v1`, kind: 'Widget', spec });
  await orders.untilTemplate('widget', 'KindNotInstalled');
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  await s.kube.create({
    apiVersion: 'apiextensions.k8s.io/v1',
    kind: 'CustomResourceDefinition',
    metadata: { name: `widgets.${group}` },
    spec: {
      group,
      scope: 'Namespaced',
      names: { kind: 'Widget', plural: 'widgets' },
      versions: [{ name: 'v1', served: true, storage: true, schema }],
    },
  });
  const { object } = await orders.untilTemplate('widget');
  const { body }: any = await s.kube.request('GET', `/apis/${group}/v1/namespaces/${s.namespace}/widgets`);
  expect(body.items.map((item: any) => item.spec)).toEqual([object.spec.template.spec]);
  expect(body.items[0].spec).toMatchObject({ enum: [1], from: [{ empty: '' }], text: spec.text });
});

test("changing a template's kind removes the copies of the old kind", async () => {
  await orders.template('scaler', hpa(1, 2));
  await orders.one('HorizontalPodAutoscaler', v1);
  await orders.template('scaler', scaledObject());
  await orders.one('ScaledObject', v1);
  expect(await orders.objects('HorizontalPodAutoscaler')).toEqual([]);
});

test.each([
  [
    { apiVersion: 'v1', kind: 'ServiceAccount' },
    "spec.template.kind: ServiceAccount is not allowed; add it to the controller's --allowed-kinds",
  ],
  [
    { apiVersion: 'example.test/v1', kind: 'PodDisruptionBudget' },
    'PodDisruptionBudget.example.test is not allowed',
  ],
  [
    { apiVersion: 'v1', kind: 'Secret', stringData: { password: 'hunter2' } },
    'spec.template.kind: a template cannot be a Secret',
  ],
  [{ apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole' }, 'is cluster-scoped'],
  [{ ...budget(), metadata: { name: 'mine' } }, 'spec.template.metadata.name: is set by Slipway'],
  [hpa(0, 2), 'spec.template.spec.minReplicas: must not be 0'],
])('an invalid edit names its cause and leaves the copy as it is: %#', async (invalid, message) => {
  await orders.template('budget', budget());
  await orders.untilTemplate('budget');
  const { metadata } = await orders.one('PodDisruptionBudget', v1);
  await orders.template('budget', invalid);
  expect((await orders.untilTemplate('budget', 'InvalidTemplate')).message).toContain(message);
  await orders.one('PodDisruptionBudget', v1, {
    metadata: { uid: metadata.uid, generation: metadata.generation },
  });
  expect(await s.sql("SELECT 1 FROM bodies WHERE content::text LIKE '%hunter2%'")).toEqual([]);
});

test("a field that the server does not know is ApplyFailed, in the server's words and in one audit entry", async () => {
  await orders.template('budget', budget({ minAvailble: 1 }));
  expect((await orders.untilTemplate('budget', 'ApplyFailed')).message).toContain('minAvailble');
  await orders.template('budget', budget({ minAvailable: 2 }));
  await orders.one('PodDisruptionBudget', v1, { spec: { minAvailable: 2 } });
  await eventually(async () =>
    expect((await orders.audit({ template: 'orders-budget' })).map(({ outcome }) => outcome)).toEqual([
      'succeeded',
      'failed',
      'succeeded',
    ]),
  );
});

test.each([[[]], [['Current', 'Current']], [['Retired']]])(
  'the API server refuses versionStatuses: %j',
  async (versionStatuses) => {
    await expect(orders.template('refused', budget(), { versionStatuses })).rejects.toThrow(
      'versionStatuses',
    );
  },
);

test('the API server refuses to point a template at another worker', async () => {
  await expect(
    orders.template('budget', budget(), { workerDeploymentRef: { name: 'other' } }),
  ).rejects.toThrow('immutable');
});
