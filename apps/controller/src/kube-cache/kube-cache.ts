import { Inject, Injectable } from '@nestjs/common';
import {
  type ConnectionRef,
  controllerOf,
  Kinds,
  type KubeObject,
  Labels,
  stringAt,
  type TypeMeta,
  workerKey,
} from '#contracts';
import { BASE_KINDS, type BaseKind, same, type Settings, type Snapshot } from '#domain';
import { Discovery, hasStatus, type ObjectCache } from '#kube';
import { messageOf, sleep } from '#platform';
import { isAllowedKind } from '#templates';
import { type ControllerOptions, OPTIONS, SETTINGS } from '../runtime/options.js';
import { connectionOf } from './connection-use.js';
import { CopyWatches } from './copy-watches.js';
import { keyOfCommand, keyOfLabelled, keyOfTemplate, keyOfWorker, LABELLED } from './keys.js';
import { OfficialLease } from './official-lease.js';
import { OwnStatuses } from './own-statuses.js';
import { Sources } from './sources.js';
import { Watches } from './watches.js';

const SCALED_OBJECT = { apiVersion: 'keda.sh/v1alpha1', kind: 'ScaledObject' };

/** `namespace/name` of the Deployment that an HPA of KEDA's scales. */
function kedaTarget(hpa: KubeObject): string | undefined {
  const target = stringAt(hpa, 'spec', 'scaleTargetRef', 'name');
  const isKeda = hpa.metadata.ownerReferences?.some(({ kind }) => kind === SCALED_OBJECT.kind);
  return isKeda && target ? workerKey(hpa.metadata.namespace ?? '', target) : undefined;
}

function intentOf(object: KubeObject): unknown {
  const { uid, generation, annotations, finalizers, deletionTimestamp } = object.metadata;
  return [
    uid,
    generation,
    annotations,
    deletionTimestamp,
    controllerOf(object)?.uid,
    deletionTimestamp && finalizers,
  ];
}

/** What the leader sees of Kubernetes. It is listed anew at each election, so a new leader never starts out stale. */
@Injectable()
export class KubeCache {
  readonly workers: ObjectCache;
  readonly templates: ObjectCache[];
  /** Not essential: an upgrade may bring its CRD later. */
  readonly commands: ObjectCache;
  readonly deployments: ObjectCache;
  readonly connections: Record<ConnectionRef['kind'], ObjectCache>;
  readonly copies: CopyWatches;
  readonly sources: Sources;
  private readonly bases: Map<BaseKind, ObjectCache>;
  private readonly hpas: ObjectCache | undefined;
  private readonly official: OfficialLease | undefined;
  /** Hears that which connections are in use may have changed. */
  onConnectionsChanged: (() => void) | undefined;

