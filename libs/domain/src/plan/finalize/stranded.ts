import { MINUTE } from '../../data/time.js';
import { readSince } from '../../model/read.js';
import { reached, record, type Stage, type View } from '../../model/stage.js';
import { type Build, hasWork, trueStatus } from '../../model/state.js';
import { pinnedTo } from '../../observe/idle.js';

/** No deletion waits longer for its counts. */
const PATIENCE = MINUTE;

export function describeStranded(buildID: string | null, workflows: number | null): string {
  if (workflows === null)
    return `Build ${buildID} may leave running pinned workflows behind; Temporal gave no count.`;
  return `Build ${buildID} leaves ${workflows} running pinned workflow${workflows === 1 ? '' : 's'} behind.`;
}

function* isCounted(view: View, build: Build, since: number): Stage<boolean> {
  const { buildID, spec, status, stranded } = build;
  if (!spec || stranded || status === 'NotRegistered') return true;
  const { value, isLate } = yield* readSince(view, pinnedTo(build, spec.endpoint), 'seldom', since);
  if (isLate && !(yield* reached(since + PATIENCE, view.now))) return false;
  const workflows = isLate ? null : (value ?? null);
  if (workflows === 0 || (workflows === null && !hasWork(trueStatus(build)))) return true;
  yield record('WorkflowsStranded', { workflows }, { buildID, actor: view.state.worker?.cause.actor });
  // The writes that follow quote it from the state.
  yield { wakeAt: view.now };
  return false;
}

/** Says how many pinned workflows each build leaves behind. True once that is on record. */
export function* countStranded(view: View): Stage<boolean> {
  let isDone = true;
  for (const build of view.state.builds)
    if (!(yield* isCounted(view, build, view.state.worker?.cause.at ?? view.now))) isDone = false;
  return isDone;
}
