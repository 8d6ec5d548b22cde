import {
  type ApiKind,
  controllerOf,
  groupOf,
  isTerminating,
  kindKey,
  type KubeObject,
  type TypeMeta,
  without,
} from '#contracts';
import { fieldsDigest } from '#domain';
import { type Discovery, hasStatus, type ObjectCache } from '#kube';
import { messageOf, sleep } from '#platform';
import { isAllowedKind, type KindSupport } from '#templates';
import { keyOfLabelled, LABELLED } from './keys.js';
import { trim } from './trim.js';
import type { Watches } from './watches.js';

const REDISCOVER_MS = 2000;
/** A watch that breaks is given this long to come back before templates are told. */
const GRACE_MS = 8000;

interface Watched {
  cache: ObjectCache;
  started: boolean;
  /** When its fault was first in a decision's way. Zero for a watch that never worked. */
  brokenAt?: number;
}

/** An autoscaler writes its status every few seconds, which is none of Slipway's business. */
function matters(before: KubeObject, after: KubeObject): boolean {
  const essence = (copy: KubeObject): string =>
    [
      copy.metadata.uid,
      isTerminating(copy),
      controllerOf(copy)?.uid,
      keyOfLabelled(copy),
      fieldsDigest(copy),
    ].join();
  return essence(before) !== essence(after);
}

/** The labelled objects of every kind that copies can have, with kinds that come and go while Slipway runs. */
export class CopyWatches {
  private readonly watched = new Map<string, Watched>();
  /** By `apiVersion` and kind: a template may name a version that the cluster does not serve. */
  private readonly discovered = new Map<
    string,
    { kind: ApiKind | undefined; askers: Set<string>; type: TypeMeta }
  >();

  constructor(
    private readonly watches: Watches,
    private readonly discovery: Discovery,
  ) {}

  /** All allowed kinds, and not only those in use: a template may have had another kind before. */
  async start(allowed: readonly string[]): Promise<void> {
    const inGroup = (group: string): boolean =>
      allowed.some(
        (entry) =>
          !entry.includes('.') || [group, group || 'core'].includes(entry.slice(entry.indexOf('.') + 1)),
      );
    const kinds = (await this.discovery.preferred(inGroup)).filter(
      (kind) => kind.namespaced && kind.kind !== 'Secret' && isAllowedKind(kind, allowed),
    );
    await Promise.all(kinds.map((kind) => this.watch(kind).cache.started));
    void this.rediscover();
  }

  of(key: string): KubeObject[] {
    return [...this.watched.values()].flatMap(({ cache }) => cache.group(key));
  }

  cacheOf(type: TypeMeta): ObjectCache | undefined {
    return this.watched.get(kindKey(type))?.cache;
  }

  /** A promise while that is not known yet. */
  support(type: TypeMeta, key: string, namespace: string): KindSupport | Promise<unknown> {
    const known = this.discovered.get(`${type.apiVersion} ${type.kind}`);
    if (!known) return this.discover(type);
    const { kind, askers } = known;
    if (!kind) askers.add(key);
    if (!kind?.namespaced) return { state: kind ? 'cluster-scoped' : 'not-installed' };

    const watched = this.watch(kind);
    if (!watched.started) return watched.cache.started;
    const fault = watched.cache.faultIn(namespace);
    if (fault === undefined) return { state: 'ready' };
    watched.brokenAt ??= performance.now();
    if (watched.brokenAt > 0 && performance.now() < watched.brokenAt + GRACE_MS) return sleep(250);
    return { state: 'unreadable', message: `Slipway cannot watch ${kind.plural}: ${messageOf(fault)}` };
  }

  private async discover({ apiVersion, kind: name }: TypeMeta): Promise<void> {
    const type = { apiVersion, kind: name };
    const kind = await this.discovery.find(type);
    this.discovered.set(`${apiVersion} ${name}`, { kind, type, askers: new Set() });
  }

  private watch(kind: ApiKind): Watched {
    const known = this.watched.get(kindKey(kind));
    if (known) return known;
    const spec = {
      selector: LABELLED,
      groupOf: keyOfLabelled,
      matters,
      trim: (copy: KubeObject) => trim(without(copy, 'status') as KubeObject),
    };
    const cache = this.watches.start(kind, spec, (error) => {
      if (error === undefined) watched.brokenAt = undefined;
      else if (!watched.started && hasStatus(error, 403)) watched.brokenAt = 0;
      if (hasStatus(error, 404)) this.uninstalled(kind);
    });
    const watched: Watched = { cache, started: false };
    void cache.started.then(() => (watched.started = true));
    this.watched.set(kindKey(kind), watched);
    return watched;
  }

  private uninstalled(kind: ApiKind): void {
    this.watched.get(kindKey(kind))?.cache.stop();
    this.watched.delete(kindKey(kind));
    for (const [key, { type }] of this.discovered) {
      if (groupOf(type.apiVersion) !== groupOf(kind.apiVersion)) continue;
      this.discovery.forget(type.apiVersion);
      this.discovered.delete(key);
    }
  }

  /** Looks for the kinds that some worker waits for. Watching CRDs would need a cluster-wide right. */
  private async rediscover(): Promise<void> {
    const {
      scope: { signal },
      queue,
    } = this.watches;
    while (!signal.aborted) {
      await sleep(REDISCOVER_MS, signal);
      for (const [key, { kind, type, askers }] of this.discovered) {
        if (kind || (askers.size > 0 && !(await this.discovery.find(type).catch(() => undefined)))) continue;
        this.discovered.delete(key);
        for (const asker of askers) queue.add(asker);
      }
    }
  }

  /** The worker waits for none but these kinds. */
  retain(key: string, types: readonly TypeMeta[]): void {
    for (const { type, askers } of this.discovered.values()) {
      if (!types.some((other) => kindKey(other) === kindKey(type))) askers.delete(key);
    }
  }
}
