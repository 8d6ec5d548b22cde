import {
  type JsonObject,
  type KubeObject,
  refOf,
  type ResourceRef,
  stringAt,
  TEMPORAL_API_VERSION,
  workerKey,
} from '#contracts';
import { differences, toChanges } from '../data/diff.js';
import { typeOf } from '../templates/validate.js';
import { replicasOf } from '../versions/live.js';
import type { Pass, Want } from './pass.js';

// The parts of a want that follow from the objects alone.

type Write = Pick<Want, 'operation' | 'resource' | 'diff'>;

export function refOfManifest(manifest: JsonObject): ResourceRef {
  return { ...typeOf(manifest), name: stringAt(manifest, 'metadata', 'name') ?? '' };
}

export function applying(pass: Pass, manifest: JsonObject, live: KubeObject | undefined): Write {
  return {
    operation: { type: 'apply', body: pass.digest(manifest), uid: live?.metadata.uid ?? null },
    resource: refOfManifest(manifest),
    diff: () => toChanges(differences(live, manifest)),
  };
}

/** A merge patch of a Deployment's metadata, which leaves its pods alone. */
export function annotating(pass: Pass, patch: JsonObject, live: KubeObject): Write {
  return {
    operation: { type: 'adopt', body: pass.digest(patch), uid: live.metadata.uid },
    resource: refOf(live),
    diff: () => toChanges(differences(live, patch).filter(({ to }) => to !== undefined)),
  };
}

export function deleting(live: KubeObject): Write {
  const { uid, resourceVersion } = live.metadata;
  return { operation: { type: 'delete', uid, resourceVersion }, resource: refOf(live) };
}

export function scaling(deployment: KubeObject, to: number): Write {
  const { uid, resourceVersion } = deployment.metadata;
  const from = replicasOf(deployment);
  return {
    operation: { type: 'scale', uid, resourceVersion, from, to },
    resource: refOf(deployment),
    diff: () => [{ path: 'spec.replicas', from, to }],
  };
}

export function temporalDeployment({ seen }: Pass): ResourceRef {
  return {
    apiVersion: TEMPORAL_API_VERSION,
    kind: 'WorkerDeployment',
    name: workerKey(seen.namespace, seen.name),
  };
}

export function temporalVersion(pass: Pass, buildID: string): ResourceRef {
  const { apiVersion, name } = temporalDeployment(pass);
  return { apiVersion, kind: 'WorkerDeploymentVersion', name: `${name}:${buildID}` };
}
