import { readFile } from 'node:fs/promises';
import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { DEFAULT_ALLOWED_KINDS } from '#contracts';
import { chartPath, chartsIn } from './support/chart.js';
import {
  afterTemporalCalls,
  BRISK,
  budget,
  configMap,
  connection,
  eventually,
  hpa,
  parseManifests,
  scaledObject,
  scenario,
  type Scenario,
  slipwayCrds,
  startTestStack,
  template,
  workerIn,
} from './support/index.js';

// A stack of its own, since a cluster-wide controller would manage the workers of other files.
const stack = await startTestStack({ crds: '', controllerManager: false });
afterAll(stack.stop);
const home = await scenario(stack.info);
await chartsIn(home).install('slipway-crds');
await stack.servers.controllerManager.start();

describe('rendering', () => {
  const { render } = chartsIn(home);

  test('the CRDs are current; charts/update-crds writes them', async () => {
    expect(await readFile(chartPath('slipway-crds/files/crds.yaml'), 'utf8')).toBe(await slipwayCrds());
  });

  test("a companion gets only Slipway's own CRDs", async () => {
    const { stdout } = await home.runCli(['crds', '--mode', 'companion']);
    expect(parseManifests(stdout)).toMatchObject(
      ['BuildResourceTemplate', 'WorkerCommand'].map((kind) => ({ spec: { names: { kind } } })),
    );
  });

  test("the default kinds are the command line's", async () => {
    expect(JSON.stringify(await render('slipway'))).toContain(
      `"--allowed-kinds=${DEFAULT_ALLOWED_KINDS.join()}"`,
    );
  });

  test.each([
    [{ mode: 'both' }, 'mode'],
    [{ watchNamespace: ['orders'] }, 'watchNamespace'],
    [{ allowedKinds: [{ kind: 'Secret', group: '', resource: 'secrets' }] }, 'allowedKinds'],
    [{ allowedKinds: [{ kind: 'Role', group: '*', resource: '*' }] }, 'allowedKinds'],
    [{ takeover: { identities: ['*'] } }, 'identities'],
  ])('the schema refuses %j', async (values, field) => {
    await expect(render('slipway', values)).rejects.toThrow(field);
  });

  test('the optional parts render', async () => {
    const on = { enabled: true };
    const api = { tlsSecretName: 'certificate', database: { secretKey: 'READ_ONLY_URL' } };
    const objects = await render('slipway', { serviceMonitor: on, prometheusRule: on, api });
    const of = (kind: string) => objects.filter((object) => object.kind === kind);
    expect(of('ServiceMonitor').flatMap(({ spec }) => spec.endpoints.map(({ port }: any) => port))).toEqual([
      'metrics',
      'api',
    ]);
    expect(of('PrometheusRule')[0].spec.groups[0].rules).toHaveLength(9);
    const deployment = of('Deployment').find(({ metadata }) => metadata.name === 'slipway-api');
    expect(deployment.spec.template.spec.containers[0]).toMatchObject({
      env: [{ valueFrom: { secretKeyRef: { name: 'slipway', key: 'READ_ONLY_URL' } } }],
      readinessProbe: { httpGet: { scheme: 'HTTPS' } },
    });
  });

  test('an install can do without any cluster-scoped object', async () => {
    const off = { enabled: false };
    const values = { watchNamespaces: ['orders'], api: off, admission: off, rbac: { officialLease: false } };
    expect((await render('slipway', values)).filter(({ metadata }) => !metadata.namespace)).toEqual([]);
  });
});

/** Two builds with every kind of copy, the sunset of the first, and the worker's deletion. */
async function liveAndDie(s: Scenario) {
  const orders = workerIn(s, 'orders', {
    container: { envFrom: [{ configMapRef: { name: 'wrt:orders-config' } }] },
    spec: { service: {}, sunset: { scaledownDelay: '0s', deleteDelay: '0s' } },
  });
  await s.kube.apply(connection(s.temporalAddress));
  await s.kube.apply(configMap('values', { REGION: 'eu' }));
  await orders.template('config', configMap(undefined, {}), {
    valuesFrom: [{ configMapRef: { name: 'values' } }],
  });
  await orders.template('strict', budget(), { versionStatuses: ['Current'] }, 'BuildResourceTemplate');
  await orders.template('keda', scaledObject(), { versionStatuses: ['Current'] });
  await orders.template('quiet', hpa(1, 1), { versionStatuses: ['Draining'] });
  const v1 = await orders.deploy('v1');
  for (const kind of ['ConfigMap', 'PodDisruptionBudget', 'ScaledObject', 'Service'])
    await orders.one(kind, v1);
  const pods = (await orders.deployment(v1)).spec.template.spec;

  const parked = await orders.park();
  await s.kube.apply(configMap('values', { REGION: 'us' }));
  await orders.one('HorizontalPodAutoscaler', v1);
  await parked.finish();
  for (const kind of ['Deployment', 'ConfigMap', 'Service']) await orders.none(kind, v1);
  await s.kubectl(['delete', 'wd/orders', 'connection/temporal', '--timeout=60s']);
  return pods;
}

