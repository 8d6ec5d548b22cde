import { setTimeout as sleep } from 'node:timers/promises';
import type { V1Pod } from '@kubernetes/client-node';
import { ALL_NAMESPACES, type KubeClient } from '../kube/client.js';
import { eventually } from '../system/eventually.js';
import { MissingConfigError, resolveEnvironment, type Environment } from './environment.js';
import type { ExampleImage } from './example-image.js';
import type { LightPollers } from './light-pollers.js';
import { statusPatch, type PodState } from './pod-status.js';
import { runWorker } from './workers.js';

const RETRY_MS = 250;
const CRASH_BACKOFF_MS = 2000;

/**
 * Stands in for the kubelet. Pods are never bound to a node, so a deleted one goes at once, and
 * volumes are waited for but not mounted. `POD_RUNNER=never-poll` or `never-ready` makes a pod faulty.
 */
export class PodRunner {
  private readonly pods = new Map<string, AbortController>();
  private readonly tasks = new Set<Promise<void>>();
  private watching?: AbortController;

  constructor(
    private readonly kube: KubeClient,
    private readonly pollers: LightPollers,
    private readonly example: ExampleImage,
  ) {}

  start(): void {
    if (this.watching) return;
    this.watching = new AbortController();
    this.track(this.follow(this.watching.signal));
  }

  /** Stops every worker, and leaves the pods as they are. */
  async stop(): Promise<void> {
    this.watching?.abort();
    this.watching = undefined;
    for (const uid of this.pods.keys()) this.release(uid);
    await Promise.all(this.tasks);
  }

  private async follow(signal: AbortSignal): Promise<void> {
    while (!signal.aborted) {
      // The API server may be down on purpose. Workers carry on meanwhile, as they would on a node.
      await this.listAndWatch(signal).catch(() => sleep(RETRY_MS));
    }
  }

  private async listAndWatch(signal: AbortSignal): Promise<void> {
    type PodList = { items: V1Pod[]; metadata: { resourceVersion: string } };
    const { status, body } = await this.kube.request<PodList>('GET', '/api/v1/pods', { signal });
    if (status !== 200 || signal.aborted) throw new Error('No list of pods');
    const listed = new Set(body.items.map((pod) => pod.metadata?.uid));
    for (const uid of this.pods.keys()) if (!listed.has(uid)) this.release(uid);
    for (const pod of body.items) this.observe(pod, false);

    const scope = {
      namespace: ALL_NAMESPACES,
      query: { resourceVersion: body.metadata.resourceVersion },
      signal,
    };
    for await (const { type, object } of this.kube.watch<V1Pod>('Pod', scope)) {
      if (!signal.aborted) this.observe(object, type === 'DELETED');
    }
  }

  private observe(pod: V1Pod, deleted: boolean): void {
    const uid = pod.metadata?.uid ?? '';
    if (deleted || pod.metadata?.deletionTimestamp) return this.release(uid);
    if (this.pods.has(uid)) return;
    const life = new AbortController();
    this.pods.set(uid, life);
    this.track(this.keepRunning(pod, life.signal));
  }

  private release(uid: string): void {
    this.pods.get(uid)?.abort();
    this.pods.delete(uid);
  }

  private async keepRunning(pod: V1Pod, signal: AbortSignal): Promise<void> {
    const { name = '', namespace } = pod.metadata ?? {};
    const image = pod.spec?.containers[0]?.image ?? '';
    let reported = '';
    const report = async (state: PodState): Promise<void> => {
      if (reported === JSON.stringify(state)) return;
      const scope = { namespace, subresource: 'status' };
      await eventually(() => this.kube.mergePatch('Pod', name, statusPatch(pod, state), scope), { signal });
      reported = JSON.stringify(state);
    };

    while (!signal.aborted) {
      let env: Environment | undefined;
      try {
        env = await resolveEnvironment(this.kube, pod);
        if (env.POD_RUNNER === 'never-ready') await report('running');
        const launch = { name: `${namespace}-${name}`, image, env, signal, onReady: () => report('ready') };
        await runWorker(launch, this.pollers, this.example);
      } catch (error) {
        const reason =
          error instanceof MissingConfigError ? 'CreateContainerConfigError' : 'CrashLoopBackOff';
        // Both reject when the pod goes, which also ends the loop.
        await report({ reason, message: (error as Error).message }).catch(() => {});
        await sleep(env ? CRASH_BACKOFF_MS : RETRY_MS, undefined, { signal }).catch(() => {});
      }
    }
  }

  private track(task: Promise<void>): void {
    this.tasks.add(task);
    void task.finally(() => this.tasks.delete(task));
  }
}
