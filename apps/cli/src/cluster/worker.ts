import { setTimeout as sleep } from 'node:timers/promises';
import { Kinds, type KubeObject, objectsAt, type WorkerPath, type WorkerStatus } from '#contracts';
import { KubeClient, KubeError } from '#kube';
import { readWorkerName } from '../client/connection.js';

export interface ClusterOptions {
  kubeconfig?: string;
  namespace?: string;
  /** In milliseconds. */
  timeout: number;
}

const POLL_MS = 250;

/** One worker, reached with a kubeconfig alone. */
export class ClusterWorker {
  readonly kube: KubeClient;
  readonly path: WorkerPath;
  private readonly deadline: number;

  constructor(text: string, { kubeconfig, namespace: given, timeout }: ClusterOptions) {
    const { namespace, name } = readWorkerName(text, given);
    this.kube = KubeClient.connect(kubeconfig);
    this.path = { namespace: namespace ?? this.kube.transport.access.namespace ?? 'default', name };
    this.deadline = performance.now() + timeout;
  }

  async get(): Promise<KubeObject> {
    const worker = await this.kube.get({ kind: Kinds.WorkerDeployment, ...this.path });
    if (!worker)
      throw new KubeError(404, `the namespace ${this.path.namespace} has no worker named ${this.path.name}`);
    return worker;
  }

  /** Asks until there is an answer, through an outage of the API server. Gives nothing once the time is up. */
  async poll<T>(ask: () => Promise<T | undefined>): Promise<T | undefined> {
    for (; ; await sleep(POLL_MS)) {
      const isLast = performance.now() >= this.deadline;
      const answer = await ask().catch((error: unknown) => {
        if (isLast || (error instanceof KubeError && error.status < 500 && error.status !== 429)) throw error;
      });
      if (answer !== undefined || isLast) return answer ?? undefined;
    }
  }
}

/** The worker's status, unless it is about an earlier spec. */
export function presentStatus(worker: KubeObject): WorkerStatus | undefined {
  const ready = objectsAt(worker, 'status', 'conditions').find(({ type }) => type === 'Ready');
  return ready && ready.observedGeneration === worker.metadata.generation
    ? (worker.status as WorkerStatus)
    : undefined;
}
