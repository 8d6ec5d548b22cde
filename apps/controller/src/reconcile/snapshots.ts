import { Inject, Injectable } from '@nestjs/common';
import { kindKey, Kinds, parseKey, type TypeMeta, valueAt } from '#contracts';
import {
  bodiesOf,
  drainsOnDelete,
  isOrphan,
  NO_EVIDENCE,
  readWorkerBasics,
  type Settings,
  type Snapshot,
} from '#domain';
import { Bodies, type LoadedStream } from '#store';
import { type ConfigMapLookup, examineTemplates, type KindSupport } from '#templates';
import { objectsOf } from '../kube-cache/catch-up.js';
import { KubeCache } from '../kube-cache/kube-cache.js';
import { SETTINGS } from '../runtime/options.js';
import { TemporalCache } from '../temporal-cache/temporal-cache.js';

export type Taken = { snapshot: Snapshot; now: number } | { once: Promise<unknown> };

/** Reads the caches into the plain data that `reconcile` takes. */
@Injectable()
export class Snapshots {
  /** Each worker keeps the bodies of its last snapshot, so that no other's can push them out of the shared cache. */
  private readonly held = new Map<string, Snapshot['bodies']>();

  constructor(
    private readonly kube: KubeCache,
    private readonly temporal: TemporalCache,
    private readonly bodies: Bodies,
    @Inject(SETTINGS) private readonly settings: Settings,
  ) {}

  /** Where a watch has to start or a source has to be read first, gives what to wait for. */
  async take(
    key: string,
    { state, attempts, figures }: LoadedStream,
    evidence = NO_EVIDENCE,
  ): Promise<Taken> {
    const { kube, settings } = this;
    const { namespace, name } = parseKey(key);
    const bodies = await this.bodies.load(bodiesOf(state), this.held.get(key));
    if (bodies.size > 0) this.held.set(key, bodies);
    else this.held.delete(key);
    const objects = await objectsOf(kube, key);
    const { worker, deployments } = objects;

    const waits: Promise<unknown>[] = [];
    const orWait = <T>(found: T | Promise<unknown>, meanwhile: T): T => {
      if (!(found instanceof Promise)) return found;
      waits.push(found);
      return meanwhile;
    };
    const types: TypeMeta[] = [];
    const sources = new Set<string>();
    const support = (type: TypeMeta): KindSupport => {
      types.push(type);
      return orWait(kube.copies.support(type, key, namespace), { state: 'not-installed' });
    };
    const configMap: ConfigMapLookup = (source) => {
      sources.add(source);
      return orWait(kube.sources.get(namespace, source, key), null);
    };

    const environment = { allowedKinds: settings.allowedKinds, support, configMap };
    const templates = examineTemplates(
      objects.templates,
      environment,
      state.templates.map(({ uid }) => uid),
    );
    // These kinds need not be allowed ones, so nothing else has started their watches.
    const hasService = settings.mode === 'standalone' && valueAt(worker, 'spec', 'service') !== undefined;
    const unwatchedKinds = [
      ...state.copies.map(({ resource }) => resource),
      ...(hasService ? [Kinds.Service] : []),
      ...(drainsOnDelete({ worker, settings }) ? [Kinds.ControllerRevision] : []),
    ]
      .filter((type) => support(type).state === 'unreadable')
      .map(kindKey);
    const ref = worker && readWorkerBasics(worker).value?.connectionRef;
    const connection = ref ? orWait(kube.connection(namespace, ref), {}) : {};
    if (waits.length > 0) return { once: Promise.all(waits) };
    kube.sources.retain(key, namespace, sources);
    kube.copies.retain(key, types);

    const now = Date.now();
    const snapshot = {
      namespace,
      name,
      settings,
      worker,
      templates,
      commands: kube.commands.group(key),
      deployments,
      // A watch may have started since the objects were read. An orphan counts only beside the owners read for it.
      copies: kube.copies.of(key).filter((copy) => !isOrphan(copy) || objects.copies.includes(copy)),
      unwatchedKinds,
      takenNames: kube.takenNames(namespace, name),
      kedaAutoscalers: deployments.flatMap(({ metadata }) => kube.kedaAutoscalers(namespace, metadata.name)),
      connection,
      bases: { PodTemplate: kube.base('PodTemplate'), ServiceTemplate: kube.base('ServiceTemplate') },
      bodies,
      readings: this.temporal.readings(key, now),
      evidence,
      figures,
      attempts,
    };
    return { snapshot, now };
  }
}
