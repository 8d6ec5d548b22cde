import type { ApiKind, TypeMeta } from '#contracts';
import { Discovery, KubeClient } from '#kube';

const API_VERSION = /^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9]+$/;

/** The Kubernetes API. Its kubeconfig is loaded at first use, since `--auth none` works without one. */
export class Cluster {
  private client: KubeClient | undefined;
  private discovery: Discovery | undefined;

  constructor(private readonly kubeconfig: string | undefined) {}

  connect(): KubeClient {
    return (this.client ??= KubeClient.connect(this.kubeconfig));
  }

  /** Acts with a caller's token. Under `--auth none` there is none, and the API's own credentials stand in. */
  async as<T>(token: string | undefined, use: (kube: KubeClient) => Promise<T>): Promise<T> {
    if (token === undefined) return use(this.connect());
    const kube = this.connect().as(token);
    return use(kube).finally(() => kube.close());
  }

  async find(type: TypeMeta): Promise<ApiKind | undefined> {
    // An invalid template's apiVersion is any text, and would become part of a URL.
    if (!API_VERSION.test(type.apiVersion)) return undefined;
    return (this.discovery ??= new Discovery(this.connect())).find(type);
  }

  close(): void {
    this.client?.close();
  }
}
