import { describe, expect, test } from 'vitest';
import { parseManifests } from './read.js';
import { Rendering } from './render.js';
import { toYaml } from './write.js';

const WORKER = `apiVersion: temporal.io/v1alpha1
kind: WorkerDeployment
metadata: {name: orders}
spec:
  workerOptions: {connectionRef: {name: temporal}, temporalNamespace: default}
  rollout: {strategy: AllAtOnce}
  template:
    spec:
      hostPID: no
      containers: [{name: worker, image: "worker:v1", args: [1:30, 2030-01-01, ., e3]}]
      volumes: [{name: v, secret: {secretName: s, defaultMode: 0444}}]
`;
const TEMPLATE = `apiVersion: temporal.io/v1alpha1
kind: WorkerResourceTemplate
metadata: {name: pdb}
spec:
  workerDeploymentRef: {name: orders}
  versionStatuses: [Current]
  template:
    apiVersion: policy/v1
    kind: PodDisruptionBudget
    spec: {selector: {matchLabels: {}}}
`;
const BOTH = `${WORKER}---\n${TEMPLATE}`;

function render(text: string, options: any = {}) {
  return new Rendering(parseManifests(text, 'app.yaml'), {
    namespace: 'default',
    status: 'Current',
    ...options,
  });
}

test('scalars are read as kubectl reads them, and written so that it reads them back', () => {
  const { objects } = render(BOTH);
  expect(objects).toMatchObject([
    {
      spec: {
        template: {
          spec: {
            hostPID: false,
            containers: [{ args: ['1:30', '2030-01-01', '.', 'e3'] }],
            volumes: [{ secret: { defaultMode: 292 } }],
          },
        },
      },
    },
    { kind: 'PodDisruptionBudget' },
  ]);
  const tricky = { kind: 'X', words: ['no', 'y', 'On', '0444', '0o17', '1e3', '1_000', '~', ''] };
  expect(parseManifests(toYaml([tricky]), 'out')[0]?.object).toEqual(tricky);
});

test('the status and the Build ID can be given', () => {
  expect(render(BOTH, { status: 'Draining', buildId: 'mine' }).objects).toMatchObject([
    { metadata: { name: 'orders-mine' } },
  ]);
});

describe('the same manifests give the same result', () => {
  const objects = parseManifests(BOTH, '').map(({ object }) => object);

  test.each([
    ['with BOM and CRLF', `\uFEFF${BOTH.replaceAll('\n', '\r\n')}`],
    [
      'among empty documents and other kinds',
      `---\n# Source: chart\n---\n${TEMPLATE}---\napiVersion: v1\nkind: Service\n---\n${WORKER}---\n`,
    ],
    ['with fields that are null', BOTH.replace('  rollout:', '  sunset:\n  replicas: null\n  rollout:')],
    ['as a List', JSON.stringify({ apiVersion: 'v1', kind: 'List', items: objects }, null, '\t')],
    ['as JSON objects in a row', objects.map((object) => JSON.stringify(object, null, 2)).join('\n')],
  ])('%s', (_name, text) => {
    expect(render(text).objects).toEqual(render(BOTH).objects);
  });
});

test.each([
  ['AllAtOnce', 'Canary', 'app.yaml:6: WorkerDeployment orders: spec.rollout.strategy: Invalid option'],
  [
    'versionStatuses',
    'versionStatus',
    'app.yaml:18: WorkerResourceTemplate pdb: spec.versionStatus: is not a known field',
  ],
  [
    '{matchLabels: {}}',
    '{matchLabels: {a: b}}',
    'app.yaml:22: WorkerResourceTemplate pdb: spec.template.spec.selector.matchLabels: is injected',
  ],
  ['PodDisruptionBudget', 'ClusterRole', 'is cluster-scoped'],
  [
    'kind: WorkerDeployment',
    'kind: TemporalWorkerDeployment',
    'app.yaml:2: TemporalWorkerDeployment orders: kind: TemporalWorkerDeployment is retired; its new name is WorkerDeployment',
  ],
  ['kind: WorkerDeployment', 'kind: TemporalConnection', 'its new name is Connection'],
  ['args:', 'envFrom: [{configMapRef: {name: "wrt:config"}}], args:', 'wrt:config names no template'],
  ['{selector:', `{deep: ${'['.repeat(40)}${']'.repeat(40)}, selector:`, 'nests deeper than the limit of 32'],
  ['{selector:', `{big: ${'x'.repeat(300_000)}, selector:`, 'over the limit of 262144'],
])('errors name file, line and field: case %#', (from, to, error) => {
  expect(render(BOTH.replace(from, to)).errors).toEqual([expect.stringContaining(error)]);
});

test.each([
  ['kind: A\nb: [', 'app.yaml:2: '],
  ['kind: A\n---\njust text', 'app.yaml:3: expected a Kubernetes object'],
  ['kind: A\nb: &b [*b]', 'its aliases cannot be expanded'],
  [`kind: A\nb: ${'['.repeat(200_000)}`, 'app.yaml:2: nests deeper'],
])('a file that cannot be read says where: case %#', (text, error) => {
  expect(() => parseManifests(text, 'app.yaml')).toThrow(error);
});
