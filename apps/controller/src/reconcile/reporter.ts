import { Inject, Injectable } from '@nestjs/common';
import { isTerminating, Kinds, type KubeObject, objectAt, refOf } from '#contracts';
import {
  type Decision,
  digestOf,
  kubeTime,
  type MetadataPatch,
  type Notice,
  overstatesHistory,
  type StatusReport,
} from '#domain';
import { hasStatus, KubeClient, type Location, type ObjectCache } from '#kube';
import { FaultLog, type Logger, LOGGER } from '#platform';
import { KubeCache } from '../kube-cache/kube-cache.js';
import { OwnStatuses, statusDigest } from '../kube-cache/own-statuses.js';

const MAX_NOTE = 1024;
const STATUS_TURNS: Record<string, number> = {
  [Kinds.WorkerDeployment.kind]: 1,
  [Kinds.WorkerCommand.kind]: 2,
};

function isWorker({ object }: { object: KubeObject }): boolean {
  return object.kind === Kinds.WorkerDeployment.kind;
}

/** Writes what is not audited: finalizers, owner references, statuses and Kubernetes Events. */
@Injectable()
export class Reporter {
  private readonly noticeLog: FaultLog;

  constructor(
    private readonly kube: KubeClient,
    private readonly cluster: KubeCache,
    private readonly own: OwnStatuses,
    @Inject(LOGGER) logger: Logger,
  ) {
    this.noticeLog = new FaultLog(logger, 'cannot create Events');
  }

  /** A worker gets its finalizer before anything is made that its deletion would have to clean up. */
  async protect({ patches }: Decision): Promise<void> {
    const patch = patches.find((change) => isWorker(change) && !isTerminating(change.object));
    if (patch) await this.patch(patch);
  }

  async report(decision: Decision): Promise<void> {
    const { patches, statuses, notices } = decision;
    for (const notice of notices) void this.announce(notice);
    // Metadata goes first, since it is written on condition that the object has not changed.
    const kept = await Promise.allSettled(patches.map((change) => this.patch(change)));
    // Whoever waits for a command then finds the worker's status written, and whoever waits for that, its templates'.
    const told: PromiseSettledResult<void>[] = [];
    for (const turn of [0, 1, 2]) {
      const due = statuses.filter(({ object }) => (STATUS_TURNS[object.kind] ?? 0) === turn);
      told.push(...(await Promise.allSettled(due.map((report) => this.writeStatus(report)))));
    }
    for (const result of [...kept, ...told]) if (result.status === 'rejected') throw result.reason;
  }

  async patch({ object, metadata }: MetadataPatch): Promise<void> {
    const { cache, location } = this.locate(object);
    const { uid, resourceVersion } = object.metadata;
    const latest = cache.get(location.namespace, location.name)?.metadata;
    const isDone = Object.entries(metadata).every(
      ([field, value]) => digestOf(latest?.[field as keyof typeof metadata] ?? []) === digestOf(value),
    );
    if (!latest || isDone) return;
    try {
      cache.offer(await this.kube.patch(location, { metadata: { ...metadata, uid, resourceVersion } }));
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
  }

  async writeStatus({ object, status, recordedEvents }: StatusReport): Promise<void> {
    const { uid } = object.metadata;
    const sent = statusDigest(status);
    const live = statusDigest(objectAt(object, 'status'));
    const last = this.own.written.get(uid);
    const isSame = sent === live || (last?.sent === sent && last.stored === live);
    if (isSame && !overstatesHistory(object, recordedEvents)) return;
    const { cache, location } = this.locate(object);
    this.own.written.set(uid, { sent, stored: sent });
    try {
      const answer = await this.kube.replaceStatus(location, uid, {
        ...status,
        ...(recordedEvents && { recordedEvents }),
      });
      this.own.written.set(uid, { sent, stored: statusDigest(objectAt(answer, 'status')) });
      cache.offer(answer);
    } catch (error) {
      if (!hasStatus(error, 404)) throw error;
    }
  }

  /** Events are a courtesy, so one that is lost is not sent again. */
  private async announce({ about, type, reason, message }: Notice): Promise<void> {
    const { namespace, name, uid } = about.metadata;
    const now = kubeTime(Date.now());
    try {
      await this.kube.create(
        { kind: Kinds.Event, namespace },
        {
          metadata: { generateName: `${name.slice(0, 50).replace(/\W+$/, '')}-` },
          involvedObject: { ...refOf(about), namespace, uid },
          type,
          reason,
          message: message.slice(0, MAX_NOTE),
          source: { component: 'slipway' },
          firstTimestamp: now,
          lastTimestamp: now,
          count: 1,
        },
      );
      this.noticeLog.recovered();
    } catch (error) {
      if (!isTerminating(about)) this.noticeLog.failed(error);
    }
  }

  private locate(object: KubeObject): { cache: ObjectCache; location: Location } {
    const cache =
      object.kind === Kinds.ClusterConnection.kind
        ? this.cluster.connections.ClusterConnection
        : this.cluster.cacheOf(object);
    if (!cache) throw new Error(`${object.kind} is not watched`);
    return {
      cache,
      location: { kind: cache.kind, namespace: object.metadata.namespace, name: object.metadata.name },
    };
  }
}
