import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { chartsIn } from './support/chart.js';
import {
  afterTemporalCalls,
  BRISK,
  budget,
  configMap,
  connection,
  createDatabase,
  eventually,
  hpa,
  scenario,
  sql,
  startTestStack,
} from './support/index.js';
import { OFFICIAL_CRDS } from './support/official-crds.js';
import { OFFICIAL_IDENTITY, officialLease, officialWorkerIn } from './support/official.js';

const BRT = 'BuildResourceTemplate';
const stack = await startTestStack({ crds: OFFICIAL_CRDS });
afterAll(stack.stop);
const s = await scenario(stack.info);
const charts = chartsIn(s);
const orders = officialWorkerIn(s, 'orders');
const values = { mode: 'companion', takeover: { officialNamespace: s.namespace } };
const user = `system:serviceaccount:${s.namespace}:slipway-controller`;

let controller: Awaited<ReturnType<typeof charts.startController>>;
let v1: string, v2: string;

beforeAll(async () => {
  await charts.install('slipway-crds', { mode: 'companion' });
  await charts.install('slipway', values);
  await s.kube.apply(officialLease());
  await s.kube.apply(connection(s.temporalAddress));
  await orders.promote((v1 = await orders.build('v1')));
  await orders.report({ [v1]: 'Current' });
  await orders.autoscale('official', hpa(1, 5), [v1]);
  controller = await charts.startController(BRISK);
});

describe('with statuses from Temporal', () => {
  test('a command is rejected, with the reason', async () => {
    const { code, stderr } = await s.runCli(['abort', 'orders', '--kubeconfig', await s.kubeconfig()]);
    expect([code, stderr]).toEqual([1, expect.stringContaining('companion mode')]);
  });

  test("copies follow the official controller's rollout", async () => {
    await s.kube.apply(configMap('values', { REGION: 'eu' }));
    await orders.template('strict', budget(), { versionStatuses: ['Ramping', 'Current'] }, BRT);
    await orders.template(
      'config',
      configMap(undefined, {}),
      { valuesFrom: [{ configMapRef: { name: 'values' } }] },
      BRT,
    );
    await orders.one('PodDisruptionBudget', v1, { metadata: { ownerReferences: [{ kind: BRT }] } });
    await orders.park();

    await orders.ramp((v2 = await orders.build('v2')), 10);
    await orders.one('PodDisruptionBudget', v2);
    await orders.one('ConfigMap', v2, { data: { REGION: 'eu' } });
    await orders.promote(v2);
    await orders.report({ [v2]: 'Current', [v1]: 'Draining' });
    await orders.none('PodDisruptionBudget', v1);
    await orders.untilTemplate('strict', undefined, BRT);
  });

  test('history names the official controller', async () => {
    const transitions = await orders.events('VersionStatusChanged');
    expect(transitions.find(({ data }) => data.to === 'Draining')).toMatchObject({
      build_id: v1,
      actor: { source: 'temporal', name: OFFICIAL_IDENTITY },
    });
  });

  test('it writes only its own kinds, their copies and Events, and is refused nothing', async () => {
    await s.kubectl(['delete', 'brt', 'orders-config']);
    await orders.none('ConfigMap');
    await afterTemporalCalls(controller, 4);
    const written = new Set((await s.apiWrites({ user })).map(({ resource }) => resource));
    written.delete('events');
    expect([...written].sort()).toEqual([
      'buildresourcetemplates',
      'configmaps',
      'poddisruptionbudgets',
      'workercommands',
    ]);
    expect(controller.requests.filter(({ status }) => status === 403)).toEqual([]);
    expect(await orders.describe()).toMatchObject({
      managerIdentity: OFFICIAL_IDENTITY,
      lastModifierIdentity: OFFICIAL_IDENTITY,
    });
  });

  test('with an empty database it finds the gap, from the status of a template', async () => {
    const { uid } = (await orders.one('PodDisruptionBudget', v2)).metadata;
    const databaseUrl = await createDatabase(stack.info.databaseUrl, 'empty');
    await controller.stop();
    controller = await charts.startController(BRISK, { databaseUrl });
    const gaps = () => sql(databaseUrl, `SELECT FROM events WHERE type = 'HistoryGapDetected'`);
    await eventually(async () => {
      const outcomes = await sql<any>(databaseUrl, 'SELECT DISTINCT outcome FROM audit');
      expect(outcomes).toContainEqual({ outcome: 'succeeded' });
      expect(outcomes).not.toContainEqual({ outcome: 'pending' });
    });
    expect(await gaps()).toHaveLength(1);
    await controller.stop();
    await orders.one('PodDisruptionBudget', v2, { metadata: { uid } });
    controller = await charts.startController(BRISK);
  });

  test('its account may write nothing else', async () => {
    const manage = ['create', 'patch', 'delete'];
    expect(await charts.writeRights()).toEqual({
      buildresourcetemplates: ['patch'],
      'buildresourcetemplates/status': ['patch'],
      workercommands: ['delete'],
      'workercommands/status': ['patch'],
      'buildresourcetemplates/finalizers': ['update'],
      events: ['create'],
      configmaps: manage,
      horizontalpodautoscalers: manage,
      poddisruptionbudgets: manage,
      scaledobjects: manage,
      verticalpodautoscalers: manage,
    });
  });
});

