import { SECOND } from '../../data/time.js';
import { brakeOf } from '../../model/brake.js';
import type { Build, WorkerState } from '../../model/state.js';
import type { WorkerBasics } from '../../model/worker.js';

export type Delays = Pick<WorkerBasics, 'scaledownDelay' | 'deleteDelay'>;

/** A deleted worker keeps nothing for a rollback. */
export const NO_DELAYS: Delays = { scaledownDelay: 0, deleteDelay: 0 };

/** A companion gets its autoscalers out of the way before the official controller scales down. */
export const COMPANION_LEAD = 15 * SECOND;

/** When the build was aborted, if it is the target. No other target has a sunset. */
export function abortOfTarget(state: WorkerState, { buildID }: Build): number | undefined {
  return buildID === state.target ? brakeOf(state, buildID)?.at : undefined;
}

/** When a build without work may lose its pods. One that never took traffic waits only if it is an aborted target. */
export function scaleDownAt(build: Build, { scaledownDelay }: Delays, abortedAt?: number): number {
  const drainedAt = build.status === 'Drained' ? build.since : undefined;
  if (drainedAt === undefined && abortedAt === undefined) return 0;
  return Math.max(drainedAt ?? 0, build.pinnedUntil ?? 0, abortedAt ?? 0) + scaledownDelay;
}

export function deleteAt(build: Build, sunsetSince: number, { deleteDelay }: Delays): number {
  return sunsetSince + (build.status === 'Drained' ? deleteDelay : 0);
}
