import pLimit from 'p-limit';
import { type JsonObject, objectAt, objectsAt, stringAt } from '#contracts';
import {
  createTemporalNamespace,
  type KubeClient,
  type KubeObject,
  type Stack,
} from '../tools/local-stack/index.js';
import type { Mirror } from './mirror.js';
import { CONTROLLER_NAMESPACE } from './subject.js';

export const WORKERS_PER_NAMESPACE = 100;
/** For what the benchmark applies itself, to compare with. */
export const BARE_NAMESPACE = 'bare';
export const TAGS = ['v1', 'v2', 'v3'];

export const COPIES: Record<string, JsonObject & { apiVersion: string; kind: string }> = {
  pdb: {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    spec: { maxUnavailable: 1, selector: { matchLabels: {} } },
  },
  hpa: {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    spec: { scaleTargetRef: {}, minReplicas: 1, maxReplicas: 5 },
  },
  config: { apiVersion: 'v1', kind: 'ConfigMap', data: { MODE: 'bench' } },
};

/** One worker of the fleet. Its Kubernetes namespace and its Temporal namespace have the same name. */
export class Member {
  readonly namespace: string;
  readonly name: string;
  /** By tag. */
  readonly builds = new Map<string, string>();

  constructor(
    index: number,
    private readonly kube: KubeClient,
    private readonly mirror: Mirror,
    /** Laid over its spec. */
    private readonly spec: JsonObject = {},
  ) {
    this.namespace = `bench-${Math.floor(index / WORKERS_PER_NAMESPACE)}`;
    this.name = `worker-${index}`;
  }

  /** Its name in Temporal, and that of its task queue. */
  get key(): string {
    return `${this.namespace}/${this.name}`;
  }

  objects(kind: string): KubeObject[] {
    return this.mirror.of(kind, this.namespace, this.name);
  }

  until(holds: () => boolean): Promise<number> {
    return this.mirror.until(this.namespace, this.name, holds);
  }

  /** In the spelling that every controller of these CRDs takes. `tag` may be a whole image. */
  apply(tag: string, strategy = 'AllAtOnce'): Promise<KubeObject> {
    const image = tag.includes(':') ? tag : `bench-worker:${tag}`;
    const env = [{ name: 'TASK_QUEUE', value: this.key }];
    return this.kube.apply({
      apiVersion: 'temporal.io/v1alpha1',
      kind: 'WorkerDeployment',
      metadata: { namespace: this.namespace, name: this.name },
      spec: {
        workerOptions: { connectionRef: { name: 'temporal' }, temporalNamespace: this.namespace },
        rollout: { strategy },
        sunset: { scaledownDelay: '24h', deleteDelay: '24h' },
        template: { spec: { containers: [{ name: 'worker', image, env }] } },
        ...this.spec,
      },
    });
  }

  async deploy(tag: string, strategy?: string): Promise<void> {
    const { generation } = (await this.apply(tag, strategy)).metadata;
    const status = (): unknown => this.objects('WorkerDeployment')[0]?.status;
    const isReady = ({ type, status: holds, observedGeneration }: JsonObject): boolean =>
      type === 'Ready' && holds === 'True' && observedGeneration === generation;
    await this.until(() => objectsAt(status(), 'conditions').some(isReady));
    this.builds.set(tag, stringAt(status(), 'targetVersion', 'buildID') ?? '');
  }

  /** Until no build is left between Current and Drained. */
  drained(): Promise<number> {
    return this.until(() => {
      const status = this.objects('WorkerDeployment')[0]?.status;
      const builds = [objectAt(status, 'targetVersion'), ...objectsAt(status, 'deprecatedVersions')];
      return builds.every((build) => build?.status === 'Current' || build?.status === 'Drained');
    });
  }

  template(name: string, template = COPIES[name], versionStatuses?: string[]): Promise<KubeObject> {
    return this.kube.apply({
      apiVersion: 'temporal.io/v1alpha1',
      kind: 'WorkerResourceTemplate',
      metadata: { namespace: this.namespace, name: `${this.name}-${name}` },
      spec: { workerDeploymentRef: { name: this.name }, template, versionStatuses },
    });
  }
}

export async function inParallel<T>(
  items: readonly T[],
  width: number,
  work: (item: T) => Promise<unknown>,
): Promise<void> {
  await pLimit(width).map(items, (item) => work(item));
}

export async function prepareNamespaces(
  { kube, temporalAddress: hostPort }: Stack,
  members: readonly Member[],
): Promise<void> {
  const namespaces = [...new Set(members.map(({ namespace }) => namespace))];
  for (const name of [CONTROLLER_NAMESPACE, BARE_NAMESPACE, ...namespaces])
    await kube.create({ apiVersion: 'v1', kind: 'Namespace', metadata: { name } });
  await inParallel(namespaces, 10, async (namespace) => {
    await createTemporalNamespace(hostPort, namespace);
    await kube.create({
      apiVersion: 'temporal.io/v1alpha1',
      kind: 'Connection',
      metadata: { namespace, name: 'temporal' },
      spec: { hostPort },
    });
  });
}
