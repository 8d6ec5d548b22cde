import { status as Grpc } from '@grpc/grpc-js';
import { expect, test } from 'vitest';
import {
  BRISK,
  budget,
  connection,
  type Deploy,
  eventually,
  hpa,
  MAX_VERSIONS,
  scenario,
  workerIn,
} from './support/index.js';

const s = await scenario();
const proxy = await s.temporalProxy();
await s.startController(BRISK);
await s.kube.apply(connection(proxy.address));
proxy.hook = ({ method, message }) =>
  method === 'DeleteWorkerDeploymentVersion' && message.includes('/stuck')
    ? { action: 'answer', code: Grpc.FAILED_PRECONDITION, message: 'never' }
    : undefined;

/** Each step of a sunset waits for a count, and a Temporal namespace gets one a second. */
async function workerApart(name: string, defaults?: Deploy) {
  const own = { ...s, ...(await s.otherTemporalNamespace(name)) };
  return { ...workerIn(own, name, defaults), namespace: own.temporalNamespace, temporal: own.temporal };
}

const AT_ONCE = { spec: { sunset: { scaledownDelay: '0s', deleteDelay: '0s' } } };
const scale = (deployment: any, replicas: number) =>
  s.kube.mergePatch('Deployment', deployment.metadata.name, { spec: { replicas } }, { subresource: 'scale' });
const gone = (worker: any, buildID: string) =>
  eventually(async () => expect(await worker.statusOf(buildID)).toBeUndefined(), { what: buildID });

test.concurrent(
  'a Drained build goes to 0, and then loses version, Deployment and copies, in that order',
  async () => {
    const worker = await workerApart('retiring', AT_ONCE);
    await worker.template('pdb', budget({ maxUnavailable: 1 }));
    const v1 = await worker.deploy('v1');
    const v2 = await worker.deploy('v2');
    await gone(worker, v1);
    await worker.none('PodDisruptionBudget', v1);
    expect(
      (await worker.audit({ build_id: v1 })).slice(-4).map(({ action, kind }) => `${action} ${kind}`),
    ).toEqual([
      'scale Deployment',
      'delete WorkerDeploymentVersion',
      'delete Deployment',
      'delete PodDisruptionBudget',
    ]);
    expect(
      (await worker.describe()).versionSummaries.map((version: any) => version.deploymentVersion.buildId),
    ).toEqual([v2]);
    const transitions = (await worker.events('VersionStatusChanged')).filter(
      ({ build_id }) => build_id === v1,
    );
    expect(transitions.slice(-3).map(({ data }) => data.to)).toEqual(['Draining', 'Drained', null]);

    expect(await worker.deploy('v1')).toBe(v1);
    await worker.one('PodDisruptionBudget', v1);
  },
);

test.concurrent(
  'a version that cannot be deleted keeps its Deployment, shows in status and has one audit entry',
  async () => {
    const worker = await workerApart('stuck', AT_ONCE);
    const v1 = await worker.deploy('v1');
    await worker.deploy('v2');
    const tries = () =>
      proxy.calls.filter(
        ({ method, message }) => method === 'DeleteWorkerDeploymentVersion' && message.includes('/stuck'),
      );
    await eventually(() => tries().length >= 2);
    expect(tries()[1]!.at - tries()[0]!.at).toBeGreaterThanOrEqual(10_000);
    expect((await worker.get()).status.deprecatedVersions).toMatchObject([
      { buildID: v1, message: expect.stringContaining('never') },
    ]);
    expect(await worker.audit({ action: 'delete' })).toMatchObject([
      { kind: 'WorkerDeploymentVersion', outcome: 'failed' },
    ]);
    await worker.one('Deployment', v1, { spec: { replicas: 0 } });
  },
);

