import {
  controllerOf,
  type JsonObject,
  Kinds,
  type KubeObject,
  objectAt,
  type OperationOf,
  valueAt,
} from '#contracts';
import { inheritedFields, type Outcome } from '#domain';
import { hasStatus } from '#kube';
import { type ClusterTask, MAX_RACES, succeeded } from './cluster-task.js';
import { Declined } from './failures.js';

/** No object has this version. An apply that carries it creates, and conflicts with whatever already exists. */
const ONLY_IF_ABSENT = { resourceVersion: '1' };

function withMetadata(body: JsonObject, metadata: JsonObject): JsonObject {
  return { ...body, metadata: { ...objectAt(body, 'metadata'), ...metadata } };
}

function isOurs(live: KubeObject, body: JsonObject): boolean {
  const owner = controllerOf(body as KubeObject)?.uid;
  return owner !== undefined && controllerOf(live)?.uid === owner;
}

async function update({ kube, location, body, check }: ClusterTask, found: KubeObject): Promise<KubeObject> {
  let live = found;
  const managedFields = inheritedFields(live, location.kind.apiVersion);
  if (managedFields) {
    check();
    live = await kube.patch(location, {
      metadata: { resourceVersion: live.metadata.resourceVersion, managedFields },
    });
  }
  const { uid, resourceVersion } = live.metadata;
  check();
  if (location.kind.kind !== Kinds.Deployment.kind) return kube.apply(location, withMetadata(body, { uid }));
  // Leaving the count out would reset it, and the version keeps an autoscaler's next change from being undone.
  const spec = { ...objectAt(body, 'spec'), replicas: valueAt(live, 'spec', 'replicas') };
  return kube.apply(location, withMetadata({ ...body, spec }, { uid, resourceVersion }));
}

/** Applies to the object that the leader saw, or to a free name, and never to another's object. */
export async function apply(task: ClusterTask, { uid }: OperationOf<'apply'>): Promise<Outcome> {
  const { kube, location, intent, body, check } = task;
  // A new object, the common case, takes one request. A name that was taken is read before it is tried again.
  let mustRead = uid !== null || intent.failure !== null;
  for (let races = 0; ; races++, mustRead = true) {
    const live = mustRead ? await kube.get(location) : undefined;
    if (uid !== null && live?.metadata.uid !== uid)
      return { result: 'superseded', reason: 'The object was deleted or replaced.' };
    if (uid === null && live && !isOurs(live, body)) {
      throw new Declined('Conflict', 'an object of this name exists, and Slipway does not own it');
    }
    try {
      check();
      const written = await (live
        ? update(task, live)
        : kube.apply(location, withMetadata(body, ONLY_IF_ABSENT)));
      return succeeded(written);
    } catch (error) {
      if (!hasStatus(error, 409) || races === MAX_RACES) throw error;
    }
  }
}
