import type { Brake } from '#contracts';
import type { BuildBrake, WorkerState } from './state.js';

export function brakeOf(
  { brakes }: Pick<WorkerState, 'brakes'>,
  buildID: string | null | undefined,
): BuildBrake | undefined {
  return brakes.find((brake) => brake.buildID === buildID);
}

export function isAborted(state: WorkerState, buildID: string | null | undefined): boolean {
  return brakeOf(state, buildID)?.state === 'Aborted';
}

/** Paused or aborted. */
export function isStopped(state: WorkerState, buildID: string | null | undefined): boolean {
  return (brakeOf(state, buildID)?.state ?? 'Released') !== 'Released';
}

/** Stopped by a check, a gate or the deadline. */
export function hasFailed(brake: Brake | undefined): boolean {
  return brake !== undefined && brake.state !== 'Released' && brake.reason !== 'Command';
}

/** It needs its pods whether or not it has work: routing may be about to go to it. */
export function isWanted(state: WorkerState, buildID: string): boolean {
  if (buildID === state.target && !isAborted(state, buildID)) return true;
  return state.builds.some((build) => build.buildID === buildID && build.standby);
}