test.concurrent('superseded builds that were never promoted, or never polled, are cleared away', async () => {
  const worker = await workerApart('fickle', { spec: { rollout: { strategy: 'Manual' } } });
  const idle = await worker.deploy('v1', {}, 'WaitingForPromotion');
  const mute = await worker.deploy(
    'v2',
    { container: { env: [{ name: 'POD_RUNNER', value: 'never-poll' }] } },
    'WaitingForPollers',
  );
  const v3 = await worker.deploy('v3', {}, 'WaitingForPromotion');
  await Promise.all([gone(worker, idle), gone(worker, mute)]);
  expect(await worker.objects('Deployment')).toMatchObject([{ metadata: { name: `fickle-${v3}` } }]);
  expect((await worker.describe()).managerIdentity).toBe('');
});

test.concurrent(
  'a workflow pinned by override keeps a Drained build as Draining, pods and copies',
  async () => {
    const worker = await workerApart('overridden');
    await worker.template('quiet', hpa(1, 1), { versionStatuses: ['Draining'] });
    const v1 = await worker.deploy('v1');
    await worker.deploy('v2');
    await worker.untilStatus(v1, 'Drained');
    const parked = await worker.park(v1);
    await worker.deploy('v2', { spec: { sunset: { scaledownDelay: '0s' } } });
    await eventually(async () =>
      expect((await worker.get()).status.deprecatedVersions[0].message).toContain('pinned'),
    );
    await worker.one('HorizontalPodAutoscaler', v1);
    expect(await worker.audit({ action: 'scale' })).toEqual([]);

    await parked.finish();
    await worker.one('Deployment', v1, { spec: { replicas: 0 } });
    expect(await worker.objects('HorizontalPodAutoscaler', v1)).toEqual([]);
  },
);

test.concurrent('a paused workflow keeps its build, though Temporal calls that Drained', async () => {
  const worker = await workerApart('paused', AT_ONCE);
  const v1 = await worker.deploy('v1');
  const { workflowId, finish } = await worker.park();
  await worker.temporal.workflowService.pauseWorkflowExecution({
    namespace: worker.namespace,
    workflowId,
    requestId: workflowId,
  });
  await worker.deploy('v2');
  await eventually(async () =>
    expect((await worker.get()).status.deprecatedVersions[0].message).toContain('pinned'),
  );
  expect(await worker.audit({ action: 'scale' })).toEqual([]);

  await finish();
  await worker.one('Deployment', v1, { spec: { replicas: 0 } });
});

test.concurrent('a Draining build comes back from 0 and from deletion, until it is abandoned', async () => {
  const worker = await workerApart('needed', AT_ONCE);
  const v1 = await worker.deploy('v1', { container: { args: ['old'] } });
  await worker.park();
  // Too early: while the build is Current, the annotation is taken off again.
  await s.kubectl(['annotate', 'deployment', `needed-${v1}`, 'slipway.dev/abandon=true']);
  await eventually(
    async () => !('slipway.dev/abandon' in (await worker.deployment(v1)).metadata.annotations),
  );
  await worker.deploy('v2');
  const before = await worker.deployment(v1);
  await scale(before, 0);
  await worker.one('Deployment', v1, { spec: { replicas: 1 } });
  await s.kube.delete('Deployment', before.metadata.name);
  expect((await worker.one('Deployment', v1)).spec.template).toEqual(before.spec.template);

  await s.kubectl(['annotate', 'deployment', before.metadata.name, 'slipway.dev/abandon=true']);
  await gone(worker, v1);
  const lists = () =>
    proxy.calls.filter(
      ({ method, message }) => method === 'ListWorkerDeployments' && message.includes(worker.namespace),
    );
  const listed = lists().length;
  await eventually(() => lists().length >= listed + 4);
  expect(await worker.objects('Deployment', v1)).toEqual([]);
  expect((await worker.audit({ build_id: v1 })).at(-1)).toMatchObject({
    action: 'delete',
    actor: { name: 'kubectl-annotate' },
  });
});

