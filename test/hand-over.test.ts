import { expect, test } from 'vitest';
import {
  BRISK,
  budget,
  connection,
  eventually,
  hpa,
  scaledObject,
  scenario,
  workerIn,
} from './support/index.js';

const s = await scenario();
await s.startController([
  ...BRISK,
  '--allowed-kinds',
  'HorizontalPodAutoscaler,PodDisruptionBudget,ScaledObject,Absent',
]);
await s.kube.apply(connection(s.temporalAddress));

const hold = (kind: string, name: string, finalizers: string[] | null) =>
  s.kube.mergePatch(kind, name, { metadata: { finalizers } });

test.concurrent(
  'a watch never shows two budgets on one build, even while a finalizer holds the old one',
  async () => {
    const orders = workerIn(s, 'orders');
    await orders.template('strict', budget());
    await orders.template('loose', budget({ maxUnavailable: 1 }), { versionStatuses: ['Draining'] });
    await orders.template('quiet', hpa(1, 1), { versionStatuses: ['Draining'] });
    const v1 = await orders.deploy('v1');
    const old = (await orders.one('PodDisruptionBudget', v1)).metadata.name;
    await hold('PodDisruptionBudget', old, ['example.test/hold']);

    const present = new Set<string>();
    const seen: string[][] = [];
    const watching = (async () => {
      for await (const { type, object } of s.kube.watch('PodDisruptionBudget', {
        query: { labelSelector: `temporal.io/build-id=${v1},temporal.io/deployment-name=orders` },
      })) {
        if (type === 'DELETED') present.delete(object.metadata.name!);
        else present.add(object.metadata.name!);
        seen.push([...present]);
        if (object.metadata.name !== old) return;
      }
    })();

    await orders.park();
    const v2 = await orders.deploy('v2');
    const { object } = await orders.untilTemplate('loose', 'WaitingForHandOver');
    expect(object.status.versions).toMatchObject([
      { buildID: v1, waitingFor: `PodDisruptionBudget ${old} to go` },
    ]);
    // Nothing else waits.
    await orders.one('HorizontalPodAutoscaler', v1);
    await orders.one('PodDisruptionBudget', v2);

    await hold('PodDisruptionBudget', old, null);
    await watching;
    expect(Math.max(...seen.map((names) => names.length))).toBe(1);
    await orders.one('PodDisruptionBudget', v1, { spec: { maxUnavailable: 1 } });
    await orders.untilTemplate('loose');
  },
);

test.concurrent("the next autoscaler waits for KEDA's own HPA to go", async () => {
  const keda = workerIn(s, 'keda');
  await keda.template('busy', scaledObject(), { versionStatuses: ['Inactive', 'Current'] });
  await keda.template('quiet', hpa(1, 1), { versionStatuses: ['Draining'] });
  const v1 = await keda.deploy('v1');
  const { apiVersion, kind, metadata, spec } = await keda.one('ScaledObject', v1);
  const name = `keda-hpa-${metadata.name}`;
  await s.kube.create({
    ...hpa(1, 5, { scaleTargetRef: spec.scaleTargetRef }),
    metadata: {
      name,
      finalizers: ['example.test/hold'],
      ownerReferences: [{ apiVersion, kind, name: metadata.name, uid: metadata.uid, controller: true }],
    },
  });

  await keda.park();
  await keda.deploy('v2');
  await keda.none('ScaledObject', v1);
  await eventually(async () =>
    expect((await keda.untilTemplate('quiet', 'WaitingForHandOver')).message).toContain(name),
  );
  expect(await keda.objects('HorizontalPodAutoscaler', v1)).toEqual([]);
  await hold('HorizontalPodAutoscaler', name, null);
  await keda.one('HorizontalPodAutoscaler', v1, { spec: { maxReplicas: 1 } });
});

test.concurrent('the old copy stays until the new one can be applied', async () => {
  const wary = workerIn(s, 'wary');
  await wary.template('busy', hpa(1, 9), { versionStatuses: ['Current'] });
  await wary.template(
    'quiet',
    { apiVersion: 'absent.test/v1', kind: 'Absent', spec: { scaleTargetRef: {} } },
    { versionStatuses: ['Draining'] },
  );
  const v1 = await wary.deploy('v1');
  await wary.park();
  await wary.deploy('v2');
  await eventually(async () => {
    const { versions } = (await wary.untilTemplate('busy')).object.status;
    expect(versions).toContainEqual(
      expect.objectContaining({ buildID: v1, waitingFor: expect.stringContaining('KindNotInstalled') }),
    );
  });
  await wary.one('HorizontalPodAutoscaler', v1, { spec: { maxReplicas: 9 } });
  await wary.template('quiet', hpa(1, 1), { versionStatuses: ['Draining'] });
  await wary.one('HorizontalPodAutoscaler', v1, { spec: { maxReplicas: 1 } });
});

test.concurrent(
  'a ScaledObject is gone before its build is scaled to 0, whatever its selector says',
  async () => {
    const floor = workerIn(s, 'floor', { spec: { sunset: { scaledownDelay: '0s' } } });
    await floor.template('always', scaledObject());
    const v1 = await floor.deploy('v1');
    const { name } = (await floor.one('ScaledObject', v1)).metadata;
    await hold('ScaledObject', name, ['finalizer.keda.sh']);
    await floor.deploy('v2');
    await floor.one('ScaledObject', v1, { metadata: { deletionTimestamp: expect.any(String) } });
    await floor.until('RolloutComplete');
    expect((await floor.deployment(v1)).spec.replicas).toBe(1);
    await hold('ScaledObject', name, null);
    await floor.one('Deployment', v1, { spec: { replicas: 0 } });

    expect(await floor.deploy('v1')).toBe(v1);
    await floor.one('ScaledObject', v1);
    expect((await floor.deployment(v1)).spec.replicas).toBe(1);
  },
);

test.concurrent('warnings are on the status and in Events, and go with their cause', async () => {
  const careless = workerIn(s, 'careless');
  await careless.template('a', budget());
  await careless.template('b', budget({ maxUnavailable: 0 }));
  await careless.template('scaler', hpa(2, 9), { versionStatuses: ['Current'] });
  await careless.deploy('v1');
  const reasons = async (name: string) =>
    ((await careless.untilTemplate(name)).object.status.warnings ?? []).map(({ reason }: any) => reason);
  await eventually(async () =>
    expect(await reasons('b')).toEqual(['OverlappingTemplates', 'BudgetBlocksEviction']),
  );
  expect(await reasons('scaler')).toEqual(['DrainingWithoutAutoscaler', 'AutoscalerMissesInactive']);
  await eventually(async () => {
    const events = await s.kube.list<any>('Event', {
      apiVersion: 'v1',
      query: { fieldSelector: 'involvedObject.name=careless-scaler,type=Warning' },
    });
    expect(events.map(({ reason }) => reason).sort((a, b) => a.localeCompare(b))).toEqual([
      'AutoscalerMissesInactive',
      'DrainingWithoutAutoscaler',
    ]);
  });
  await careless.template('scaler', hpa(2, 9));
  await eventually(async () => expect(await reasons('scaler')).toEqual([]));
});
