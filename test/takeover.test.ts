import { beforeAll, expect, test } from 'vitest';
import {
  afterTemporalCalls,
  BRISK,
  connection,
  type Controller,
  eventually,
  hpa,
  passesOf,
  scenario,
} from './support/index.js';
import { OFFICIAL_IDENTITY, officialLease, officialWorkerIn } from './support/official.js';

const s = await scenario();
const orders = officialWorkerIn(s, 'orders');
const fixed = officialWorkerIn(s, 'fixed');
const FLAGS = [
  ...BRISK,
  '--official-namespace',
  s.namespace,
  '--take-over-identity',
  'temporal-worker-controller/*',
];

const steps = [
  { rampPercentage: 10, pauseDuration: '1h' },
  { rampPercentage: 50, pauseDuration: '1h' },
];
const progressive = { rollout: { strategy: 'Progressive', steps } };
const workerOptions = {
  connectionRef: { name: 'temporal' },
  temporalNamespace: s.temporalNamespace,
  unsafeCustomBuildID: 'stable',
};

let controller: Controller;
let v1: string, v2: string, v3: string;
let running: string[];

const readiness = async () => (await fetch(`${controller.healthUrl}/readyz`)).text();
const untilBlocked = () => eventually(async () => expect(await readiness()).toContain('official-0'));
const untilReady = () => eventually(async () => expect(await readiness()).toBe('ok\n'));

beforeAll(async () => {
  await s.kube.apply(connection(s.temporalAddress));
  await fixed.promote(await fixed.build('v1', { workerOptions }));
  await orders.promote((v1 = await orders.build('v1')));
  await orders.park();
  await orders.promote((v2 = await orders.build('v2')));
  await orders.park();
  await orders.ramp((v3 = await orders.build('v3', progressive)), 50);
  await orders.report({ [v3]: 'Ramping', [v2]: 'Current', [v1]: 'Draining' });
  const behavior = { scaleDown: { stabilizationWindowSeconds: 77 } };
  await orders.autoscale('hpa', hpa(1, 5, { behavior }), [v1, v2, v3]);
  running = await orders.identities();
});

test("while the official controller's Lease is live, nothing is written, and Slipway says why", async () => {
  await s.kube.apply(officialLease());
  controller = await s.startController(FLAGS, { waitReady: false });
  await untilBlocked();
  await eventually(async () => expect(await passesOf(controller)).toBeGreaterThanOrEqual(3));
  expect(controller.output()).toContain(`holds the Lease ${s.namespace}/98e39f52.temporal.io`);
  expect(await s.apiWrites()).toEqual([]);
  expect((await orders.describe()).lastModifierIdentity).toBe(OFFICIAL_IDENTITY);
});

test('once it runs out, builds and copies are adopted as they are, and the ramp stays at its step', async () => {
  await s.kube.mergePatch('Lease', '98e39f52.temporal.io', { spec: { leaseDurationSeconds: 1 } });

  expect((await orders.until('Ramping')).object.status).toMatchObject({
    targetVersion: { buildID: v3, rampPercentage: 50 },
    currentVersion: { buildID: v2 },
    deprecatedVersions: [{ buildID: v1, status: 'Draining' }],
  });
  await orders.untilTemplate('hpa');
  const annotations = { 'slipway.dev/adopted-pod-template-hash': expect.any(String) };
  for (const buildID of [v1, v2, v3]) await orders.one('Deployment', buildID, { metadata: { annotations } });
  await afterTemporalCalls(controller, 4);
  expect(await orders.identities()).toEqual(running);
  expect(await orders.audit({ action: 'route' })).toEqual([]);
});

test('a field that the official controller set goes when the template drops it', async () => {
  await orders.template('hpa', hpa(1, 6));
  for (const buildID of [v1, v2, v3]) {
    const { spec, metadata } = await orders.one('HorizontalPodAutoscaler', buildID, {
      spec: { maxReplicas: 6 },
    });
    expect(spec.behavior).toBeUndefined();
    expect(metadata.managedFields).toMatchObject([{ manager: 'slipway' }]);
  }
  expect(await orders.identities()).toEqual(running);
});

test("the ramp goes on under Slipway's own identity", async () => {
  await orders.apply('v3', {
    rollout: { strategy: 'Progressive', steps: [{ rampPercentage: 50, pauseDuration: '30s' }] },
  });
  await eventually(async () => expect(await orders.statusOf(v3)).toBe('Current'));
  expect((await orders.describe()).managerIdentity).toMatch(/^slipway\//);
  expect(await orders.audit({ action: 'route', outcome: 'succeeded' })).toMatchObject([{ build_id: v3 }]);
});

test('an older manifest finds its adopted build again', async () => {
  await orders.apply('v1', progressive);
  await orders.untilStatus(v1, 'Current');
  expect(await orders.identities()).toEqual(running);
});

test('a change beside the pod template restarts no adopted pod', async () => {
  const before = (await orders.deployment(v2)).spec.template;
  await orders.apply('v2', { progressDeadlineSeconds: 900 });
  const { spec } = await orders.one('Deployment', v2, { spec: { progressDeadlineSeconds: 900 } });
  expect(spec.template).toEqual(before);
});

test('under a fixed Build ID, an edit rolls the adopted Deployment and leaves no old field behind', async () => {
  await fixed.until('RolloutComplete');
  const { metadata } = await fixed.deployment('stable');
  const template = { spec: { containers: [{ name: 'worker', image: 'example.test/worker:v2' }] } };
  await fixed.apply('v2', { workerOptions, template });

  const { spec } = await fixed.one('Deployment', 'stable', {
    metadata: { uid: metadata.uid },
    spec: { template },
  });
  expect(spec.template.spec.volumes).toBeUndefined();
  expect(spec.template.spec.containers[0].readinessProbe).toBeUndefined();
  expect(spec.template.spec.containers[0].env).toHaveLength(4);
});

test("a new pod template makes a build of Slipway's own", async () => {
  await orders.apply('v4');
  const { object } = await orders.until('RolloutComplete');
  expect(object.status.currentVersion.buildID).toMatch(/^v4-[0-9a-f]{8}$/);
});

test('an official controller that returns stops Slipway, even with a clock that runs behind', async () => {
  const hoursAgo = (hours: number) => officialLease(new Date(Date.now() - hours * 3_600_000));
  await s.kube.apply(hoursAgo(2));
  await s.kube.apply(hoursAgo(1));
  await untilBlocked();
  await s.kube.delete('Lease', '98e39f52.temporal.io');
  await untilReady();
});
