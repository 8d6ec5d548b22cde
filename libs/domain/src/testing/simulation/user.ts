import type { CommandAction, VersionStatus } from '#contracts';
import { noteOrder } from './brakes.js';
import { WORKER } from './cluster.js';
import { managed } from './executor.js';
import { buildOf, type World } from './world.js';

// What users and operators do to the world.

export interface WorkerEdit {
  tag: number;
  strategy: 'AllAtOnce' | 'Progressive' | 'Manual';
  replicas: number | undefined;
  delay: '0s' | '10m';
}

const STEPS = [10, 50].map((rampPercentage) => ({ rampPercentage, pauseDuration: '1m' }));

/** By tag. */
const GUARDS = [
  {},
  { analysis: {} },
  { analysis: { afterPromotion: '1m' } },
  { analysis: {}, onFailure: 'Pause', deadline: '1h' },
];

const TEMPLATES = {
  budget: (size: number) => ({
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    spec: { minAvailable: size, selector: { matchLabels: {} } },
  }),
  autoscaler: (size: number) => ({
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    spec: { scaleTargetRef: {}, maxReplicas: size },
  }),
  broken: () => ({ apiVersion: 'v1', kind: 'Secret' }),
};

export type TemplateName = keyof typeof TEMPLATES;

function putTemplate({ cluster }: World, name: string, spec: object): void {
  const type = { apiVersion: 'temporal.io/v1alpha1', kind: 'WorkerResourceTemplate' };
  cluster.put({ ...type, metadata: { name }, spec: { workerDeploymentRef: { name: WORKER }, ...spec } });
}

export function setTemplate(
  world: World,
  name: TemplateName,
  size: number,
  versionStatuses?: VersionStatus[],
): void {
  putTemplate(world, name, { template: TEMPLATES[name](size), ...(versionStatuses && { versionStatuses }) });
}

export function setValues({ cluster }: World, value: number): void {
  cluster.put({
    apiVersion: 'v1',
    kind: 'ConfigMap',
    metadata: { name: 'values' },
    data: { VALUE: String(value) },
  });
}

export function ensureConfig(world: World): void {
  if (world.cluster.get('WorkerResourceTemplate', 'config')) return;
  const template = { apiVersion: 'v1', kind: 'ConfigMap' };
  putTemplate(world, 'config', { valuesFrom: [{ configMapRef: { name: 'values' } }], template });
}

export function deploy(world: World, { tag, strategy, replicas, delay }: WorkerEdit): void {
  ensureConfig(world);
  const container = {
    name: 'worker',
    image: `worker:v${tag}`,
    envFrom: [{ configMapRef: { name: 'wrt:config' } }],
  };
  world.cluster.put({
    apiVersion: 'temporal.io/v1alpha1',
    kind: 'WorkerDeployment',
    metadata: { name: WORKER },
    spec: {
      workerOptions: { connectionRef: { name: 'temporal' }, temporalNamespace: 'default' },
      rollout: { strategy, ...(strategy === 'Progressive' && { steps: STEPS }), ...GUARDS[tag] },
      sunset: { scaledownDelay: delay, deleteDelay: delay, ...(world.isThrifty && { onDelete: 'Drain' }) },
      ...(world.isThrifty && { drainingDeployment: { sleepAfter: '1m' } }),
      deployment: { ...(replicas && { replicas }), template: { spec: { containers: [container] } } },
    },
  });
}

export function pick<T>(items: T[], index: number): T | undefined {
  return items[index % items.length];
}

export function deleteByHand(world: World, kind: string, index: number): void {
  const object = pick(world.own(kind), index);
  if (object && ['Deployment', 'ConfigMap'].includes(kind)) world.damaged.add(buildOf(object));
  world.cluster.delete(object);
}

export function editBudget(world: World, index: number): void {
  const object = pick(world.own('PodDisruptionBudget'), index);
  const change = { spec: { ...object?.spec, minAvailable: 9 }, metadata: { managedFields: managed({}) } };
  if (object) world.cluster.patch(object, change);
}

/** Temporal gives work to any version that it knows. Only one that still has its Deployment can be served. */
export function servable(world: World): string[] {
  return [...world.temporal.versions.keys()].filter((buildID) => world.own('Deployment', buildID).length > 0);
}

export function command(world: World, action: CommandAction, buildID: string, more: object = {}): string {
  const name = `command-${world.orders.length}`;
  const spec = { workerDeploymentRef: { name: WORKER }, action, buildID, requestedBy: 'on-call', ...more };
  world.cluster.put({ apiVersion: 'slipway.dev/v1alpha1', kind: 'WorkerCommand', metadata: { name }, spec });
  noteOrder(world, { name, action, buildID });
  return name;
}

export function deleteWorker(world: World, cascade = 'background'): void {
  const { cluster, worker } = world;
  // A build whose Deployment is yet to be restored is still the worker's.
  for (const buildID of world.drains ? [] : [...world.own('Deployment').map(buildOf), ...world.damaged])
    world.dismissed.add(buildID);
  for (const object of worker && cascade !== 'background' ? cluster.dependentsOf(worker) : []) {
    if (cascade === 'foreground') cluster.delete(object);
    else cluster.patch(object, { metadata: { ownerReferences: undefined } });
  }
  world.cluster.delete(world.worker);
}
