import { type ApiKind, type KubeObject } from '#contracts';
import type { KubeClient, Selector } from './client.js';
import { watch } from './watch.js';

export interface CacheOptions {
  kind: ApiKind;
  /** `undefined` for all of them. */
  namespaces: readonly string[] | undefined;
  selector?: Selector;
  /** The key under which `group` finds an object. */
  groupOf?: (object: KubeObject) => string | undefined;
  /** Drops what nobody reads, before the object is kept. */
  trim?: (object: KubeObject) => KubeObject;
  changed: (before: KubeObject | undefined, after: KubeObject | undefined) => void;
  /** A watch broke, or none is broken any longer. */
  health: (error: unknown) => void;
}

const idOf = (namespace: string | undefined, name: string): string => `${namespace ?? ''}/${name}`;

/** Within one kind, resource versions are integers that rise. */
export function isNewer(a: string, b: string): boolean {
  return a.length === b.length ? a > b : a.length > b.length;
}

/** The objects of one kind, kept current by a watch on each namespace. */
export class ObjectCache {
  readonly kind: ApiKind;
  /** Resolves once each namespace has been watched or has failed. */
  readonly started: Promise<unknown>;
  private readonly objects = new Map<string, KubeObject>();
  private readonly groups = new Map<string, Set<KubeObject>>();
  private readonly faults = new Map<string | undefined, unknown>();
  /** How far each watch has come. An answer from before that is stale. */
  private readonly progress = new Map<string | undefined, string>();
  private readonly stopping = new AbortController();

  constructor(
    private readonly client: KubeClient,
    private readonly options: CacheOptions,
  ) {
    this.kind = options.kind;
    const scopes = (options.kind.namespaced && options.namespaces) || [undefined];
    this.started = Promise.all(
      scopes.map((scope) => new Promise<void>((resolve) => this.follow(scope, resolve))),
    );
  }

  /** Why the objects of this namespace may be out of date. */
  faultIn(namespace: string | undefined): unknown {
    return this.faults.get(undefined) ?? this.faults.get(namespace);
  }

  get fault(): unknown {
    return this.faults.values().next().value;
  }

  get(namespace: string | undefined, name: string): KubeObject | undefined {
    return this.objects.get(idOf(this.kind.namespaced ? namespace : undefined, name));
  }

  group(key: string): KubeObject[] {
    return [...(this.groups.get(key) ?? [])];
  }

  groupKeys(): string[] {
    return [...this.groups.keys()];
  }

  all(): KubeObject[] {
    return [...this.objects.values()];
  }

  /** The watch has seen the write with this `resourceVersion`, and all before it. */
  hasReached(namespace: string | undefined, resourceVersion: string): boolean {
    const progress = this.progress.get(undefined) ?? this.progress.get(namespace);
    return progress !== undefined && !isNewer(resourceVersion, progress);
  }

  /** Takes an object from the answer to a request, unless the watch has already come further. */
  offer(object: KubeObject): void {
    if (!this.hasReached(object.metadata.namespace, object.metadata.resourceVersion)) this.put(object);
  }

  /** Reads one object past the watch. */
  async refresh(namespace: string, name: string): Promise<void> {
    const before = this.get(namespace, name);
    const live = await this.client.get({ kind: this.kind, namespace, name });
    if (live) this.offer(live);
    else if (before && before === this.get(namespace, name)) this.replace(before, undefined);
  }

  stop(): void {
    this.stopping.abort();
  }

  private follow(namespace: string | undefined, started: () => void): void {
    const { kind, selector, trim, health } = this.options;
    const list = async (): Promise<string> => {
      const { items, resourceVersion } = await this.client.list({ kind, namespace }, selector, trim);
      const listed = new Map(items.map((item) => [idOf(item.metadata.namespace, item.metadata.name), item]));
      for (const [id, object] of this.objects) {
        const inScope = namespace === undefined || object.metadata.namespace === namespace;
        if (inScope && !listed.has(id)) this.replace(object, undefined);
      }
      // A list is believed even where it goes back, as after etcd was restored.
      for (const [id, item] of listed) {
        const known = this.objects.get(id);
        if (known?.metadata.resourceVersion !== item.metadata.resourceVersion) this.replace(known, item);
      }
      this.progress.set(namespace, resourceVersion);
      return resourceVersion;
    };
    const changed = (object: KubeObject, deleted: boolean): void => {
      const { name, resourceVersion } = object.metadata;
      const known = this.get(object.metadata.namespace, name);
      this.progress.set(namespace, resourceVersion);
      if (!deleted) this.put(object);
      else if (known && !isNewer(known.metadata.resourceVersion, resourceVersion))
        this.replace(known, undefined);
    };
    const report = (error?: unknown): void => {
      const wasBroken = this.faults.delete(namespace);
      if (error !== undefined) this.faults.set(namespace, error);
      if (wasBroken || error !== undefined) health(error ?? this.fault);
      started();
    };
    void watch(
      this.client,
      { kind, namespace, selector },
      { list, changed, health: report },
      this.stopping.signal,
    );
  }

  private put(object: KubeObject): void {
    const known = this.get(object.metadata.namespace, object.metadata.name);
    if (known && !isNewer(object.metadata.resourceVersion, known.metadata.resourceVersion)) return;
    this.replace(known, this.options.trim?.(object) ?? object);
  }

  private replace(before: KubeObject | undefined, after: KubeObject | undefined): void {
    if (before) {
      this.objects.delete(idOf(before.metadata.namespace, before.metadata.name));
      const key = this.options.groupOf?.(before) ?? '';
      const group = this.groups.get(key);
      if (group?.delete(before) && group.size === 0) this.groups.delete(key);
    }
    if (after) {
      this.objects.set(idOf(after.metadata.namespace, after.metadata.name), after);
      const key = this.options.groupOf?.(after);
      if (key !== undefined) this.groups.set(key, (this.groups.get(key) ?? new Set()).add(after));
    }
    this.options.changed(before, after);
  }
}
