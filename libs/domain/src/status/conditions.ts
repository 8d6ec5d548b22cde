import { type Condition, type KubeObject, objectsAt, stringAt } from '#contracts';
import { kubeTime } from '../data/time.js';

export type Statement = Pick<Condition, 'type' | 'reason' | 'message'> & { holds: boolean };

/** Each condition carries the generation that it is about, which `kubectl wait` compares. */
export function toConditions(object: KubeObject, statements: readonly Statement[], now: number): Condition[] {
  const before = objectsAt(object, 'status', 'conditions');
  return statements.map(({ type, holds, reason, message }) => {
    const status = holds ? 'True' : 'False';
    const unchanged = before.find((condition) => condition.type === type && condition.status === status);
    return {
      type,
      status,
      reason,
      message,
      observedGeneration: object.metadata.generation,
      lastTransitionTime: stringAt(unchanged, 'lastTransitionTime') ?? kubeTime(now),
    };
  });
}