test.concurrent(
  "replicas are held where they are set, and an autoscaler's count is never touched",
  async () => {
    const worker = await workerApart('sized', {
      deployment: { replicas: 2 },
      spec: { drainingDeployment: { replicas: 1 } },
    });
    const v1 = await worker.deploy('v1');
    await scale(await worker.deployment(v1), 3);
    await worker.one('Deployment', v1, { spec: { replicas: 2 } });
    await worker.park();
    const v2 = await worker.deploy('v2');
    await worker.one('Deployment', v1, { spec: { replicas: 1 } });

    await worker.template('hpa', hpa(1, 9), { versionStatuses: ['Inactive', 'Current'] });
    await worker.untilTemplate('hpa', 'ReplicasBesideAutoscaler', undefined, 'Warning');
    await scale(await worker.deployment(v2), 4);
    await worker.deploy('v2', { deployment: { revisionHistoryLimit: 3 } });
    expect((await worker.deployment(v2)).spec).toMatchObject({ replicas: 4, revisionHistoryLimit: 3 });
  },
);

test.concurrent('an old build that is raised by hand keeps its pods', async () => {
  const worker = await workerApart('queried', {
    spec: { sunset: { scaledownDelay: '0s', deleteDelay: '1h' } },
  });
  const v1 = await worker.deploy('v1');
  await worker.deploy('v2');
  await scale(await worker.one('Deployment', v1, { spec: { replicas: 0 } }), 1);
  await eventually(async () =>
    expect((await worker.events('ReplicasObserved')).at(-1)).toMatchObject({
      data: { replicas: 1, raised: true },
    }),
  );
  await worker.deploy('v3');
  await worker.one('Deployment', v1, { spec: { replicas: 1 } });
  expect(await worker.audit({ action: 'scale', build_id: v1 })).toHaveLength(1);
});

test.concurrent('a gate that hangs does not keep its superseded build', async () => {
  const worker = await workerApart('hanging');
  await worker.deploy('v1');
  const gated = { spec: { rollout: { strategy: 'AllAtOnce', gate: { workflowType: 'park' } } } };
  const v2 = await worker.deploy('v2', gated, 'WaitingForPromotion');
  const query = `TemporalWorkerDeploymentVersion = '${worker.key}:${v2}' AND TemporalWorkflowVersioningBehavior = 'Pinned'`;
  await eventually(async () => (await worker.temporal.workflow.count(query)).count === 1);
  await eventually(async () => expect(await worker.events('GateObserved')).toHaveLength(1));
  await worker.deploy('v3');
  await gone(worker, v2);
});

test.concurrent("more builds than Temporal's cap roll out", async () => {
  const worker = await workerApart('prolific', AT_ONCE);
  const builds: string[] = [];
  for (let build = 0; build <= MAX_VERSIONS; build++) {
    builds.push(await worker.deploy(`v${build}`));
  }
  await Promise.all(builds.slice(0, -1).map((build) => gone(worker, build)));
  expect((await worker.describe()).versionSummaries).toMatchObject([
    { deploymentVersion: { buildId: builds.at(-1) } },
  ]);
  expect(await worker.objects('Deployment')).toHaveLength(1);
});

test.concurrent("a version's metadata is ignored, in whatever encoding", async () => {
  const worker = await workerApart('annotated');
  const buildId = await worker.deploy(
    'v1',
    { spec: { rollout: { strategy: 'Manual' } } },
    'WaitingForPromotion',
  );
  await worker.temporal.workflowService.updateWorkerDeploymentVersionMetadata({
    namespace: worker.namespace,
    deploymentVersion: { deploymentName: worker.key, buildId },
    upsertEntries: {
      note: { metadata: { encoding: Buffer.from('binary/secret') }, data: Buffer.from([0xff]) },
    },
  });
  const since = Date.now();
  // A gate makes Slipway describe the version.
  const rollout = { strategy: 'AllAtOnce', gate: { workflowType: 'smoke' } };
  expect(await worker.deploy('v1', { spec: { rollout } })).toBe(buildId);
  const described = proxy.calls.filter(
    ({ at, method, message }) =>
      at > since && method === 'DescribeWorkerDeploymentVersion' && message.includes(worker.key),
  );
  expect(described).not.toEqual([]);
});
