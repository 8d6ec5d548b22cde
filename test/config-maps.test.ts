import { describe, expect, test } from 'vitest';
import {
  BRISK,
  configMap,
  connection,
  eventually,
  openScenario,
  scenario,
  workerIn,
} from './support/index.js';

const s = await scenario();
await s.startController(BRISK);
await s.kube.apply(connection(s.temporalAddress));

const CONFIG = { apiVersion: 'v1', kind: 'ConfigMap' };
const reading = (name: string) => ({
  container: { envFrom: [{ configMapRef: { name: `wrt:${name}-config` } }] },
});
const fromEnv = (name: string) => ({
  valuesFrom: [{ configMapKeyRef: { name, key: 'prod.env' }, format: 'Env' }],
});
const values = (name: string, text: string) => s.kube.apply(configMap(name, { 'prod.env': text }));

async function nextTarget(worker: any, before: string): Promise<string> {
  return eventually(async () => {
    const { buildID } = (await worker.until('RolloutComplete')).object.status.targetVersion;
    expect(buildID).not.toBe(before);
    return buildID;
  });
}

describe('under NewVersion', () => {
  const orders = workerIn(s, 'orders', reading('orders'));
  let v1: string, v2: string;
  let parked: any;

  test('the worker waits for its template and its source, in whatever order they come', async () => {
    await orders.apply('v1');
    const waiting = await orders.until('WaitingForConfig');
    expect(waiting.message).toContain('wrt:orders-config names no template');
    expect(waiting.object.status.targetVersion).toBeUndefined();

    await orders.template('config', CONFIG, { ...fromEnv('orders-values'), versionStatuses: ['Current'] });
    await orders.untilTemplate('config', 'ValuesNotFound');
    await eventually(async () =>
      expect((await orders.until('WaitingForConfig')).message).toContain(
        'ConfigMap orders-values does not exist',
      ),
    );
    expect(await orders.audit()).toEqual([]);

    await values('orders-values', 'GREETING=hello\n');
    v1 = (await orders.until('RolloutComplete')).object.status.targetVersion.buildID;
    const copy = await orders.one('ConfigMap', v1, {
      data: { GREETING: 'hello' },
      metadata: { ownerReferences: [{ kind: 'WorkerDeployment' }] },
    });
    expect((await orders.deployment(v1)).spec.template.spec.containers[0].envFrom).toEqual([
      { configMapRef: { name: copy.metadata.name } },
    ]);
    expect((await orders.audit({ action: 'apply' })).map(({ kind }) => kind)).toEqual([
      'ConfigMap',
      'Deployment',
    ]);
  });

  test('values saved another way change nothing, and values that cannot be read change nothing either', async () => {
    await values('orders-values', 'GREETING=hello\nnot an assignment: hunter2\n');
    const { message } = await orders.untilTemplate('config', 'InvalidValues');
    expect(message).toBe('key prod.env of ConfigMap orders-values, line 2: expected KEY=value');
    await orders.until('WaitingForConfig');

    await values('orders-values', '\uFEFF# greeting\r\n\r\nexport GREETING = "hello"\r\n');
    expect((await orders.until('RolloutComplete')).object.status.targetVersion.buildID).toBe(v1);
    expect(await orders.audit({ action: 'apply' })).toHaveLength(2);
  });

  test('editing the source rolls out a new build, and reverting the edit is a rollback', async () => {
    parked = await orders.park();
    await values('orders-values', 'GREETING=ahoy\n');
    v2 = await nextTarget(orders, v1);
    await orders.one('ConfigMap', v2, { data: { GREETING: 'ahoy' } });
    await orders.untilStatus(v1, 'Draining');
    await orders.one('ConfigMap', v1, { data: { GREETING: 'hello' } });

    await values('orders-values', 'GREETING=hello\n');
    expect(await nextTarget(orders, v2)).toBe(v1);
    expect((await orders.audit({ action: 'route' })).at(-1).data.reason).toContain('rollback');
    await values('orders-values', 'GREETING=ahoy\n');
    expect(await nextTarget(orders, v1)).toBe(v2);
  });

  test('a Draining build gets its own values back, even with source and template gone', async () => {
    await s.kube.delete('ConfigMap', 'orders-values');
    await s.kubectl(['delete', 'wrt', 'orders-config']);
    const { metadata } = await orders.one('ConfigMap', v1);
    await s.kube.mergePatch('ConfigMap', metadata.name, { data: { GREETING: 'edited' } });
    await orders.one('ConfigMap', v1, { data: { GREETING: 'hello' } });
    await s.kube.delete('ConfigMap', metadata.name);
    await orders.one('ConfigMap', v1, { data: { GREETING: 'hello' } });
    await orders.one('ConfigMap', v2, { data: { GREETING: 'ahoy' } });
  });

  test('in its sunset, the ConfigMap goes after the Deployment', async () => {
    await values('orders-values', 'GREETING=ahoy\n');
    await orders.template('config', CONFIG, fromEnv('orders-values'));
    await orders.apply('v1', { spec: { sunset: { scaledownDelay: '0s', deleteDelay: '0s' } } });
    await parked.finish();
    await orders.none('ConfigMap', v1);
    const deletes = await orders.audit({ action: 'delete', build_id: v1 });
    expect(deletes.map(({ kind }) => kind)).toEqual(['WorkerDeploymentVersion', 'Deployment', 'ConfigMap']);
  });
});

