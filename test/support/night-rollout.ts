import { expect } from 'vitest';
import { eventually } from '../../tools/local-stack/index.js';
import type { Scenario } from './scenario.js';
import { untilPinned } from './workers.js';

const API_VERSION = 'temporal.io/v1alpha1';

export function ordersTemplate(name: string, spec: object) {
  const metadata = { name };
  return {
    apiVersion: API_VERSION,
    kind: 'WorkerResourceTemplate',
    metadata,
    spec: { workerDeploymentRef: { name: 'orders' }, ...spec },
  };
}

export function budget(spec: object, versionStatuses = ['Current']) {
  const template = {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    spec: { ...spec, selector: { matchLabels: {} } },
  };
  return ordersTemplate('budget', { versionStatuses, template });
}

export function config(data: Record<string, string>, spec: object = {}) {
  return ordersTemplate('config', { template: { apiVersion: 'v1', kind: 'ConfigMap', data }, ...spec });
}

function autoscaler(name: string, status: string, maxReplicas: number) {
  const spec = { scaleTargetRef: {}, minReplicas: 1, maxReplicas };
  return ordersTemplate(name, {
    versionStatuses: [status],
    template: { apiVersion: 'autoscaling/v2', kind: 'HorizontalPodAutoscaler', spec },
  });
}

function worker(tag: string, temporalNamespace: string) {
  const container = {
    name: 'worker',
    image: `orders:${tag}`,
    envFrom: [{ configMapRef: { name: 'wrt:config' } }],
  };
  const spec = {
    template: { spec: { containers: [container] } },
    workerOptions: { connectionRef: { name: 'temporal' }, temporalNamespace },
    rollout: { strategy: 'Manual' },
  };
  return { apiVersion: API_VERSION, kind: 'WorkerDeployment', metadata: { name: 'orders' }, spec };
}

/** What an operator wakes up to, played by the real controller: `night-shift` has promoted v2, and v1 drains. */
export async function playNightRollout(s: Scenario) {
  const [api] = await Promise.all([s.startApi(), s.startController()]);
  const path = `/v1/namespaces/${s.namespace}/workers/orders`;
  const deployment = `${s.namespace}/orders`;
  const versions = async (): Promise<any[]> => (await api.get<any>(path)).versions;

  const settled = (buildID: string, status: string, templates: string[]) =>
    eventually(async () =>
      expect((await versions()).find((version) => version.buildID === buildID)).toMatchObject({
        status,
        resources: templates.map((template) => ({ template, state: 'applied' })),
      }),
    );

  async function promote(buildID: string): Promise<void> {
    const target = [
      '--deployment-name',
      deployment,
      '--build-id',
      buildID,
      '--identity',
      'night-shift',
      '--yes',
    ];
    await eventually(() => s.temporalCli(['worker', 'deployment', 'set-current-version', ...target]));
    await settled(buildID, 'Current', ['budget', 'config', 'scaler']);
  }

  async function release(tag: string): Promise<string> {
    await s.kube.apply(worker(tag, s.temporalNamespace));
    const { buildID } = await eventually(
      async () =>
        (await versions()).find((v) => v.buildID.startsWith(tag) && v.status === 'Inactive') ?? false,
    );
    await promote(buildID);
    return buildID;
  }

  for (const manifest of [
    {
      apiVersion: API_VERSION,
      kind: 'Connection',
      metadata: { name: 'temporal' },
      spec: { hostPort: s.temporalAddress },
    },
    budget({ minAvailable: 1 }),
    config({ LEVEL: 'info' }),
    autoscaler('scaler', 'Current', 50),
    autoscaler('one-pod', 'Draining', 1),
  ]) {
    await s.kube.apply(manifest);
  }
  const v1 = await release('v1');
  const parked = await s.temporal.workflow.start('park', { taskQueue: deployment, workflowId: 'parked' });
  await untilPinned(parked);
  const before = new Date().toISOString();

  const v2 = await release('v2');
  await settled(v1, 'Draining', ['config', 'one-pod']);
  return { api, path, v1, v2, before, promote, settled };
}
