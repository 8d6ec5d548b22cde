import { expect, test } from 'vitest';
import { BRISK, budget, connection, eventually, scenario, workerIn } from './support/index.js';

const s = await scenario();
const doomed = `${s.namespace}-doomed`;
await s.kube.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name: doomed } });
await s.startController([...BRISK, '--watch-namespaces', `${s.namespace},${doomed}`]);
await s.kube.apply(connection(s.temporalAddress));

const through = (name: string) => ({ options: { connectionRef: { name } } });
const untilGone = (kind: string, name: string) =>
  eventually(async () => (await s.kube.find(kind, name)) === undefined);

test.concurrent.each(['background', 'foreground'])(
  'a worker and its Connection, deleted together in the %s, both go',
  async (cascade) => {
    await s.kube.apply(connection(s.temporalAddress, cascade));
    const worker = workerIn(s, cascade, through(cascade));
    await worker.template('pdb', budget());
    const old = await worker.deploy('v1');
    await worker.park();
    await worker.deploy('v2');
    expect(await s.kube.get('Connection', cascade)).toMatchObject({
      metadata: { finalizers: ['temporal.io/delete-protection'] },
    });

    await s.kubectl([
      'delete',
      `connection/${cascade}`,
      `wd/${cascade}`,
      `--cascade=${cascade}`,
      '--timeout=60s',
    ]);
    await expect(worker.describe()).rejects.toThrow('NOT_FOUND');
    for (const kind of ['Deployment', 'Pod', 'PodDisruptionBudget']) await worker.none(kind);
    await untilGone('WorkerResourceTemplate', `${cascade}-pdb`);
    await eventually(async () => expect(await worker.events('WorkerDeleted')).toHaveLength(1));
    expect(await worker.audit({ outcome: 'pending' })).toEqual([]);
    expect((await worker.audit({ action: 'route' })).at(-1).data.diff).toMatchObject([
      { path: 'currentVersion', to: null },
    ]);
    expect(await worker.warnings()).toContain('WorkflowsStranded');
    expect(await worker.audit({ build_id: old, kind: 'WorkerDeploymentVersion' })).toMatchObject([
      { data: { reason: expect.stringContaining('leaves 1 running pinned workflow behind') } },
    ]);
  },
);

test.concurrent(
  'a worker and its template, applied again as soon as the worker has gone, both stay',
  async () => {
    const worker = workerIn(s, 'again');
    const [old] = await Promise.all([worker.template('pdb', budget()), worker.deploy('v1')]);
    await s.kubectl(['delete', 'wd', 'again']);
    const [template, build] = await Promise.all([worker.template('pdb', budget()), worker.deploy('v1')]);
    expect(template.metadata.uid).not.toBe(old.metadata.uid);
    await worker.one('PodDisruptionBudget', build, {
      metadata: { ownerReferences: [{ uid: template.metadata.uid }] },
    });
    expect(await worker.audit({ kind: 'WorkerResourceTemplate' })).toMatchObject([
      { action: 'delete', outcome: 'succeeded' },
    ]);
  },
);

test.concurrent(
  'an orphaning delete touches nothing, and a new worker of that name takes the build back',
  async () => {
    const worker = workerIn(s, 'orphaned', {
      container: { envFrom: [{ configMapRef: { name: 'wrt:orphaned-config' } }] },
    });
    await worker.template('config', { apiVersion: 'v1', kind: 'ConfigMap', data: { A: '1' } });
    await worker.template('pdb', budget());
    const v1 = await worker.deploy('v1');
    const uids = () =>
      Promise.all(
        ['Deployment', 'Pod', 'ConfigMap', 'PodDisruptionBudget'].map(
          async (kind) => (await worker.one(kind, v1)).metadata.uid,
        ),
      );
    const before = await uids();
    const entries = (await worker.audit()).length;

    await s.kubectl(['delete', 'wd', 'orphaned', '--cascade=orphan']);
    await worker.untilTemplate('pdb', 'WorkerDeploymentNotFound');
    expect(await worker.audit()).toHaveLength(entries);
    expect((await worker.describe()).routingConfig.currentDeploymentVersion.buildId).toBe(v1);

    // New values make a new target, and the old build keeps its own.
    await worker.template('config', { apiVersion: 'v1', kind: 'ConfigMap', data: { A: '2' } });
    expect(await worker.deploy('v1')).not.toBe(v1);
    const ownerReferences = [{ uid: (await worker.get()).metadata.uid }];
    await worker.one('Deployment', v1, { metadata: { ownerReferences } });
    await worker.one('ConfigMap', v1, { metadata: { ownerReferences }, data: { A: '1' } });
    expect(await uids()).toEqual(before);
  },
);

test.concurrent(
  'with Temporal out of reach, the annotation gives its part up, audited as failed',
  async () => {
    const proxy = await s.tcpProxy(s.temporalAddress);
    await s.kube.apply(connection(proxy.address, 'lost'));
    const worker = workerIn(s, 'cut-off', through('lost'));
    await worker.deploy('v1');
    await proxy.setMode('refuse');
    proxy.cutConnections();
    await worker.until('TemporalStateFetchFailed');
    await s.kube.delete('WorkerDeployment', 'cut-off');
    await worker.none('Deployment');
    await worker.until('Deleting');
    await s.kubectl(['annotate', 'wd', 'cut-off', 'slipway.dev/skip-temporal-cleanup=true']);
    await untilGone('WorkerDeployment', 'cut-off');
    expect((await worker.audit()).at(-1)).toMatchObject({
      action: 'delete',
      outcome: 'failed',
      error: expect.stringContaining('given up'),
    });
  },
);

test.concurrent("under another manager, deletion skips Temporal's part", async () => {
  const worker = workerIn(s, 'theirs');
  const v1 = await worker.deploy('v1');
  await s.temporal.workflowService.setWorkerDeploymentManager({
    namespace: s.temporalNamespace,
    deploymentName: worker.key,
    self: true,
    identity: 'alice',
  });
  await eventually(async () => (await worker.get()).status.managerIdentity === 'alice');
  await s.kubectl(['delete', 'wd', 'theirs']);
  expect((await worker.describe()).routingConfig.currentDeploymentVersion.buildId).toBe(v1);
});

test.concurrent('deleting a whole namespace ends, even for a worker that would drain', async () => {
  const kube = s.kubeAs({ user: 'admin', namespace: doomed });
  const worker = workerIn({ ...s, kube, namespace: doomed }, 'resident');
  await kube.apply(connection(s.temporalAddress));
  await worker.template('pdb', budget(), {}, 'BuildResourceTemplate');
  const draining = workerIn({ ...s, kube, namespace: doomed }, 'draining', {
    spec: { sunset: { onDelete: 'Drain' } },
  });
  await Promise.all([worker.deploy('v1'), draining.deploy('v1')]);
  await draining.park();
  await s.kube.delete('Namespace', doomed);
  await untilGone('Namespace', doomed);
  await expect(worker.describe()).rejects.toThrow('NOT_FOUND');
});
