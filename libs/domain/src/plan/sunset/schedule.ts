import { SECOND } from '../../data/time.js';
import type { Build } from '../../model/state.js';
import type { WorkerBasics } from '../../model/worker.js';

type Delays = Pick<WorkerBasics, 'scaledownDelay' | 'deleteDelay'>;

/** A companion gets its autoscalers out of the way before the official controller scales down. */
export const COMPANION_LEAD = 15 * SECOND;

/** When a build without work may lose its pods. One that never took traffic waits only if it is an aborted target. */
export function scaleDownAt(build: Build, { scaledownDelay }: Delays, abortedAt?: number): number {
  const drainedAt = build.status === 'Drained' ? build.since : undefined;
  if (drainedAt === undefined && abortedAt === undefined) return 0;
  return Math.max(drainedAt ?? 0, build.pinnedUntil ?? 0, abortedAt ?? 0) + scaledownDelay;
}

export function deleteAt(build: Build, sunsetSince: number, { deleteDelay }: Delays): number {
  return sunsetSince + (build.status === 'Drained' ? deleteDelay : 0);
}