describe("with statuses from the worker's own status", () => {
  const billing = officialWorkerIn(s, 'billing');
  let old: string, next: string;

  beforeAll(async () => {
    await controller.stop();
    await charts.install('slipway', { ...values, companion: { statusSource: 'kubernetes' } });
    controller = await charts.startController();
    old = await billing.build('v1');
    next = await billing.build('v2');
  });

  test('it needs neither Temporal nor Secrets', async () => {
    await billing.template('strict', budget(), { versionStatuses: ['Current'] }, BRT);
    await billing.template('hpa', hpa(1, 3), {}, BRT);
    await billing.report({ [next]: 'Inactive', [old]: 'Current' });
    await billing.one('PodDisruptionBudget', old);
    await billing.report({ [next]: 'Current', [old]: 'Draining' });
    await billing.one('PodDisruptionBudget', next);
    await billing.none('PodDisruptionBudget', old);

    expect(await (await fetch(controller.metricsUrl)).text()).not.toContain(
      'slipway_temporal_requests_total{',
    );
    const { stdout } = await s.kubectl(['auth', 'can-i', 'get', 'secrets', '--as', user], {
      allowFailure: true,
    });
    expect(stdout.trim()).toBe('no');
  });

  test('an autoscaler goes before the official controller scales down, and the pods are left to it', async () => {
    await billing.one('HorizontalPodAutoscaler', old);
    await billing.apply('v2', { sunset: { scaledownDelay: '16s', deleteDelay: '24h' } });
    await billing.report({ [next]: 'Current', [old]: 'Drained' }, new Date().toISOString());
    await billing.none('HorizontalPodAutoscaler', old);
    await billing.one('Deployment', old, { spec: { replicas: 1 } });
  });

  test('a build that the official controller deletes loses its copies', async () => {
    await billing.template('config', configMap(undefined, { A: '1' }), {}, BRT);
    await billing.one('ConfigMap', old);
    await billing.report({ [next]: 'Current' });
    await s.kube.delete('Deployment', `billing-${old}`);
    await billing.none('ConfigMap', old);
  });
});

test('the documented steps turn the companion into a standalone install, with its history', async () => {
  const [running, history] = [await orders.identities(), await orders.events()];
  const { uid } = (await orders.one('PodDisruptionBudget', v2)).metadata;
  await controller.stop();
  await s.kube.delete('Lease', '98e39f52.temporal.io');

  await expect(charts.install('slipway-crds', { mode: 'standalone' })).rejects.toThrow(
    'invalid ownership metadata',
  );
  const stdin = (await charts.render('slipway-crds')).map((crd) => JSON.stringify(crd)).join('\n');
  await s.kubectl(['apply', '--server-side', '--force-conflicts', '-f', '-'], { stdin });
  await charts.install('slipway-crds', { mode: 'standalone' });
  await charts.install('slipway', { ...values, mode: 'standalone' });
  controller = await charts.startController(BRISK);

  await eventually(async () => expect((await orders.get()).status.observedGeneration).toBe(2));
  await orders.until('RolloutComplete');
  await orders.one('HorizontalPodAutoscaler', v2);
  expect(await orders.identities()).toEqual(expect.arrayContaining(running));
  await orders.one('PodDisruptionBudget', v2, { metadata: { uid } });
  expect((await orders.events()).slice(0, history.length)).toEqual(history);
});
