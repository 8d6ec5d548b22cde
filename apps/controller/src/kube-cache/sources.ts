import { Kinds, type KubeObject, workerKey } from '#contracts';
import { hasStatus, pathOf, watch } from '#kube';
import { FaultLog, messageOf } from '#platform';
import { trim } from './trim.js';
import type { Watches } from './watches.js';

interface Source {
  readers: Set<string>;
  /** Absent while it is being read. */
  content?: KubeObject | null | Error;
  reading?: Promise<void>;
}

const METADATA_LIST = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';
const FORBIDDEN_MS = 60_000;

/**
 * The ConfigMaps that `valuesFrom` names. One watch on metadata alone says when any ConfigMap changes, and only
 * those that are referenced are read and kept.
 */
export class Sources {
  private readonly sources = new Map<string, Source>();
  private readonly following = new Map<string | undefined, Promise<void>>();

  constructor(private readonly watches: Watches) {}

  /** A promise while it is being read. */
  get(namespace: string, name: string, reader: string): KubeObject | null | Error | Promise<void> {
    const id = workerKey(namespace, name);
    const source = this.sources.get(id) ?? { readers: new Set() };
    this.sources.set(id, source);
    source.readers.add(reader);
    if (source.content !== undefined) return source.content;
    source.reading ??= this.read(namespace, name, source).finally(() => (source.reading = undefined));
    return source.reading;
  }

  /** The worker reads none but these. */
  retain(reader: string, namespace: string, names: ReadonlySet<string>): void {
    const kept = new Set([...names].map((name) => workerKey(namespace, name)));
    for (const [id, { readers }] of this.sources) {
      if (!kept.has(id) && readers.delete(reader) && readers.size === 0) this.sources.delete(id);
    }
  }

  private async read(namespace: string, name: string, source: Source): Promise<void> {
    await this.follow(this.watches.namespaces && namespace);
    try {
      const found = await this.watches.client.get({ kind: Kinds.ConfigMap, namespace, name });
      source.content = found ? trim(found) : null;
    } catch (error) {
      if (!hasStatus(error, 403)) throw error;
      source.content = new Error(messageOf(error));
      this.watches.scope.after(FORBIDDEN_MS, () => this.expire(workerKey(namespace, name)));
    }
  }

  /** A read in flight may be from before the change, so its entry is dropped and not merely emptied. */
  private expire(id: string): void {
    const source = this.sources.get(id);
    if (!source) return;
    this.sources.set(id, { readers: source.readers });
    for (const reader of source.readers) this.watches.queue.add(reader);
  }

  private follow(namespace: string | undefined): Promise<void> {
    const { client, logger, scope } = this.watches;
    const collection = { kind: Kinds.ConfigMap, namespace };
    const started =
      this.following.get(namespace) ??
      new Promise<void>((resolve) => {
        const log = new FaultLog(logger, 'cannot watch the sources of values');
        const list = async (): Promise<string> => {
          const request = { path: pathOf(collection), query: { limit: '1' }, accept: METADATA_LIST };
          const { metadata } = await client.transport.json<KubeObject>(request);
          for (const [id, { content }] of this.sources) if (content !== undefined) this.expire(id);
          return metadata.resourceVersion;
        };
        const changed = ({ metadata }: KubeObject): void =>
          this.expire(workerKey(metadata.namespace ?? '', metadata.name));
        const health = (error?: unknown): void => {
          if (error === undefined) log.recovered();
          else log.failed(error);
          resolve();
        };
        void watch(client, { ...collection, metadataOnly: true }, { list, changed, health }, scope.signal);
      });
    this.following.set(namespace, started);
    return started;
  }
}
