import type { Transport } from './transport.js';

export interface Resource {
  kind: string;
  apiVersion: string;
  plural: string;
  namespaced: boolean;
}

interface DiscoveryList {
  items: {
    metadata: { name?: string };
    versions: {
      version: string;
      resources?: { resource: string; scope: string; responseKind?: { kind: string } }[];
    }[];
  }[];
}

const AGGREGATED = 'application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList';

export class Discovery {
  private resources: Resource[] = [];

  constructor(private readonly transport: Transport) {}

  /** Without `apiVersion`, the core group and a group's preferred version win, as in kubectl. */
  async resolve(kind: string, apiVersion?: string): Promise<Resource> {
    const matches = (resource: Resource): boolean =>
      resource.kind === kind && (apiVersion === undefined || resource.apiVersion === apiVersion);
    if (!this.resources.some(matches)) {
      this.resources = (await Promise.all([this.read('/api'), this.read('/apis')])).flat();
    }
    const found = this.resources.find(matches);
    if (!found) throw new Error(`The API server has no kind ${kind}${apiVersion ? ` in ${apiVersion}` : ''}`);
    return found;
  }

  private async read(path: string): Promise<Resource[]> {
    const list = await this.transport.expectOk<DiscoveryList>('GET', path, {
      headers: { accept: AGGREGATED },
    });
    return list.items.flatMap(({ metadata: { name: group }, versions }) =>
      versions.flatMap(({ version, resources = [] }) =>
        resources.map(({ resource, scope, responseKind }) => ({
          kind: responseKind?.kind ?? '',
          apiVersion: group ? `${group}/${version}` : version,
          plural: resource,
          namespaced: scope === 'Namespaced',
        })),
      ),
    );
  }
}
