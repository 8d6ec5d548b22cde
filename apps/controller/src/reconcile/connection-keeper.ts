import { Inject, Injectable } from '@nestjs/common';
import { Finalizers, isTerminating } from '#contracts';
import { finalizersFor } from '#domain';
import { hasStatus } from '#kube';
import { FaultLog, type Logger, LOGGER } from '#platform';
import { connectionId, connectionOf } from '../kube-cache/connection-use.js';
import { KubeCache } from '../kube-cache/kube-cache.js';
import { LeaderScope } from '../runtime/leader-scope.js';
import { type ControllerOptions, OPTIONS } from '../runtime/options.js';
import { Reporter } from './reporter.js';

const SETTLE_MS = 200;
const RETRY_MS = 5000;

/** Keeps the finalizer on each connection for as long as a worker names it or a build's pods use it. */
@Injectable()
export class ConnectionKeeper {
  private isScheduled = false;
  private lastReview = Promise.resolve();
  private readonly log: FaultLog;

  constructor(
    private readonly scope: LeaderScope,
    private readonly cluster: KubeCache,
    private readonly reporter: Reporter,
    @Inject(OPTIONS) private readonly options: ControllerOptions,
    @Inject(LOGGER) logger: Logger,
  ) {
    this.log = new FaultLog(logger, 'cannot keep the finalizers of connections');
  }

  start(): void {
    this.cluster.onConnectionsChanged = () => this.review();
    this.review();
  }

  /** Many calls in a short time make one review, and reviews never overlap. */
  private review(delayMs = SETTLE_MS): void {
    if (this.isScheduled) return;
    this.isScheduled = true;
    this.scope.after(delayMs, () => {
      this.isScheduled = false;
      this.lastReview = this.lastReview.then(() => this.reviewNow());
    });
  }

  private async reviewNow(): Promise<void> {
    if (this.scope.signal.aborted) return;
    try {
      await this.keepAll();
      this.log.recovered();
    } catch (error) {
      if (!hasStatus(error, 409)) this.log.failed(error);
      this.review(hasStatus(error, 409) ? SETTLE_MS : RETRY_MS);
    }
  }

  private async keepAll(): Promise<void> {
    const { workers, deployments } = this.cluster;
    const used = new Set([...workers.all(), ...deployments.all()].map(connectionOf));
    const changes = (['Connection', 'ClusterConnection'] as const).flatMap((kind) =>
      this.cluster.connections[kind].all().flatMap((object) => {
        if (this.cluster.obstacle(object.metadata.namespace)) return [];
        const wanted = used.has(
          connectionId(object.metadata.namespace, { kind, name: object.metadata.name }),
        );
        // An install that watches other namespaces may have put the finalizer there.
        const mayBeOthers =
          kind === 'ClusterConnection' && this.options.watchNamespaces && !isTerminating(object);
        const metadata =
          wanted || !mayBeOthers ? finalizersFor(object, Finalizers.deleteProtection, wanted) : undefined;
        return metadata ? [{ object, metadata }] : [];
      }),
    );
    await Promise.all(changes.map((change) => this.reporter.patch(change)));
  }
}
