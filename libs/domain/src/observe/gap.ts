import { isTerminating, type KubeObject, numberAt } from '#contracts';
import type { Snapshot } from '../model/snapshot.js';
import { record, type Stage, type View } from '../model/stage.js';
import type { WorkerState } from '../model/state.js';

// A database cannot tell that it has lost events, so statuses in the cluster keep the length of the history.

/** The objects whose statuses keep this high-water mark. A companion may not write the worker's. */
export function markedObjects({ worker, templates, settings }: Snapshot): KubeObject[] {
  if (settings.mode === 'standalone') return worker ? [worker] : [];
  return templates.map(({ object }) => object).filter((template) => !isTerminating(template));
}

function markOn(object: KubeObject): number {
  return numberAt(object, 'status', 'recordedEvents') ?? 0;
}

/** A mark that is left from before a gap would hide the next one, so it is a reason to write the status. */
export function overstatesHistory(object: KubeObject, recordedEvents = Infinity): boolean {
  return markOn(object) > recordedEvents;
}

/** `observeGap` ignores a mark that equals `gapUpTo`, so one less stands in for that. */
export function highWaterMark({ version, gapUpTo }: WorkerState): number {
  return version === gapUpTo ? version - 1 : version;
}

/** `recorded` is the length of the history before this pass. */
export function* observeGap(view: View, recorded: number): Stage {
  const once = Math.max(0, ...markedObjects(view).map(markOn));
  if (!view.worker || once <= recorded || once === view.state.gapUpTo) return;
  const reason = `The worker had ${once} events and the database has ${recorded}: it is new or was restored.`;
  yield record('HistoryGapDetected', { reason, expectedEvents: once });
}
