import { beforeAll, describe, expect, test } from 'vitest';
import {
  afterTemporalCalls,
  BRISK,
  budget,
  comeToRest,
  connection,
  decideAgain,
  eventually,
  hpa,
  metric,
  scenario,
  workerIn,
} from './support/index.js';

const s = await scenario();
let controller = await s.startController(BRISK);
const temporal = await s.temporalProxy();
await s.kube.apply(connection(temporal.address));

async function evict(worker: any, buildID: string) {
  const [pod] = await worker.objects('Pod', buildID);
  return s.kube.evict(pod.metadata.name, { dryRun: true });
}

describe('templates follow the status of each build', () => {
  const orders = workerIn(s, 'orders');
  let v1: string, v2: string;

  beforeAll(async () => {
    await orders.template('strict', budget(), { versionStatuses: ['Ramping', 'Current'] });
    await orders.template('busy', hpa(3, 50), { versionStatuses: ['Inactive', 'Ramping', 'Current'] });
    await orders.template('quiet', hpa(1, 1), { versionStatuses: ['Draining'] });
    v1 = await orders.deploy('v1');
  });

  test('the Current build gets its budget and autoscaler, and its pod cannot be evicted', async () => {
    const labels = { 'temporal.io/deployment-name': 'orders', 'temporal.io/build-id': v1 };
    const deployment = await orders.one('Deployment', v1, { metadata: { name: `orders-${v1}`, labels } });
    expect(deployment.spec.template.spec.containers[0].env).toEqual([
      { name: 'TEMPORAL_ADDRESS', value: temporal.address },
      { name: 'TEMPORAL_NAMESPACE', value: s.temporalNamespace },
      { name: 'TEMPORAL_DEPLOYMENT_NAME', value: orders.key },
      { name: 'TEMPORAL_WORKER_BUILD_ID', value: v1 },
    ]);
    await orders.one('PodDisruptionBudget', v1, {
      metadata: {
        labels,
        ownerReferences: [{ kind: 'WorkerResourceTemplate', name: 'orders-strict', controller: true }],
      },
      spec: { selector: { matchLabels: labels } },
      status: { currentHealthy: 1 },
    });
    await orders.one('HorizontalPodAutoscaler', v1, {
      spec: {
        maxReplicas: 50,
        scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: `orders-${v1}` },
      },
    });
    expect(await evict(orders, v1)).toBe(429);

    const { object } = await orders.untilTemplate('strict');
    expect(object.status.versions).toMatchObject([
      { buildID: v1, versionStatus: 'Current', lastAppliedGeneration: 1 },
    ]);
    expect(object.metadata).toMatchObject({
      finalizers: ['slipway.dev/copies'],
      ownerReferences: [{ name: 'orders' }],
    });
  });

  test('a Draining build loses the budget, swaps its autoscaler, and can be evicted', async () => {
    await orders.park();
    v2 = await orders.deploy('v2');
    await orders.untilStatus(v1, 'Draining');
    await orders.none('PodDisruptionBudget', v1);
    await orders.one('HorizontalPodAutoscaler', v1, { spec: { minReplicas: 1, maxReplicas: 1 } });
    await orders.one('PodDisruptionBudget', v2);
    expect(await evict(orders, v1)).toBe(201);

    const transitions = (await orders.events('VersionStatusChanged')).filter(
      (event) => event.build_id === v1,
    );
    expect(transitions.map(({ data }) => [data.from, data.to])).toEqual([
      [null, 'NotRegistered'],
      ['NotRegistered', 'Inactive'],
      ['Inactive', 'Current'],
      ['Current', 'Draining'],
    ]);
    expect(await orders.audit({ template: 'orders-strict', build_id: v1 })).toMatchObject([
      { action: 'apply', outcome: 'succeeded' },
      { action: 'delete', outcome: 'succeeded', cause: transitions[3].version },
    ]);
  });

  test('a rollback brings the copy back', async () => {
    await orders.park();
    expect(await orders.deploy('v1')).toBe(v1);
    await orders.one('PodDisruptionBudget', v1);
    await orders.one('HorizontalPodAutoscaler', v1, { spec: { maxReplicas: 50 } });
    await orders.none('PodDisruptionBudget', v2);
    await orders.one('HorizontalPodAutoscaler', v2, { spec: { maxReplicas: 1 } });
  });

  test('at rest and across a restart, nothing is written', async () => {
    const rest = await comeToRest(s, orders, temporal);
    async function expectNoWrite() {
      await decideAgain(s, orders, controller);
      await afterTemporalCalls(controller, 6);
      expect(await rest.writes()).toEqual([]);
    }
    await expectNoWrite();

    await controller.stop();
    controller = await s.startController(BRISK);
    await eventually(
      async () => (await metric(controller, 'slipway_workers{reason="RolloutComplete"}')) === 1,
    );
    await expectNoWrite();
  });

  test('deleting a template removes its copies, audited', async () => {
    await s.kubectl(['delete', 'wrt', 'orders-strict']);
    expect(await orders.objects('PodDisruptionBudget')).toEqual([]);
    expect((await orders.audit({ template: 'orders-strict' })).at(-1)).toMatchObject({
      action: 'delete',
      outcome: 'succeeded',
      data: { reason: 'Template orders-strict is being deleted.' },
    });
    expect(await orders.audit({ outcome: 'pending' })).toEqual([]);
  });
});

test('under Manual, routing is left to the operator and the copies follow it', async () => {
  const manual = workerIn(s, 'manual', { spec: { rollout: { strategy: 'Manual' } } });
  await manual.template('strict', budget(), { versionStatuses: ['Current'] });
  const v1 = await manual.deploy('v1', {}, 'WaitingForPromotion');
  expect(await manual.objects('PodDisruptionBudget')).toEqual([]);

  const promotion = ['set-current-version', '--deployment-name', manual.key, '--build-id', v1, '--yes'];
  await eventually(() => s.temporalCli(['worker', 'deployment', ...promotion]));
  await manual.one('PodDisruptionBudget', v1);
  await manual.until('RolloutComplete');
  expect(await manual.audit({ action: 'route' })).toEqual([]);
  expect((await manual.describe()).managerIdentity).toBe('');
  expect((await manual.audit({ template: 'manual-strict' }))[0].actor.source).toBe('temporal');
});

test('the log is append-only', async () => {
  await eventually(async () => (await s.sql('SELECT 1 FROM events')).length > 0);
  for (const statement of [
    "UPDATE events SET type = 'x'",
    'DELETE FROM events',
    'TRUNCATE events',
    'DELETE FROM bodies',
  ]) {
    await expect(s.sql(statement)).rejects.toThrow('append-only');
  }
});
