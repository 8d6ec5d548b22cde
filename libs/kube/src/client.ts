import { type ApiKind, FIELD_MANAGER, type JsonObject, type KubeObject } from '#contracts';
import { loadKubeConfig } from './config.js';
import { hasStatus } from './errors.js';
import { Transport } from './transport.js';

/** Where objects of a kind are. Without a namespace: all of them, or a cluster-scoped kind. */
export interface Collection {
  kind: ApiKind;
  namespace?: string;
}

export interface Location extends Collection {
  name: string;
}

export interface Selector {
  labelSelector?: string;
  fieldSelector?: string;
}

interface ListPage {
  metadata: { resourceVersion: string; continue?: string };
  items: KubeObject[] | null;
}

const PAGE_SIZE = 500;

export function apiPath(apiVersion: string): string {
  return `${apiVersion.includes('/') ? '/apis' : '/api'}/${apiVersion}`;
}

export function pathOf({ kind, namespace, name }: Collection & { name?: string }): string {
  const scope = kind.namespaced && namespace ? `/namespaces/${encodeURIComponent(namespace)}` : '';
  return `${apiPath(kind.apiVersion)}${scope}/${kind.plural}${name ? `/${encodeURIComponent(name)}` : ''}`;
}

export class KubeClient {
  constructor(readonly transport: Transport) {}

  /** `kubeconfig` is as in `KUBECONFIG`. Nothing is sent yet. */
  static connect(kubeconfig?: string): KubeClient {
    return new KubeClient(new Transport(loadKubeConfig(kubeconfig)));
  }

  /** The same cluster with another's token, and none of this client's own credentials. */
  as(token: string): KubeClient {
    return new KubeClient(
      new Transport({ cluster: this.transport.access.cluster, user: { name: 'caller', token } }),
    );
  }

  async get(location: Location): Promise<KubeObject | undefined> {
    try {
      return await this.transport.json<KubeObject>({ path: pathOf(location) });
    } catch (error) {
      if (hasStatus(error, 404)) return undefined;
      throw error;
    }
  }

  /** Pages through a collection. `keep` may trim each object before the next page is read. */
  async list(
    collection: Collection,
    selector: Selector = {},
    keep = (object: KubeObject): KubeObject => object,
  ): Promise<{ items: KubeObject[]; resourceVersion: string }> {
    const { apiVersion, kind } = collection.kind;
    const items: KubeObject[] = [];
    for (let next: string | undefined; ;) {
      const query = { ...selector, limit: String(PAGE_SIZE), continue: next };
      const page = await this.transport.json<ListPage>({ path: pathOf(collection), query });
      // The items of built-in kinds come without their type.
      items.push(...(page.items ?? []).map((item) => keep({ ...item, apiVersion, kind })));
      next = page.metadata.continue;
      if (!next) return { items, resourceVersion: page.metadata.resourceVersion };
    }
  }

  create(collection: Collection, body: JsonObject): Promise<KubeObject> {
    const query = { fieldManager: FIELD_MANAGER };
    return this.transport.json({ method: 'POST', path: pathOf(collection), query, body });
  }

  /** Server-side apply. A UID or `resourceVersion` in the body is a precondition. */
  apply(location: Location, body: JsonObject): Promise<KubeObject> {
    const query = { fieldManager: FIELD_MANAGER, force: 'true' };
    const contentType = 'application/apply-patch+yaml';
    return this.transport.json({ method: 'PATCH', path: pathOf(location), query, body, contentType });
  }

  /** A JSON merge patch. A UID or `resourceVersion` in the body is a precondition. */
  patch(location: Location, body: JsonObject): Promise<KubeObject> {
    const query = { fieldManager: FIELD_MANAGER };
    const contentType = 'application/merge-patch+json';
    return this.transport.json({ method: 'PATCH', path: pathOf(location), query, body, contentType });
  }

  /** The whole status, whoever wrote the last one, and only on the object with this UID. */
  replaceStatus(location: Location, uid: string, status: JsonObject): Promise<KubeObject> {
    const query = { fieldManager: FIELD_MANAGER };
    const body = [
      { op: 'test', path: '/metadata/uid', value: uid },
      { op: 'add', path: '/status', value: status },
    ];
    const contentType = 'application/json-patch+json';
    return this.transport.json({
      method: 'PATCH',
      path: `${pathOf(location)}/status`,
      query,
      body,
      contentType,
    });
  }

  /** Gives the object if a finalizer still holds it. */
  async delete(
    location: Location,
    preconditions: { uid: string; resourceVersion: string },
  ): Promise<KubeObject | undefined> {
    const body = { apiVersion: 'v1', kind: 'DeleteOptions', propagationPolicy: 'Background', preconditions };
    const answer = await this.transport.json<KubeObject>({ method: 'DELETE', path: pathOf(location), body });
    return answer.kind !== 'Status' && answer.metadata.finalizers?.length ? answer : undefined;
  }

  close(): void {
    this.transport.close();
  }
}
