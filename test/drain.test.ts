import { expect, test } from 'vitest';
import { chartsIn } from './support/chart.js';
import {
  afterTemporalCalls,
  BRISK,
  budget,
  configMap,
  connection,
  eventually,
  scenario,
  workerIn,
} from './support/index.js';

// Under the chart's own roles.

const s = await scenario();
const charts = chartsIn(s);
await charts.install('slipway', {
  watchNamespaces: [s.namespace],
  controller: { replicas: 0 },
  api: { replicas: 0 },
});
s.defer(() => s.helm(['uninstall', 'slipway']));
let controller = await charts.startController(BRISK);

const DRAINS = { sunset: { onDelete: 'Drain' } };
const KINDS = ['Deployment', 'Pod', 'ConfigMap', 'Service'];

async function withPinnedWork(name: string) {
  await s.kube.apply(connection(s.temporalAddress, name));
  await s.kube.apply(configMap(`${name}-values`, { A: '1' }));
  const worker = workerIn(s, name, {
    options: { connectionRef: { name } },
    container: { envFrom: [{ configMapRef: { name: `wrt:${name}-config` } }] },
    spec: { service: { ports: [{ port: 80 }] } },
  });
  await worker.template('config', configMap(undefined, {}), {
    valuesFrom: [{ configMapRef: { name: `${name}-values` } }],
  });
  await worker.template('pdb', budget());
  // The first build is from before the worker had onDelete.
  const old = await worker.deploy('v1');
  const parked = await worker.park();
  const current = await worker.deploy('v2', { spec: DRAINS });
  const uids = () => Promise.all(KINDS.map(async (kind) => (await worker.one(kind, old)).metadata.uid));
  return { worker, old, current, parked, uids, before: await uids() };
}

test.concurrent.each(['foreground', 'background'])(
  'pruned in the %s with its Connection and templates, a worker finishes its pinned work and then all of it goes',
  async (name) => {
    const { worker, old, current, parked, uids, before } = await withPinnedWork(name);
    const pruned = [
      `wd/${name}`,
      `connection/${name}`,
      `wrt/${name}-config`,
      `wrt/${name}-pdb`,
      `cm/${name}-values`,
    ];
    await s.kubectl(['delete', ...pruned, `--cascade=${name}`, '--wait=false', '--ignore-not-found']);

    await worker.none('Pod', current);
    await eventually(async () =>
      expect((await worker.until('Deleting')).message).toContain(`1 running pinned workflow of build ${old}`),
    );
    expect((await worker.get()).metadata.finalizers).toEqual(['temporal.io/delete-protection']);
    expect([await worker.routing(), await uids()]).toEqual([[undefined, undefined, 0], before]);

    const workflow = s.temporal.workflow.getHandle(parked.workflowId);
    await workflow.signal('finish');
    expect(await workflow.result()).toBe(old);
    await eventually(async () => (await s.kubectl(['get', ...pruned, '--ignore-not-found'])).stdout === '');
    for (const kind of [...KINDS, 'PodDisruptionBudget', 'ControllerRevision']) await worker.none(kind);
    await expect(worker.describe()).rejects.toThrow('NOT_FOUND');
    expect(await worker.events('WorkflowsStranded')).toEqual([]);
  },
);

test('an orphaning delete while no controller runs is still one', async () => {
  const { worker, current, uids, before } = await withPinnedWork('orphaned');
  await controller.stop(3000);
  await s.kubectl(['delete', 'wd', 'orphaned', '--cascade=orphan', '--wait=false']);
  await eventually(async () => !(await worker.get()).metadata.finalizers.includes('orphan'));
  controller = await charts.startController(BRISK);
  await eventually(async () => !(await s.kube.find('WorkerDeployment', 'orphaned')));
  await worker.none('ControllerRevision');
  expect((await worker.routing())[0]).toBe(current);

  expect(await worker.deploy('v2')).toBe(current);
  await afterTemporalCalls(controller, 2);
  expect(await uids()).toEqual(before);
  const ownerReferences = [{ uid: (await worker.get()).metadata.uid }];
  for (const kind of ['Deployment', 'ConfigMap', 'Service'])
    await worker.one(kind, current, { metadata: { ownerReferences } });
});
