import { type Family, isObject, type JsonObject, numberAt, objectAt } from '#contracts';
import { memoized } from '../data/memo.js';
import { walk } from '../data/tree.js';

/** Of a template or of a live copy. */
export const familyOf = memoized((object: JsonObject): Family | null => {
  if (object.kind === 'PodDisruptionBudget') return 'budget';
  if (object.kind === 'VerticalPodAutoscaler') return 'vpa';
  for (const [value, path] of walk(objectAt(object, 'spec'))) {
    if (path.at(-1) === 'scaleTargetRef' && isObject(value)) return 'autoscaler';
  }
  return null;
});

/** KEDA's floor is 0 unless one is given. */
export function scalesToZero(autoscaler: JsonObject): boolean {
  if (autoscaler.kind !== 'ScaledObject') return false;
  const floor =
    numberAt(autoscaler, 'spec', 'idleReplicaCount') ?? numberAt(autoscaler, 'spec', 'minReplicaCount');
  return (floor ?? 0) === 0;
}

export function ceilingOf(autoscaler: JsonObject): number | undefined {
  return numberAt(autoscaler, 'spec', 'maxReplicas') ?? numberAt(autoscaler, 'spec', 'maxReplicaCount');
}
