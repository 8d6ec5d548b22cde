import { type ApiKind, groupOf, type TypeMeta } from '#contracts';
import { apiPath, type KubeClient } from './client.js';
import { hasStatus } from './errors.js';

interface ResourceList {
  resources: { name: string; kind: string; namespaced: boolean; verbs: string[] }[];
}

interface GroupList {
  groups: { name: string; preferredVersion: { groupVersion: string } }[];
}

const NEEDED_VERBS = ['list', 'watch'];

/** Which kinds the cluster serves. A kind that was found is remembered until it is forgotten. */
export class Discovery {
  private readonly served = new Map<string, Promise<ApiKind[]>>();

  constructor(private readonly client: KubeClient) {}

  async find(type: TypeMeta): Promise<ApiKind | undefined> {
    const among = (kinds: ApiKind[] | undefined): ApiKind | undefined =>
      kinds?.find((k) => k.kind === type.kind);
    const remembered = await this.served.get(type.apiVersion)?.catch(() => undefined);
    return among(remembered) ?? among(await this.read(type.apiVersion));
  }

  forget(apiVersion: string): void {
    this.served.delete(apiVersion);
  }

  /** Every kind of the groups that match, at the version that the server prefers. */
  async preferred(wanted: (group: string) => boolean): Promise<ApiKind[]> {
    const { groups } = await this.client.transport.json<GroupList>({ path: '/apis' });
    const versions = ['v1', ...groups.map((group) => group.preferredVersion.groupVersion)];
    const lists = await Promise.allSettled(
      versions.filter((v) => wanted(groupOf(v))).map((v) => this.read(v)),
    );
    // One aggregated API that is down must not hide the rest.
    return lists.flatMap((list) => (list.status === 'fulfilled' ? list.value : []));
  }

  private read(apiVersion: string): Promise<ApiKind[]> {
    const kinds = this.client.transport.json<ResourceList>({ path: apiPath(apiVersion) }).then(
      ({ resources }) =>
        resources
          .filter(
            ({ name, verbs }) => !name.includes('/') && NEEDED_VERBS.every((verb) => verbs.includes(verb)),
          )
          .map(({ name, kind, namespaced }) => ({ apiVersion, kind, plural: name, namespaced })),
      (error: unknown) => {
        if (hasStatus(error, 404)) return [];
        throw error;
      },
    );
    this.served.set(apiVersion, kinds);
    return kinds;
  }
}
