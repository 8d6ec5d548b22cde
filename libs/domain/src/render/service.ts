import { Annotations, type JsonObject, Kinds, objectAt, type OwnerReference, without } from '#contracts';
import { withoutNulls } from '../data/tree.js';
import { type BuildIdentity, buildLabels } from '../model/names.js';
import { mergeMaps } from './base.js';

/** The Service of one build: the worker's `spec.service` over a base service template's `template`. */
export function renderService(
  build: BuildIdentity & { deploymentName: string },
  base: JsonObject,
  own: JsonObject,
  owner?: OwnerReference,
): JsonObject {
  const labels = buildLabels(build.worker, build.buildID);
  const merged = mergeMaps(withoutNulls(objectAt(base, 'spec') ?? {}), withoutNulls(own));
  // Only a ClusterIP Service can be headless, so one of another type does not inherit that.
  const needsAddress = (merged.type ?? 'ClusterIP') !== 'ClusterIP' && own.clusterIP === undefined;
  return {
    apiVersion: Kinds.Service.apiVersion,
    kind: Kinds.Service.kind,
    metadata: {
      name: build.deploymentName,
      namespace: build.namespace,
      labels: { ...objectAt(base, 'metadata', 'labels'), ...labels },
      annotations: { ...objectAt(base, 'metadata', 'annotations'), [Annotations.service]: 'true' },
      ...(owner && { ownerReferences: [owner] }),
    },
    spec: {
      ...(needsAddress ? without(merged, 'clusterIP') : merged),
      selector: { ...objectAt(merged, 'selector'), ...labels },
    },
  };
}
