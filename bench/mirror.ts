import { EventEmitter, once } from 'node:events';
import { ALL_NAMESPACES, type KubeClient, type KubeObject } from '../tools/local-stack/index.js';

const PATIENCE_MS = 600_000;

/** What a watch shows of some kinds. The benchmark judges by this, and never asks the controller. */
export class Mirror {
  private readonly groups = new Map<string, Map<string, KubeObject>>();
  private readonly changes = new EventEmitter().setMaxListeners(0);
  private readonly stopping = new AbortController();

  constructor(kube: KubeClient, kinds: readonly string[]) {
    for (const kind of kinds) void this.follow(kube, kind);
  }

  /** The objects of a kind that are a worker, or carry its label. */
  of(kind: string, namespace: string, worker: string): KubeObject[] {
    return [...(this.groups.get(`${kind} ${namespace}/${worker}`)?.values() ?? [])];
  }

  /** Gives the wall-clock time of the change to a worker's objects after which the condition held. */
  async until(namespace: string, worker: string, holds: () => boolean): Promise<number> {
    const signal = AbortSignal.timeout(PATIENCE_MS);
    while (!holds()) {
      await once(this.changes, `${namespace}/${worker}`, { signal }).catch(() => {
        throw new Error(`${namespace}/${worker} did not get there within ${PATIENCE_MS / 1000} s`);
      });
    }
    return Date.now();
  }

  stop(): void {
    this.stopping.abort();
  }

  private async follow(kube: KubeClient, kind: string): Promise<void> {
    const { signal } = this.stopping;
    for (let resourceVersion = '0'; !signal.aborted;) {
      const query = { resourceVersion, timeoutSeconds: '86400' };
      for await (const { type, object } of kube.watch(kind, { namespace: ALL_NAMESPACES, query, signal })) {
        const { namespace, name = '', labels, resourceVersion: seen = '0' } = object.metadata;
        const worker = `${namespace}/${labels?.['temporal.io/deployment-name'] ?? name}`;
        const group = this.groups.get(`${kind} ${worker}`) ?? new Map<string, KubeObject>();
        this.groups.set(`${kind} ${worker}`, group);
        delete object.metadata.managedFields;
        if (type === 'DELETED') group.delete(name);
        else group.set(name, object);
        resourceVersion = seen;
        this.changes.emit(worker);
      }
    }
  }
}
