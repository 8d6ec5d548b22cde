import { isTerminating, type KubeObject } from '#contracts';

export const NAMESPACE = 'shop';
export const WORKER = 'orders';

type Objects = Map<string, any>;

const idOf = (kind: string, name: string) => `${kind}/${name}`;
const ofKind = (objects: Objects, kind: string) =>
  [...objects.values()].filter((object) => object.kind === kind);

/** An API server with its Deployment controller and garbage collector, and watches that can fall behind. */
export class ModelCluster {
  /** Rises with every change. */
  revision = 0;
  /** The pods of the Deployments that this holds for never get ready. */
  isBroken = (_deployment: any): boolean => false;
  private objects: Objects = new Map();
  /** By kind, what a watch that has stalled still shows. */
  private readonly stalled = new Map<string, Objects>();

  constructor(private readonly now: () => number) {}

  copyFrom(other: ModelCluster): void {
    this.revision = other.revision;
    this.objects = new Map(other.objects);
  }

  get(kind: string, name: string): any {
    return this.objects.get(idOf(kind, name));
  }

  list(kind: string): any[] {
    return ofKind(this.objects, kind);
  }

  watched(kind: string): KubeObject[] {
    return ofKind(this.stalled.get(kind) ?? this.objects, kind);
  }

  stall(kind: string): void {
    if (!this.stalled.has(kind)) this.stalled.set(kind, new Map(this.objects));
  }

  catchUp(): void {
    this.stalled.clear();
  }

  /** The controller reads past the watch whatever it has written. */
  refresh(kind: string, name: string): void {
    const live = this.get(kind, name);
    if (live) this.stalled.get(kind)?.set(idOf(kind, name), live);
    else this.stalled.get(kind)?.delete(idOf(kind, name));
  }

  /** Creates the object, or lays its top-level fields and metadata over the one that has its name. */
  put(object: any): any {
    const before = this.get(object.kind, object.metadata.name);
    const respecified = object.spec && JSON.stringify(object.spec) !== JSON.stringify(before?.spec);
    const metadata = {
      namespace: NAMESPACE,
      uid: `uid-${this.revision}`,
      creationTimestamp: this.timestamp(),
      ...before?.metadata,
      ...object.metadata,
      generation: (before?.metadata.generation ?? 0) + (respecified ? 1 : 0),
      resourceVersion: String(++this.revision),
    };
    const after = { ...before, ...object, metadata };
    if (isTerminating(after) && !metadata.finalizers?.length)
      this.objects.delete(idOf(after.kind, metadata.name));
    else this.objects.set(idOf(after.kind, metadata.name), after);
    return after;
  }

  patch({ kind, metadata }: KubeObject, change: any): any {
    return this.put({ ...change, kind, metadata: { ...change.metadata, name: metadata.name } });
  }

  scale(deployment: any, replicas: number, manager: string): any {
    const others = deployment.metadata.managedFields.filter(({ subresource }: any) => !subresource);
    const entry = { manager, subresource: 'scale', fieldsV1: { 'f:spec': { 'f:replicas': {} } } };
    return this.patch(deployment, {
      spec: { ...deployment.spec, replicas },
      metadata: { managedFields: [...others, entry] },
    });
  }

  /** What has this object among its owners. */
  dependentsOf({ metadata: { uid } }: KubeObject): any[] {
    return [...this.objects.values()].filter(({ metadata }) =>
      metadata.ownerReferences?.some((owner: any) => owner.uid === uid),
    );
  }

  delete(object: KubeObject | undefined): void {
    if (object && !isTerminating(object))
      this.patch(object, { metadata: { deletionTimestamp: this.timestamp() } });
  }

  /** Pods start and stop, and what has lost its owner is collected. */
  tick(): void {
    const uids = new Set([...this.objects.values()].map(({ metadata }) => metadata.uid));
    for (const object of this.objects.values()) {
      const { ownerReferences: owners = [], generation } = object.metadata;
      if (owners.some(({ uid }: any) => !uids.has(uid))) this.delete(object);
      else if (object.kind === 'Deployment' && object.status?.observedGeneration !== generation) {
        const { replicas } = object.spec;
        const availableReplicas = this.isBroken(object) ? 0 : replicas;
        const status = availableReplicas < replicas ? 'False' : 'True';
        const conditions = [{ type: 'Available', status, lastTransitionTime: this.timestamp() }];
        const pods = {
          replicas,
          updatedReplicas: replicas,
          readyReplicas: availableReplicas,
          availableReplicas,
        };
        this.patch(object, { status: { observedGeneration: generation, ...pods, conditions } });
      }
    }
  }

  private timestamp(): string {
    return new Date(this.now()).toISOString();
  }
}