test.concurrent('all formats merge in order, and every place that names a ConfigMap takes wrt:', async () => {
  const name = 'wrt:places-config';
  const places = workerIn(s, 'places', {
    container: { env: [{ name: 'A', valueFrom: { configMapKeyRef: { name, key: 'A' } } }] },
    pod: {
      initContainers: [{ name: 'init', image: 'init', envFrom: [{ configMapRef: { name } }] }],
      volumes: [
        { name: 'plain', configMap: { name } },
        { name: 'projected', projected: { sources: [{ configMap: { name } }] } },
      ],
    },
  });
  await s.kube.apply(configMap('flags', { A: 'flags', B: 'flags' }, { binaryData: { 'logo.png': 'AAEC' } }));
  await s.kube.apply(
    configMap('files', {
      'prod.yaml': 'B: 1.10\nC: {deep: [1, no]}\nD: yaml\n',
      'prod.env': 'D=for {{temporal_worker_build_id}}\nE=env',
    }),
  );
  await places.template(
    'config',
    { ...CONFIG, data: { E: 'template' } },
    {
      valuesFrom: [
        { configMapRef: { name: 'absent', optional: true } },
        { configMapRef: { name: 'flags' } },
        { configMapKeyRef: { name: 'files', key: 'prod.yaml' }, targetKey: 'config.yaml' },
        { configMapKeyRef: { name: 'files', key: 'prod.yaml' }, format: 'Yaml' },
        { configMapKeyRef: { name: 'files', key: 'prod.env' }, format: 'Env' },
      ],
    },
  );
  const v1 = await places.deploy('v1');
  const { data, binaryData, metadata } = await places.one('ConfigMap', v1);
  expect({ data, binaryData }).toEqual({
    data: {
      A: 'flags',
      B: '1.10',
      C: '{"deep":[1,"no"]}',
      D: `for ${v1}`,
      E: 'template',
      'config.yaml': 'B: 1.10\nC: {deep: [1, no]}\nD: yaml\n',
    },
    binaryData: { 'logo.png': 'AAEC' },
  });
  const pods = JSON.stringify((await places.deployment(v1)).spec.template);
  expect(pods).not.toContain('wrt:');
  expect(pods.split(metadata.name)).toHaveLength(5);
});

test.concurrent('under InPlace every copy follows and no pod restarts', async () => {
  const flags = workerIn(s, 'flags', reading('flags'));
  await values('flags-values', 'ON=no');
  await flags.template('config', CONFIG, { ...fromEnv('flags-values'), updatePolicy: 'InPlace' });
  await flags.template('unreferenced', CONFIG, fromEnv('flags-values'));
  await flags.template('frozen', CONFIG, { ...fromEnv('flags-values'), updatePolicy: 'NewVersion' });
  const v1 = await flags.deploy('v1');
  await flags.untilTemplate('frozen');
  const { generation } = (await flags.deployment(v1)).metadata;

  await values('flags-values', 'ON=yes');
  await eventually(async () => {
    const copies = (await flags.objects('ConfigMap')).map(({ metadata, data }) => [
      metadata.annotations['slipway.dev/template'],
      data.ON,
    ]);
    expect(Object.fromEntries(copies)).toEqual({
      'flags-config': 'yes',
      'flags-unreferenced': 'yes',
      'flags-frozen': 'no',
    });
  });
  expect(await flags.objects('Deployment')).toMatchObject([{ metadata: { generation } }]);
});

test.concurrent('under a fixed Build ID, new values change the copy and roll the pods', async () => {
  const fixed = workerIn(s, 'fixed', { ...reading('fixed'), options: { unsafeCustomBuildID: 'stable' } });
  await values('fixed-values', 'N=1');
  await fixed.template('config', CONFIG, fromEnv('fixed-values'));
  expect(await fixed.deploy('v1')).toBe('stable');
  const before = await fixed.one('Pod', 'stable');

  await values('fixed-values', 'N=2');
  await fixed.one('ConfigMap', 'stable', { data: { N: '2' } });
  await fixed.one('Pod', 'stable', { metadata: { uid: expect.not.stringMatching(before.metadata.uid) } });
  expect((await fixed.audit({ action: 'apply' })).map(({ kind }) => kind)).toEqual([
    'ConfigMap',
    'Deployment',
    'ConfigMap',
    'Deployment',
  ]);
});

test.concurrent('source and image changed together make one build with both', async () => {
  const helm = workerIn(s, 'helm', reading('helm'));
  await values('helm-values', 'N=1');
  await helm.template('config', CONFIG, fromEnv('helm-values'));
  await helm.deploy('v1');
  await helm.apply('v2');
  await values('helm-values', 'N=2');
  const { buildID } = (await helm.until('RolloutComplete')).object.status.targetVersion;
  expect(await helm.objects('ConfigMap', buildID)).toMatchObject([{ data: { N: '2' } }]);
  expect(await helm.events('BuildRecorded')).toHaveLength(2);
});

test('of ConfigMaps that are not copies, only the referenced ones are read', async () => {
  const other = await scenarioWithProxy();
  try {
    await other.s.kube.apply(configMap('unrelated', { big: 'x' }));
    await other.s.kube.apply(configMap('wanted', { 'prod.env': 'N=1' }));
    const worker = workerIn(other.s, 'reader');
    await worker.template('config', CONFIG, fromEnv('wanted'));
    await worker.untilTemplate('config', 'WorkerDeploymentNotFound');
    const reads = other.proxy.requests.filter(
      ({ path, query }: any) =>
        path.includes('/configmaps') && !new URLSearchParams(query).has('labelSelector'),
    );
    const whole = reads.filter(({ headers }: any) => !headers.accept.includes('PartialObjectMetadata'));
    expect(whole.map(({ path }: any) => path.split('/').at(-1))).toEqual(['wanted']);
  } finally {
    await other.s.close();
  }
});

async function scenarioWithProxy() {
  const own = await openScenario();
  const proxy = await own.kubeProxy();
  await own.startController([], { kubeconfig: proxy.kubeconfig });
  return { s: own, proxy };
}
