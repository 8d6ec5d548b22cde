import { createInterface } from 'node:readline';
import { text } from 'node:stream/consumers';
import type { V1DeleteOptions, V1ObjectMeta } from '@kubernetes/client-node';
import { parseAllDocuments } from 'yaml';
import { Discovery } from './discovery.js';
import { KubeError, type KubeResponse, type RequestOptions, type Transport } from './transport.js';

export interface KubeObject {
  apiVersion: string;
  kind: string;
  metadata: V1ObjectMeta;
  [field: string]: unknown;
}

export interface Scope {
  /** The client's own by default; `ALL_NAMESPACES` for a list or watch across them. */
  namespace?: string;
  apiVersion?: string;
  subresource?: string;
  /** Such as `labelSelector`, `dryRun` or `fieldManager`. */
  query?: Record<string, string>;
}

export interface WatchEvent<T> {
  type: 'ADDED' | 'MODIFIED' | 'DELETED';
  object: T;
}

export const ALL_NAMESPACES = '';

/** Every method but `request`, `find` and `evict` throws a `KubeError` unless the answer is a 2xx. */
export class KubeClient {
  private readonly discovery: Discovery;

  constructor(
    private readonly transport: Transport,
    readonly namespace: string,
  ) {
    this.discovery = new Discovery(transport);
  }

  request<T = unknown>(method: string, path: string, options?: RequestOptions): Promise<KubeResponse<T>> {
    return this.transport.request(method, path, options);
  }

  async path(kind: string, name?: string, scope: Scope = {}): Promise<string> {
    const { apiVersion, plural, namespaced } = await this.discovery.resolve(kind, scope.apiVersion);
    const namespace = namespaced && (scope.namespace ?? this.namespace);
    const root = apiVersion === 'v1' ? 'api' : 'apis';
    const parts = [root, apiVersion, namespace && `namespaces/${namespace}`, plural, name, scope.subresource];
    const query = new URLSearchParams(scope.query).toString();
    return `/${parts.filter(Boolean).join('/')}${query && `?${query}`}`;
  }

  async get<T = KubeObject>(kind: string, name: string, scope?: Scope): Promise<T> {
    return this.transport.expectOk('GET', await this.path(kind, name, scope));
  }

  /** Like `get`, but `undefined` for a 404. */
  find<T = KubeObject>(kind: string, name: string, scope?: Scope): Promise<T | undefined> {
    return this.get<T>(kind, name, scope).catch((error: unknown) => {
      if (error instanceof KubeError && error.status === 404) return undefined;
      throw error;
    });
  }

  async list<T = KubeObject>(kind: string, scope?: Scope): Promise<T[]> {
    const path = await this.path(kind, undefined, scope);
    return (await this.transport.expectOk<{ items: T[] }>('GET', path)).items;
  }

  async create<T = KubeObject>(object: KubeObject, scope?: Scope): Promise<T> {
    const path = await this.path(object.kind, undefined, { ...scopeOf(object), ...scope });
    return this.transport.expectOk('POST', path, { body: object });
  }

  /** A forced server-side apply. */
  async apply<T = KubeObject>(object: KubeObject, scope?: Scope): Promise<T> {
    const query = { fieldManager: 'local-stack', force: 'true', ...scope?.query };
    const path = await this.path(object.kind, object.metadata.name, { ...scopeOf(object), ...scope, query });
    const headers = { 'content-type': 'application/apply-patch+yaml' };
    return this.transport.expectOk('PATCH', path, { body: object, headers });
  }

  async applyYaml(yaml: string, scope?: Scope): Promise<KubeObject[]> {
    const applied: KubeObject[] = [];
    for (const object of parseManifests(yaml)) applied.push(await this.apply(object, scope));
    return applied;
  }

  async mergePatch<T = KubeObject>(kind: string, name: string, patch: object, scope?: Scope): Promise<T> {
    const headers = { 'content-type': 'application/merge-patch+json' };
    return this.transport.expectOk('PATCH', await this.path(kind, name, scope), { body: patch, headers });
  }

  /** Without a name, deletes every object of the kind in the namespace. */
  async delete(kind: string, name?: string, options: Scope & V1DeleteOptions = {}): Promise<void> {
    const { propagationPolicy, preconditions, gracePeriodSeconds } = options;
    const body = { propagationPolicy, preconditions, gracePeriodSeconds };
    await this.transport.expectOk('DELETE', await this.path(kind, name, options), { body });
  }

  /** Gives the status: 201 if evicted, 429 if a budget forbids it. A dry run leaves the pod in place. */
  async evict(pod: string, options: { namespace?: string; dryRun?: boolean } = {}): Promise<number> {
    const query = options.dryRun ? { dryRun: 'All' } : undefined;
    const path = await this.path('Pod', pod, {
      namespace: options.namespace,
      subresource: 'eviction',
      query,
    });
    const body = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name: pod } };
    return (await this.request('POST', path, { body })).status;
  }

  /** Starts with an `ADDED` for what exists, unless the query has a `resourceVersion`. Does not reconnect. */
  async *watch<T = KubeObject>(
    kind: string,
    { signal, ...scope }: Scope & { signal?: AbortSignal } = {},
  ): AsyncGenerator<WatchEvent<T>> {
    // Without a version, the server waits for its cache to reach etcd's, and answers 504 if that takes 3 s.
    const query = { resourceVersion: '0', ...scope.query, watch: 'true' };
    const path = await this.path(kind, undefined, { ...scope, query });
    const response = await this.transport.open('GET', path, { signal });
    try {
      if (response.statusCode !== 200)
        throw new KubeError(response.statusCode ?? 0, await text(response), path);
      for await (const line of createInterface({ input: response })) {
        const event = JSON.parse(line) as WatchEvent<T> | { type: 'ERROR'; object: { code: number } };
        if (event.type === 'ERROR') throw new KubeError(event.object.code, event.object, path);
        yield event;
      }
    } catch (error) {
      if (!signal?.aborted) throw error;
    } finally {
      response.destroy();
    }
  }

  close(): void {
    this.transport.close();
  }
}

/** Reads YAML 1.1, as kubectl does. */
export function parseManifests(yaml: string): KubeObject[] {
  return parseAllDocuments(yaml, { version: '1.1' }).flatMap((document) => {
    if (document.errors[0]) throw document.errors[0];
    return (document.toJS({ maxAliasCount: -1 }) as KubeObject | null) ?? [];
  });
}

function scopeOf({ apiVersion, metadata }: KubeObject): Scope {
  return { apiVersion, namespace: metadata.namespace };
}
