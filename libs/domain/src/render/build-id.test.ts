import { describe, expect, test } from 'vitest';
import { copyName, deploymentName } from '../model/names.js';
import { buildIdOf, sourceHashOf } from './build-id.js';

const pod = (container: any, spec: any = {}, metadata?: any) => ({
  metadata,
  spec: { containers: [{ name: 'worker', image: 'worker:v1', ...container }], ...spec },
});
const idOf = (template: any, configs: Record<string, string> = {}) =>
  buildIdOf(template, sourceHashOf(template, new Map(Object.entries(configs))));
const DIGEST = `sha256:${'ab'.repeat(32)}`;

// A change here would roll every worker of every user at their next upgrade. Never update these.
describe('Build IDs are pinned', () => {
  test.each<[string, any, Record<string, string>?]>([
    ['v1-b14ecea0', pod({})],
    ['branch-NGX-123-621aef76', pod({ image: 'host.test:5000/team/worker:branch-NGX-123' })],
    ['v1-3393f7ec', pod({ image: `worker:v1@${DIGEST}` })],
    ['ababababababababababababababababababababababababababab-0f97b12b', pod({ image: `worker@${DIGEST}` })],
    ['team-worker-080bd1ff', pod({ image: 'host.test:5000/team/worker' })],
    [
      'tttttttttttttttttttttttttttttttttttttttttttttttttttttt-f01d4b9b',
      pod({ image: `worker:_${'t'.repeat(100)}` }),
    ],
    [
      'v1-c4654228',
      pod({
        resources: { requests: { cpu: '250m', memory: '1.5Gi' } },
        ports: [{ containerPort: 9090, protocol: 'UDP' }],
      }),
    ],
    [
      'v1-ff6c41c8',
      pod(
        { env: [{ name: 'GRÜSSE', value: '日本 😀' }] },
        { volumes: [{ name: 'tmp', emptyDir: {} }] },
        { labels: { a: '' } },
      ),
    ],
    [
      'v1-7f8ff549',
      pod({ envFrom: [{ configMapRef: { name: 'wrt:config' } }] }),
      { config: 'digest-of-content' },
    ],
  ])('%s', (buildID, template, configs) => {
    expect(idOf(template, configs)).toBe(buildID);
    expect(buildID).toMatch(/^[a-zA-Z0-9]([\w.-]{0,61}[a-zA-Z0-9])?$/);
  });
});

test.each([
  ['key order', { spec: { containers: [{ image: 'worker:v1', name: 'worker' }] } }, pod({})],
  ['null', pod({ args: null }, {}, { creationTimestamp: null }), pod({})],
  [
    'empty maps and lists',
    pod({ resources: { limits: {} }, env: [] }, { securityContext: {} }, { labels: {} }),
    pod({}),
  ],
  [
    'a quantity',
    pod({ resources: { limits: { cpu: 0.5, memory: '1Gi' } } }),
    pod({ resources: { limits: { cpu: '500m', memory: '1024Mi' } } }),
  ],
  [
    'protocol: TCP',
    pod({ ports: [{ containerPort: 80, protocol: 'TCP' }] }),
    pod({ ports: [{ containerPort: 80 }] }),
  ],
])('%s does not change a Build ID', (_name, a, b) => {
  expect(idOf(a)).toBe(idOf(b));
});

test.each([
  [
    'a value that only looks like a quantity',
    pod({ env: [{ name: 'A', value: '0.5' }] }),
    pod({ env: [{ name: 'A', value: '500m' }] }),
  ],
  [
    'the order of variables',
    pod({ env: [{ name: 'A' }, { name: 'B' }] }),
    pod({ env: [{ name: 'B' }, { name: 'A' }] }),
  ],
  [
    'a selector of everything',
    pod({}, { topologySpreadConstraints: [{ maxSkew: 1, labelSelector: {} }] }),
    pod({}, { topologySpreadConstraints: [{ maxSkew: 1 }] }),
  ],
])('%s changes a Build ID', (_name, a, b) => {
  expect(idOf(a)).not.toBe(idOf(b));
});

test('Deployment names are valid and distinct, however long or alike the Build IDs', () => {
  const taken: string[] = [];
  for (const worker of ['orders', 'w'.repeat(63)]) {
    for (const buildID of [
      'branch-NGX-123',
      'branch-ngx-123',
      'branch_ngx.123',
      `${'x'.repeat(62)}1`,
      `${'x'.repeat(62)}2`,
    ]) {
      taken.push(deploymentName(worker, buildID, (name) => taken.includes(name)));
    }
  }
  expect(taken[0]).toBe('orders-branch-ngx-123');
  expect(new Set(taken).size).toBe(10);
  for (const name of taken) expect(name).toMatch(/^[a-z0-9][a-z0-9-]{0,45}[a-z0-9]$/);
});

test("a copy's name follows the official rule", () => {
  // printf 'ordershpav1.2_RC' | sha256sum
  expect(copyName('orders', 'hpa', 'v1.2_RC')).toBe('orders-hpa-v1-2-rc-d538c925');
  expect(copyName('w'.repeat(37), 'hpa', 'v1')).toMatch(/^w{37}-[0-9a-f]{8}$/);
});
