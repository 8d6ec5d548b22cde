import { expect, test } from 'vitest';
import { differences, toChanges } from '../data/diff.js';
import { maskEnvIn } from '../data/mask.js';
import { overBase } from './base.js';
import { withConnection } from './connection.js';
import { renderCopy } from './copy.js';

const build = { namespace: 'shop', worker: 'orders', buildID: 'v1' };
const link = {
  ref: { kind: 'Connection', name: 'c' },
  connection: { hostPort: 'temporal:7233' },
  temporalNamespace: 'default',
} as const;

test("an injected variable replaces the user's in its place, in every container but init containers", () => {
  const env = [
    { name: 'A', value: '1' },
    { name: 'TEMPORAL_NAMESPACE', valueFrom: {} },
    { name: 'B', value: '2' },
    { name: 'A', value: '3' },
  ];
  const { spec }: any = withConnection(
    { spec: { initContainers: [{ name: 'init' }], containers: [{ env }, {}] } },
    link,
    build,
  );
  expect(spec.containers[0].env.slice(0, 3)).toEqual([
    { name: 'A', value: '3' },
    { name: 'TEMPORAL_NAMESPACE', value: 'default' },
    { name: 'B', value: '2' },
  ]);
  expect([spec.containers[0].env.length, spec.containers[1].env.length, spec.initContainers[0].env]).toEqual([
    6,
    4,
    undefined,
  ]);
});

test("a base gives defaults, and the worker's own values win", () => {
  const base = {
    metadata: { labels: { team: 'platform', tier: 'base' } },
    spec: {
      dnsPolicy: 'ClusterFirst',
      affinity: { nodeAffinity: { a: 1 } },
      tolerations: [{ key: 'base' }],
      volumes: [
        { name: 'cache', emptyDir: {} },
        { name: 'certs', secret: { secretName: 'base' } },
      ],
      containers: [
        { name: 'sidecar', image: 'proxy:1' },
        {
          name: 'worker',
          image: 'unused',
          imagePullPolicy: 'Never',
          command: ['base'],
          env: [
            { name: 'A', value: 'base' },
            { name: 'B', value: 'base' },
          ],
          resources: { limits: { cpu: '1', memory: '1Gi' } },
          livenessProbe: { httpGet: { port: 1 } },
          volumeMounts: [{ name: 'cache', mountPath: '/cache' }],
        },
      ],
    },
  };
  const own = {
    metadata: { labels: { tier: 'own' } },
    spec: {
      affinity: { podAffinity: { b: 2 } },
      tolerations: [{ key: 'own' }],
      volumes: [{ name: 'certs', configMap: { name: 'own' } }],
      containers: [
        {
          name: 'app',
          image: 'app:1',
          env: [
            { name: 'C', value: 'own' },
            { name: 'A', valueFrom: {} },
          ],
          resources: { limits: { cpu: '2' } },
          livenessProbe: { exec: {} },
        },
        { name: 'second', image: 'second:1' },
      ],
    },
  };
  expect(overBase(base, own)).toEqual({
    metadata: { labels: { team: 'platform', tier: 'own' } },
    spec: {
      affinity: own.spec.affinity,
      tolerations: own.spec.tolerations,
      volumes: [{ name: 'cache', emptyDir: {} }, ...own.spec.volumes],
      containers: [
        {
          name: 'app',
          image: 'app:1',
          env: [
            { name: 'A', valueFrom: {} },
            { name: 'B', value: 'base' },
            { name: 'C', value: 'own' },
          ],
          resources: { limits: { cpu: '2', memory: '1Gi' } },
          livenessProbe: { exec: {} },
          volumeMounts: [{ name: 'cache', mountPath: '/cache' }],
        },
        { name: 'second', image: 'second:1' },
        { name: 'sidecar', image: 'proxy:1' },
      ],
    },
  });
});

test('with the prefix stripped, labels and tokens lose it; at the new paths, a value is kept as written', () => {
  const context = {
    ...build,
    deploymentName: 'orders-v1',
    temporalNamespace: 'default',
    stripTemporalPrefix: true,
  };
  const spec = {
    query: '{{worker_build_id}} {{temporal_worker_build_id}} $& {{constructor}}',
    metrics: [{ external: { metric: { selector: { matchLabels: {} } } } }],
    podSelector: { matchLabels: { own: 'x' } },
    scalableRef: { kind: 'StatefulSet', name: 'db' },
    selector: {},
    deep: [{ scaleTargetRef: {} }],
  };
  expect(renderCopy('t', { apiVersion: 'x/v1', kind: 'X', spec }, context).spec).toEqual({
    ...spec,
    query: 'v1 {{temporal_worker_build_id}} $& {{constructor}}',
    metrics: [
      {
        external: {
          metric: {
            selector: {
              matchLabels: {
                worker_deployment_name: 'shop_orders',
                worker_build_id: 'v1',
                namespace: 'default',
              },
            },
          },
        },
      },
    ],
    deep: [{ scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'orders-v1' } }],
  });
});

test('literal env values are masked in diffs and in what a server says', () => {
  const deployment = (value: string): any => ({
    metadata: {},
    spec: { containers: [{ env: [{ name: 'PASSWORD', value }] }] },
  });
  expect(toChanges(differences(deployment('hunter1'), deployment('hunter2')))).toEqual([
    { path: 'spec.containers[0].env[0].value', from: '***', to: '***' },
  ]);
  expect(JSON.stringify(toChanges(differences(undefined, deployment('hunter2'))))).not.toContain('hunter');
  expect(maskEnvIn('Invalid value: "hunter2"', deployment('hunter2'))).toBe('Invalid value: "***"');
});