  constructor(
    watches: Watches,
    discovery: Discovery,
    ownStatuses: OwnStatuses,
    @Inject(SETTINGS) private readonly settings: Settings,
    @Inject(OPTIONS) { officialNamespace }: ControllerOptions,
  ) {
    const connectionsChanged = (): void => this.onConnectionsChanged?.();
    watches.onAllDue = connectionsChanged;
    const standalone = settings.mode === 'standalone';
    const matters = (before: KubeObject, after: KubeObject): boolean =>
      !same(intentOf(before), intentOf(after)) ||
      (before.metadata.finalizers?.length ?? 0) > (after.metadata.finalizers?.length ?? 0) ||
      !(same(before.status, after.status) || ownStatuses.has(after));

    const noted = (before: KubeObject | undefined, after: KubeObject | undefined): void => {
      if (connectionOf(before) !== connectionOf(after)) connectionsChanged();
    };

    this.workers = watches.start(Kinds.WorkerDeployment, { groupOf: keyOfWorker, matters, noted });
    this.templates = [Kinds.BuildResourceTemplate, ...(standalone ? [Kinds.WorkerResourceTemplate] : [])].map(
      (kind) => watches.start(kind, { groupOf: keyOfTemplate, matters }),
    );
    this.commands = watches.start(Kinds.WorkerCommand, { groupOf: keyOfCommand });
    this.deployments = watches.start(Kinds.Deployment, { selector: LABELLED, groupOf: keyOfLabelled, noted });

    const changed = (before: KubeObject | undefined, after: KubeObject | undefined): void => {
      connectionsChanged();
      if (same(before?.spec, after?.spec)) return;
      const namespace = (after ?? before)?.metadata.namespace;
      for (const key of this.workers.groupKeys())
        if (!namespace || key.startsWith(`${namespace}/`)) watches.queue.add(key);
    };
    this.connections = {
      Connection: watches.start(Kinds.Connection, { changed }),
      ClusterConnection: watches.start(Kinds.ClusterConnection, { changed }),
    };
    this.bases = new Map(
      (standalone ? BASE_KINDS : []).map((kind) => {
        const selector = { fieldSelector: `metadata.name=${settings.baseNames[kind]}` };
        return [
          kind,
          watches.start(Kinds[kind], {
            namespaces: [settings.namespace],
            selector,
            changed: () => watches.allDue(),
          }),
        ];
      }),
    );

    // KEDA's HPAs need not carry the build's labels, so all are watched, and only their metadata is kept.
    this.hpas = isAllowedKind(SCALED_OBJECT, settings.allowedKinds)
      ? watches.start(Kinds.HorizontalPodAutoscaler, {
          groupOf: kedaTarget,
          trim: ({ apiVersion, kind, metadata, spec }) => ({
            apiVersion,
            kind,
            metadata: { ...metadata, managedFields: undefined, annotations: undefined, labels: undefined },
            spec: { scaleTargetRef: { name: stringAt(spec, 'scaleTargetRef', 'name') } },
          }),
          changed: (before, after) => {
            if (!before || !kedaTarget(before) || (after && kedaTarget(after) === kedaTarget(before))) return;
            const deployment = this.deployments.get(
              before.metadata.namespace,
              stringAt(before, 'spec', 'scaleTargetRef', 'name') ?? '',
            );
            const key = deployment && keyOfLabelled(deployment);
            if (key) watches.queue.add(key);
          },
        })
      : undefined;
    this.official = standalone ? new OfficialLease(watches, officialNamespace) : undefined;
    this.copies = new CopyWatches(watches, discovery);
    this.sources = new Sources(watches);
  }

  async start(): Promise<void> {
    const optional = [this.commands, this.connections.ClusterConnection, this.hpas, this.official?.cache];
    await Promise.all([
      ...[...this.essential, ...optional].flatMap((cache) => cache?.started ?? []),
      this.copies.start(this.settings.allowedKinds),
    ]);
  }

  /** Why nothing may be decided, in one namespace or in any. */
  obstacle(namespace?: string): string | undefined {
    const faultOf = (cache: ObjectCache): unknown =>
      namespace === undefined || [...this.bases.values()].includes(cache)
        ? cache.fault
        : cache.faultIn(namespace);
    const broken = this.essential.find((cache) => faultOf(cache) !== undefined);
    return broken
      ? `cannot watch ${broken.kind.plural}: ${messageOf(faultOf(broken))}`
      : this.official?.obstacle;
  }

  cacheOf(type: TypeMeta): ObjectCache | undefined {
    const own = [...this.essential, this.commands].find(
      ({ kind }) => kind.kind === type.kind && kind.apiVersion === type.apiVersion,
    );
    return own ?? this.copies.cacheOf(type);
  }

  base(kind: BaseKind): KubeObject | undefined {
    return this.bases.get(kind)?.get(this.settings.namespace, this.settings.baseNames[kind]);
  }

  /** A promise while its watch is broken for a reason that may pass. */
  connection(namespace: string, { kind, name }: ConnectionRef): Snapshot['connection'] | Promise<void> {
    const cache = this.connections[kind];
    const object = cache.get(namespace, name);
    const fault = cache.faultIn(namespace);
    if (object || fault === undefined) return { object };
    if (hasStatus(fault, 404)) return { unsupported: `The cluster has no ${kind} kind; install the CRDs.` };
    if (hasStatus(fault, 403)) return { unsupported: `This install may not use a ${kind}: ${fault.message}` };
    return sleep(500);
  }

  /** The names of other workers' Deployments that begin as this worker's do. */
  takenNames(namespace: string, worker: string): string[] {
    const prefix = `${worker}-`;
    return this.deployments
      .all()
      .filter(({ metadata }) => metadata.namespace === namespace && metadata.name.startsWith(prefix))
      .flatMap(({ metadata }) => (metadata.labels?.[Labels.worker] === worker ? [] : metadata.name));
  }

  kedaAutoscalers(namespace: string, deploymentName: string): KubeObject[] {
    return this.hpas?.group(workerKey(namespace, deploymentName)) ?? [];
  }

  private get essential(): ObjectCache[] {
    return [
      this.workers,
      ...this.templates,
      this.deployments,
      this.connections.Connection,
      ...this.bases.values(),
    ];
  }
}
