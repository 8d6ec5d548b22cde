import { Inject, Injectable } from '@nestjs/common';
import { installKey } from '#contracts';
import { BASE_KINDS, type Settings } from '#domain';
import { EventStore } from '#store';
import { KubeCache } from '../kube-cache/kube-cache.js';
import { ConnectionKeeper } from '../reconcile/connection-keeper.js';
import { Reconciler } from '../reconcile/reconciler.js';
import { SETTINGS } from '../runtime/options.js';
import { WorkQueue } from '../workqueue/work-queue.js';

/** One spell as the leader: the caches, the work queue and the reconciler. Nothing in it outlives the lease. */
@Injectable()
export class LeaderSession {
  private started = false;
  private hasHadBases = false;

  constructor(
    readonly queue: WorkQueue,
    readonly reconciler: Reconciler,
    private readonly kube: KubeCache,
    private readonly connections: ConnectionKeeper,
    private readonly store: EventStore,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  /** Why it is not at work. */
  get obstacle(): string | undefined {
    if (!this.started) return 'listing the cluster';
    this.hasHadBases ||= !this.settings.createsBases || BASE_KINDS.every((kind) => this.kube.base(kind));
    return this.kube.obstacle() ?? (this.hasHadBases ? undefined : 'creating the base templates');
  }

  async start(): Promise<void> {
    // The log knows keys that the cluster may have forgotten.
    const [unfinished] = await Promise.all([this.store.unfinishedKeys(), this.kube.start()]);
    for (const key of [installKey(this.settings.namespace), ...unfinished]) this.queue.add(key);
    this.started = true;
    this.queue.start(this.reconciler);
    if (this.settings.mode === 'standalone') this.connections.start();
  }
}
