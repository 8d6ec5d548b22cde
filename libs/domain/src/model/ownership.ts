import {
  Annotations,
  type JsonObject,
  kindKey,
  Kinds,
  type KubeObject,
  objectAt,
  objectsAt,
  referencedController,
  valueAt,
  without,
} from '#contracts';
import { annotationOf } from './deployment.js';
import type { Snapshot } from './snapshot.js';

// A foreground deletion has the garbage collector take what a worker owns, whatever finalizer holds the worker.
// So under `onDelete: Drain` it owns its Deployments, their config and their Services loosely: by an annotation.

/** This holds while the rest of the spec is invalid, too. */
export function drainsOnDelete({ worker, settings }: Pick<Snapshot, 'worker' | 'settings'>): boolean {
  return settings.mode === 'standalone' && valueAt(worker, 'spec', 'sunset', 'onDelete') === 'Drain';
}

/** The UID of the worker that owns the object loosely. */
export function looseOwnerOf(object: KubeObject): string | undefined {
  return referencedController(object) ? undefined : annotationOf(object, Annotations.owner);
}

/** Argo CD prunes what has its label and no owner reference, and a worker may hand that label down. */
export function looseAnnotations(owner: unknown): JsonObject {
  return {
    [Annotations.owner]: owner,
    'argocd.argoproj.io/sync-options': 'Prune=false,Delete=false',
    'argocd.argoproj.io/compare-options': 'IgnoreExtraneous',
  };
}

/** The patch that removes those. */
export const NOT_LOOSE: JsonObject = Object.fromEntries(
  Object.keys(looseAnnotations('')).map((key) => [key, null]),
);

/** The manifest with its one owner moved into the annotation. */
export function looselyOwned(manifest: JsonObject): JsonObject {
  const metadata = objectAt(manifest, 'metadata') ?? {};
  const [owner] = objectsAt(metadata, 'ownerReferences');
  const annotations = { ...objectAt(metadata, 'annotations'), ...looseAnnotations(owner?.uid) };
  return { ...manifest, metadata: { ...without(metadata, 'ownerReferences'), annotations } };
}

/**
 * The one object that such a worker still owns by reference. An orphaning delete leaves no other trace once the garbage
 * collector is done, which may be before Slipway looks: it cuts this reference, where another delete keeps it or takes the object.
 */
export function isTether(object: KubeObject): boolean {
  return (
    kindKey(object) === kindKey(Kinds.ControllerRevision) &&
    annotationOf(object, Annotations.owner) !== undefined
  );
}
