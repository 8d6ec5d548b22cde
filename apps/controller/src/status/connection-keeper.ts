import { Finalizers, isTerminating } from '#contracts';
import { finalizersFor } from '#domain';
import { hasStatus } from '#kube';
import { FaultLog, type Logger } from '#platform';
import type { Cluster } from '../cluster/cluster.js';
import { connectionId, connectionOf } from '../cluster/connection-use.js';
import type { ControllerOptions } from '../options.js';
import type { Reporter } from './reporter.js';

const SETTLE_MS = 200;
const RETRY_MS = 5000;

/** Keeps the finalizer on each connection for as long as a worker names it or a build's pods use it. */
export class ConnectionKeeper {
  private timer: NodeJS.Timeout | undefined;
  private lastReview = Promise.resolve();
  private readonly log: FaultLog;

  constructor(
    private readonly cluster: Cluster,
    private readonly reporter: Reporter,
    private readonly options: ControllerOptions,
    logger: Logger,
    private readonly signal: AbortSignal,
    private readonly hasStarted: () => boolean,
  ) {
    this.log = new FaultLog(logger, 'cannot keep the finalizers of connections');
  }

  /** Many calls in a short time make one review, and reviews never overlap. */
  review(delayMs = SETTLE_MS): void {
    if (this.timer) return;
    this.timer = setTimeout(() => {
      this.timer = undefined;
      this.lastReview = this.lastReview.then(() => this.reviewNow());
    }, delayMs);
  }

  private async reviewNow(): Promise<void> {
    if (this.signal.aborted || !this.hasStarted()) return;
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
    await Promise.all(changes.map((change) => this.reporter.keep(change)));
  }
}
