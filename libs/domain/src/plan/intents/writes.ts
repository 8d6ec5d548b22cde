import {
  type Change,
  type DeploymentDescription,
  type JsonObject,
  Kinds,
  type KubeObject,
  type OperationOf,
  refOf,
  type ResourceRef,
  stringAt,
  TEMPORAL_API_VERSION,
  type TemporalEndpoint,
  workerKey,
} from '#contracts';
import { type Difference, differences, removalOf, toChanges } from '../../data/diff.js';
import { bodyDigest } from '../../data/digest.js';
import { shapeOf } from '../../data/tree.js';
import { replicasOf } from '../../model/deployment.js';
import { appliedFields } from '../../model/managed-fields.js';
import type { Snapshot } from '../../model/snapshot.js';
import type { Want } from '../../model/stage.js';
import { typeOf } from '../../model/template.js';

// The parts of a want that follow from the objects alone.

type Write = Pick<Want, 'operation' | 'resource' | 'body' | 'diff' | 'requires'>;

export function refOfManifest(manifest: JsonObject): ResourceRef {
  return { ...typeOf(manifest), name: stringAt(manifest, 'metadata', 'name') ?? '' };
}

export function applying(manifest: JsonObject, live: KubeObject | undefined): Write {
  // An update of a Deployment carries the live count over.
  const isKept = ({ path }: Difference): boolean =>
    live?.kind === Kinds.Deployment.kind && shapeOf(path) === 'spec.replicas';
  return {
    operation: { type: 'apply', body: bodyDigest(manifest), uid: live?.metadata.uid ?? null },
    resource: refOfManifest(manifest),
    body: manifest,
    diff: () => toChanges(differences(live, manifest, live && appliedFields(live)).filter((d) => !isKept(d))),
  };
}

/** A merge patch of an object's metadata, which leaves a Deployment's pods alone. */
export function annotating(patch: JsonObject, live: KubeObject): Write {
  return {
    operation: { type: 'adopt', body: bodyDigest(patch), uid: live.metadata.uid },
    resource: refOf(live),
    body: patch,
    diff: () => toChanges(differences(live, patch)),
  };
}

export function deleting(live: KubeObject): Write {
  const { uid, resourceVersion } = live.metadata;
  return {
    operation: { type: 'delete', uid, resourceVersion },
    resource: refOf(live),
    diff: () => removalOf(live),
  };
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

export function temporalDeployment({ namespace, name }: Snapshot): ResourceRef {
  return { apiVersion: TEMPORAL_API_VERSION, kind: 'WorkerDeployment', name: workerKey(namespace, name) };
}

export function temporalVersion(snapshot: Snapshot, buildID: string): ResourceRef {
  const { apiVersion, name } = temporalDeployment(snapshot);
  return { apiVersion, kind: 'WorkerDeploymentVersion', name: `${name}:${buildID}` };
}

/** A deployment in Temporal as it was described, and whether a write to it must claim it first. */
export interface Described {
  endpoint: TemporalEndpoint;
  described: DeploymentDescription;
  claim: boolean;
}

export type Move =
  Pick<OperationOf<'setCurrent'>, 'type' | 'to'> | Pick<OperationOf<'setRamp'>, 'type' | 'to' | 'percentage'>;

export const CLEAR_RAMP: Move = { type: 'setRamp', to: null, percentage: 0 };

/** A routing write on the state that was described, with the token that makes it fail on any other. */
export function rerouting(snapshot: Snapshot, { endpoint, described, claim }: Described, move: Move): Write {
  const { conflictToken, manager, routing: before } = described;
  const changes: Change[] = [
    ...(claim ? [{ path: 'managerIdentity', from: manager || null, to: snapshot.settings.identity }] : []),
    ...(move.type === 'setCurrent'
      ? [{ path: 'currentVersion', from: before.current, to: move.to }]
      : [
          { path: 'rampingVersion', from: before.ramping, to: move.to },
          { path: 'rampPercentage', from: before.percentage, to: move.percentage },
        ]),
  ];
  return {
    operation: { ...move, link: endpoint, conflictToken, claim },
    resource: temporalDeployment(snapshot),
    diff: () => changes.filter(({ from, to }) => from !== to),
    requires: { type: 'routing', endpoint, conflictToken },
  };
}

export function releasing(snapshot: Snapshot, { endpoint, described }: Omit<Described, 'claim'>): Write {
  const { conflictToken, manager } = described;
  return {
    operation: { type: 'releaseManager', link: endpoint, conflictToken, claim: false },
    resource: temporalDeployment(snapshot),
    diff: () => [{ path: 'managerIdentity', from: manager, to: null }],
    requires: { type: 'routing', endpoint, conflictToken },
  };
}

export function deletingVersion(
  snapshot: Snapshot,
  { endpoint, described: { conflictToken }, claim }: Described,
  buildID: string,
  skipDrainage: boolean,
): Write {
  return {
    operation: { type: 'deleteVersion', link: endpoint, conflictToken, claim, skipDrainage },
    resource: temporalVersion(snapshot, buildID),
    diff: () => [{ path: 'buildID', from: buildID, to: null }],
  };
}