describe('a cluster-wide install', async () => {
  const s = await scenario(stack.info);
  const charts = chartsIn(home);

  beforeAll(async () => {
    const labels = { 'pod-security.kubernetes.io/enforce': 'restricted' };
    await home.kube.mergePatch('Namespace', home.namespace, { metadata: { labels } });
    await charts.install('slipway', {
      baseTemplates: { podName: 'pods', pod: { spec: { nodeSelector: { pool: 'workers' } } } },
    });
  });
  afterAll(() => home.helm(['uninstall', 'slipway']));

  test('its pods pass the restricted Pod Security Standard', async () => {
    await eventually(async () => expect(await home.kube.list('Pod')).toHaveLength(4));
  });

  test('the controller serves another namespace under its rights, and is refused nothing', async () => {
    const controller = await charts.startController(BRISK);
    expect(await liveAndDie(s)).toMatchObject({ nodeSelector: { pool: 'workers' } });
    await controller.stop();
    expect(controller.requests.filter(({ status }) => status === 403)).toEqual([]);
    // A busy Temporal may refuse a write, which says nothing about rights.
    expect(
      await home.sql("SELECT * FROM audit WHERE outcome = 'failed' AND kind NOT LIKE 'WorkerDeployment%'"),
    ).toEqual([]);
  });

  test('the API checks tokens under its rights, and the view role may read', async () => {
    const api = await charts.startApi();
    await s.kubectl(['create', 'rolebinding', 'alice', '--clusterrole=view', '--user=alice']);
    await eventually(() =>
      s.kubectl(['auth', 'can-i', 'get', 'workerdeployments.temporal.io', '--as=alice']),
    );
    const statusFor = async (user: 'alice' | 'bob') => {
      const headers = { authorization: `Bearer ${stack.cluster.tokens[user]}` };
      return (await api.request(`/v1/namespaces/${s.namespace}/workers/orders/history`, { headers })).status;
    };
    expect([await statusFor('alice'), await statusFor('bob')]).toEqual([200, 403]);

    const valuesFrom = [{ configMapRef: { name: 'values' } }];
    const env = { SLIPWAY_SERVER: api.url, SLIPWAY_TOKEN: stack.cluster.tokens.alice };
    const stdin = JSON.stringify(template('orders', 'config', configMap(undefined, {}), { valuesFrom }));
    expect(await s.runCli(['plan', '-n', s.namespace, '-f', '-'], { env, stdin })).toMatchObject({
      code: 0,
    });
  });
});

describe('a namespaced install', async () => {
  const s = await scenario(stack.info);
  const charts = chartsIn(s);
  let controller: Awaited<ReturnType<typeof charts.startController>>;
  let startedAt: number;

  beforeAll(async () => {
    const values = {
      watchNamespaces: [s.namespace],
      baseTemplates: { source: 'controller' },
      rbac: { officialLease: false },
      stripTemporalPrefix: true,
    };
    await charts.install('slipway', values);
    startedAt = Date.now();
    controller = await charts.startController(BRISK);
  });

  test('the controller does the same under Roles alone', () => liveAndDie(s));

  test('it reads Secrets by name, and says which right it lacks', async () => {
    await s.kube.apply(
      connection(s.temporalAddress, 'keyed', { apiKeySecretRef: { name: 'absent', key: 'key' } }),
    );
    const keyed = workerIn(s, 'keyed', { options: { connectionRef: { name: 'keyed' } } });
    await keyed.apply('v1');
    expect((await keyed.until('AuthSecretInvalid')).message).toContain('does not exist');

    const objectRef = { apiGroup: 'temporal.io', kind: 'ClusterConnection', name: 'shared' };
    const shared = workerIn(s, 'shared', { options: { connectionRef: { objectRef } } });
    await shared.apply('v1');
    expect((await shared.until('ClusterConnectionUnsupported')).message).toContain('clusterconnections');
  });

  test('what is refused is not asked for in a loop', async () => {
    await s.kube.apply(connection(s.temporalAddress));
    await workerIn(s, 'steady').deploy('v1');
    await afterTemporalCalls(controller, 4);
    const refused = controller.requests
      .filter(({ status }) => status === 403)
      .map(({ path }) => path.split('/').at(-1));
    expect(new Set(refused)).toEqual(new Set(['clusterconnections', 'leases']));
    const minutes = Math.ceil((Date.now() - startedAt) / 60_000);
    expect(refused.length).toBeLessThanOrEqual(2 * (minutes + 2));
  });

  test('stripTemporalPrefix reaches the copies', async () => {
    const steady = workerIn(s, 'steady');
    await steady.template('config', configMap(undefined, { NAMESPACE: '{{namespace}}' }));
    await eventually(async () =>
      expect(await steady.objects('ConfigMap')).toMatchObject([{ data: { NAMESPACE: s.temporalNamespace } }]),
    );
  });

  test('CRDs, workers and their Deployments outlast both releases', async () => {
    await controller.stop();
    await s.helm(['uninstall', 'slipway']);
    await home.helm(['uninstall', 'slipway-crds']);
    const { metadata } = await s.kube.get('CustomResourceDefinition', 'workerdeployments.temporal.io');
    expect(metadata.deletionTimestamp).toBeUndefined();
    expect(await workerIn(s, 'steady').objects('Deployment')).toHaveLength(1);
  });
});
