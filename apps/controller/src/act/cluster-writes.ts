import { Injectable } from '@nestjs/common';
import { type ClusterOperation, controllerOf, type KubeObject, objectAt, type OperationOf } from '#contracts';
import { type Outcome, replicasOf, writtenOf } from '#domain';
import { Discovery, hasStatus, KubeClient, type Location } from '#kube';
import { apply } from './apply.js';
import { Declined } from './failures.js';
import type { Task } from './task.js';

const GONE: Outcome = { result: 'succeeded', written: null };
const CHANGED: Outcome = { result: 'superseded', reason: 'The object changed before the write.' };
const MAX_RACES = 5;

const succeeded = (object: KubeObject): Outcome => ({ result: 'succeeded', written: writtenOf(object) });

@Injectable()
export class ClusterWrites {
  constructor(
    private readonly kube: KubeClient,
    private readonly discovery: Discovery,
  ) {}

  async perform(task: Task, operation: ClusterOperation): Promise<Outcome> {
    const { resource } = task.intent;
    const kind = await this.discovery.find(resource);
    if (!kind)
      throw new Declined('Refused', `the cluster does not serve ${resource.kind} in ${resource.apiVersion}`);
    const location = { kind, namespace: task.namespace, name: resource.name };
    switch (operation.type) {
      case 'apply':
        return apply(this.kube, location, task, operation.uid);
      case 'ensure':
        return this.ensure(location, task);
      case 'adopt':
        return this.adopt(location, task, operation.uid);
      case 'delete':
        return this.delete(location, task, operation);
      case 'scale':
        return this.scale(location, task, operation);
    }
  }

  private async ensure({ kind, namespace }: Location, { body, check }: Task): Promise<Outcome> {
    check();
    try {
      return succeeded(await this.kube.create({ kind, namespace }, body));
    } catch (error) {
      if (!hasStatus(error, 409)) throw error;
      return { result: 'superseded', reason: 'Another created it first.' };
    }
  }

  private async adopt(location: Location, { body, check }: Task, uid: string): Promise<Outcome> {
    const live = await this.kube.get(location);
    const metadata = objectAt(body, 'metadata');
    if (live?.metadata.uid !== uid || (metadata?.ownerReferences && controllerOf(live))) return CHANGED;
    check();
    return succeeded(await this.kube.patch(location, { metadata: { ...metadata, uid } }));
  }

  private delete(location: Location, task: Task, operation: OperationOf<'delete'>): Promise<Outcome> {
    const write = async (resourceVersion: string): Promise<Outcome> => {
      const held = await this.kube.delete(location, { uid: operation.uid, resourceVersion });
      return held ? succeeded(held) : GONE;
    };
    return this.guarded(location, task, operation, write, (live) => (live ? undefined : GONE));
  }

  private scale(location: Location, task: Task, operation: OperationOf<'scale'>): Promise<Outcome> {
    const { uid, from, to } = operation;
    const write = async (resourceVersion: string): Promise<Outcome> => {
      const scaled = await this.kube.patch(location, {
        metadata: { uid, resourceVersion },
        spec: { replicas: to },
      });
      if (replicasOf(scaled) !== to)
        throw new Declined('Refused', `an admission webhook set replicas to ${replicasOf(scaled)}`);
      return succeeded(scaled);
    };
    return this.guarded(location, task, operation, write, (live) => {
      if (live && replicasOf(live) === to) return succeeded(live);
      return live && replicasOf(live) === from ? undefined : CHANGED;
    });
  }

  /**
   * Writes on condition that the object is as it was seen. Statuses move all the time, so after a conflict it is
   * read and tried again, unless it has lost its owner or `moot` has an outcome for it.
   */
  private async guarded(
    location: Location,
    { check }: Task,
    seen: { uid: string; resourceVersion: string },
    write: (resourceVersion: string) => Promise<Outcome>,
    moot: (live: KubeObject | undefined) => Outcome | undefined,
  ): Promise<Outcome> {
    for (let races = 0, { resourceVersion } = seen; ; races++) {
      check();
      try {
        return await write(resourceVersion);
      } catch (error) {
        if (!hasStatus(error, 404, 409) || races === MAX_RACES) throw error;
      }
      const found = await this.kube.get(location);
      const live = found?.metadata.uid === seen.uid ? found : undefined;
      const outcome = moot(live);
      if (outcome || !live || !controllerOf(live)) return outcome ?? CHANGED;
      ({ resourceVersion } = live.metadata);
    }
  }
}
