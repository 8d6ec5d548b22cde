import { isTerminating, type KubeObject, numberAt } from '#contracts';
import type { WorkerState } from '../state/state.js';
import type { Observation } from './observation.js';
import type { Pass } from './pass.js';

// A database cannot tell that it has lost events, so statuses in the cluster keep the length of the history.

/** The objects whose statuses keep it. A companion may not write the worker's. */
export function witnessesOf({ worker, templates, settings }: Observation): readonly KubeObject[] {
  if (settings.mode === 'companion') return templates.filter((template) => !isTerminating(template));
  return worker ? [worker] : [];
}

function witnessedEvents(object: KubeObject): number {
  return numberAt(object, 'status', 'recordedEvents') ?? 0;
}

/** A length that is left from before a gap would hide the next one, so it is a reason to write the status. */
export function overstatesHistory(object: KubeObject, recordedEvents = Infinity): boolean {
  return witnessedEvents(object) > recordedEvents;
}

/** `recordGap` ignores a length that equals `gapUpTo`, so one less stands in for that. */
export function lengthToWitness({ version, gapUpTo }: WorkerState): number {
  return version === gapUpTo ? version - 1 : version;
}

/** `remembered` is the length of the history before this pass. */
export function recordGap(pass: Pass, remembered: number): void {
  const once = Math.max(0, ...witnessesOf(pass.seen).map(witnessedEvents));
  if (once <= remembered || once === pass.state.gapUpTo) return;
  const reason = `The worker had ${once} events and the database has ${remembered}: it is new or was restored.`;
  pass.emit('HistoryGapDetected', { reason, expectedEvents: once });
}
