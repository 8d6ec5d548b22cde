import type { VersionStatus } from '#contracts';
import { isRouted } from '../../model/state.js';

export type Autoscaler = 'none' | 'keeps-pods' | 'scales-to-zero';

export interface Sizing {
  /** The effective one. */
  status: VersionStatus | null;
  /** It is the target and not aborted, or it stands by. */
  isTarget: boolean;
  /** Of the aborted build whose work it is about to take back. */
  takesOver?: number;
  /** `spec.replicas` and `spec.drainingDeployment.replicas`. */
  replicas: number | null;
  drainingReplicas: number | null;
  autoscaler: Autoscaler;
  /** While it is Draining, only sleep may leave it without a pod. */
  keepsPod?: boolean;
}

export interface Size {
  replicas: number;
  why: string;
}

function asked({ status, isTarget, replicas, drainingReplicas, keepsPod }: Sizing): number | null {
  if (isTarget || isRouted(status)) return replicas;
  return keepsPod && drainingReplicas === 0 ? 1 : drainingReplicas;
}

/** For a Deployment that is created or brought back. */
export function initialReplicas(sizing: Sizing): number {
  return asked(sizing) ?? sizing.replicas ?? 1;
}

/** The count that a live Deployment must have, if Slipway has a say in it. */
export function requiredReplicas(sizing: Sizing, live: number): Size | undefined {
  const { status, isTarget, autoscaler, takesOver = 0 } = sizing;
  const serving = isTarget || isRouted(status);
  if (!serving && status !== 'Draining') return undefined;

  const fixed = asked(sizing);
  if (fixed !== null && autoscaler === 'none') {
    const field = serving ? 'replicas' : 'drainingDeployment.replicas';
    const isRaised = !serving && fixed !== sizing.drainingReplicas;
    return {
      replicas: fixed,
      why: isRaised ? 'its workflows need a pod' : `the worker sets ${field} to ${fixed}`,
    };
  }
  if (live < takesOver) return { replicas: takesOver, why: 'it takes back the work of so many pods' };
  if (live === 0 && !serving && sizing.keepsPod)
    return { replicas: fixed ?? 1, why: 'its workflows need a pod' };
  if (live > 0 || (fixed ?? sizing.replicas) === 0) return undefined;
  // KEDA wakes a build when work queues up for it, and none does for a target that has yet to be promoted.
  const awaitsPromotion = isTarget && status !== null && status !== 'Current';
  if (autoscaler === 'scales-to-zero' && !awaitsPromotion) return undefined;
  return { replicas: fixed ?? 1, why: 'it is needed and has no pods' };
}
