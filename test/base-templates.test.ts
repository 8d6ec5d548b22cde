import { readFile } from 'node:fs/promises';
import { describe, expect, test } from 'vitest';
import { BRISK, connection, eventually, scenario, workerIn } from './support/index.js';

const example = await readFile(new URL('../examples/base-templates.yaml', import.meta.url), 'utf8');
const podBase = (name: string, labels: any) => ({
  apiVersion: 'v1',
  kind: 'PodTemplate',
  metadata: { name },
  template: { metadata: { labels }, spec: { containers: [{ name: 'worker', image: 'unused' }] } },
});

describe('with the built-in defaults', async () => {
  const s = await scenario();
  await s.startController(BRISK);
  await s.kube.apply(connection(s.temporalAddress));
  const orders = workerIn(s, 'orders', { spec: { service: {} } });
  let v1: string;

  test('they are created and audited, add nothing to a pod, and make a headless Service', async () => {
    expect(
      await s.sql("SELECT kind, action, outcome FROM audit WHERE worker = '' ORDER BY kind"),
    ).toMatchObject([{ kind: 'PodTemplate' }, { kind: 'ServiceTemplate' }]);
    v1 = await orders.deploy('v1');
    const [{ body }] = (await s.apiWrites({ resource: 'deployments' })) as any[];
    expect(body.spec.template.spec).toEqual({
      containers: [{ name: 'worker', image: 'example.test/worker:v1', env: expect.any(Array) }],
    });
    await orders.one('Service', v1, {
      metadata: { name: `orders-${v1}` },
      spec: { clusterIP: 'None', selector: { 'temporal.io/build-id': v1 } },
    });
  });

  test('an edit changes no Build ID and restarts nothing, and the next build takes it', async () => {
    const before = await orders.deployment(v1);
    const [podTemplate] = await s.kube.applyYaml(example);
    await orders.park();
    expect(await orders.deploy('v1', { spec: { deploymentLabels: { tier: 'gold' } } })).toBe(v1);
    expect(await orders.deployment(v1)).toMatchObject({ metadata: { labels: { tier: 'gold' } } });
    expect((await orders.deployment(v1)).spec.template).toEqual(before.spec.template);

    const v2 = await orders.deploy('v2', { container: { env: [{ name: 'OWN', value: '1' }] } });
    const { metadata, spec } = (await orders.deployment(v2)).spec.template;
    expect(metadata.labels.team).toBe('platform');
    expect(spec.containers[0]).toMatchObject({
      imagePullPolicy: 'IfNotPresent',
      resources: { requests: { cpu: '100m' } },
    });
    expect(spec.containers[0].env.slice(0, 2).map(({ name }: any) => name)).toEqual(['LOG_FORMAT', 'OWN']);
    await orders.one('Service', v2, { spec: { ports: [{ name: 'metrics', port: 9090 }] } });
    expect((await orders.one('Service', v1)).spec.ports).toBeUndefined();

    const created = (await orders.events('BuildRecorded')).filter(({ data }) => data.origin === 'created');
    expect(created[1].data.recipe.base).toMatchObject({
      name: 'base-pod-template',
      resourceVersion: podTemplate!.metadata.resourceVersion,
    });
    expect(created[0].data.recipe.base.body).not.toBe(created[1].data.recipe.base.body);
  });

  test('one that is deleted is created again', async () => {
    await s.kube.delete('PodTemplate', 'base-pod-template');
    const restored: any = await eventually(() => s.kube.get('PodTemplate', 'base-pod-template'));
    expect(restored.template.metadata?.labels).toBeUndefined();
  });

  test('dropping spec.service removes the Services', async () => {
    await orders.apply('v2', {
      container: { env: [{ name: 'OWN', value: '1' }] },
      spec: { service: undefined },
    });
    await orders.none('Service');
  });
});

describe("with the operator's own", async () => {
  const s = await scenario();
  const env = { SLIPWAY_BASE_POD_TEMPLATE_NAME: 'pods', SLIPWAY_SKIP_TEMPLATE_CREATION: 'true' };

  test('the skip flag exits 1 naming kind, namespace and name', async () => {
    const controller = await s.startController([], { env, waitReady: false });
    expect((await controller.exit).code).toBe(1);
    expect(controller.output().trim().split('\n')).toEqual([
      expect.stringContaining(`PodTemplate ${s.namespace}/pods`),
    ]);
    expect(await s.apiWrites()).toEqual([]);
  });

  test('the controller waits, alive but not ready, and goes on when they appear', async () => {
    const controller = await s.startController(['--template-wait-timeout', '10m', ...BRISK], {
      env,
      waitReady: false,
    });
    const probe = async (path: string) => (await fetch(controller.healthUrl + path)).status;
    await controller.waitUntil(() => controller.output().includes('waiting up to'));
    expect([await probe('/healthz'), await probe('/readyz')]).toEqual([200, 503]);
    await s.kube.apply(podBase('pods', { from: 'helm' }));
    await s.kube.apply({
      apiVersion: 'slipway.dev/v1alpha1',
      kind: 'ServiceTemplate',
      metadata: { name: 'base-service-template' },
      template: {},
    });
    await controller.waitUntil(async () => (await probe('/readyz')) === 200);
  });

  test('without its base a new build waits, while the existing one is served as ever', async () => {
    await s.kube.apply(connection(s.temporalAddress));
    const orders = workerIn(s, 'orders');
    const v1 = await orders.deploy('v1');
    await s.kube.delete('PodTemplate', 'pods');
    await s.kube.delete('Deployment', `orders-${v1}`);
    await orders.one('Deployment', v1, { spec: { template: { metadata: { labels: { from: 'helm' } } } } });
    await orders.deploy('v2', {}, 'BaseTemplateNotFound');
    expect(await orders.objects('Deployment')).toHaveLength(1);
    await s.kube.apply(podBase('pods', {}));
    await orders.until('RolloutComplete');
  });
});

describe('in a race with another creator', async () => {
  const s = await scenario();

  test('losing is no error and overwrites nothing', async () => {
    const proxy = await s.kubeProxy();
    proxy.hook = async ({ method, path }) => {
      if (method === 'POST' && path.endsWith('/podtemplates'))
        await s.kube.apply(podBase('base-pod-template', { from: 'helm' }));
      return undefined;
    };
    await s.startController(['--template-wait-timeout', '200ms'], { kubeconfig: proxy.kubeconfig });
    await eventually(async () =>
      expect(await s.sql("SELECT outcome FROM audit WHERE kind = 'PodTemplate'")).toEqual([
        { outcome: 'superseded' },
      ]),
    );
    expect(await s.kube.get('PodTemplate', 'base-pod-template')).toMatchObject({
      template: { metadata: { labels: { from: 'helm' } } },
    });
  });
});
