import type { JsonObject, KubeObject } from '#contracts';
import type { Stage, View } from '../model/stage.js';
import { highWaterMark, markedObjects } from '../observe/gap.js';
import { DELETING } from '../plan/finalize/finalize.js';
import type { CopyReport } from '../plan/placement/copies.js';
import { commandStatus } from './command-status.js';
import { readinessOf, recordReadiness, type Standing } from './readiness.js';
import { templateStatus } from './template-status.js';
import { statusWithProblem, workerStatus } from './worker-status.js';

export interface StatusReport {
  object: KubeObject;
  status: JsonObject;
  /** The high-water mark, for a status that keeps it. */
  recordedEvents?: number;
}

const GOING = { reason: 'Deleting', message: DELETING } as const;
const SETTLING = {
  reason: 'WaitingForConfig',
  message: 'The worker or its config has just changed. A build is made once both have been still for 2 s.',
} as const;

/** The worker's status, where it is Slipway's to write. Without a `standing`, the worker is not being served. */
export function* reportWorker(view: View, standing: Standing | undefined): Stage<StatusReport[]> {
  const { worker: object, state, now } = view;
  // It keeps `kubectl wait` from passing on the build before, and is too brief for the history.
  if (object && standing?.target.settling)
    return [{ object, status: statusWithProblem(object, SETTLING, now) }];
  if (object && standing) {
    const readiness = yield* readinessOf(view, object, standing);
    yield* recordReadiness(view, readiness);
    return [{ object, status: yield* workerStatus(view, object, standing, readiness) }];
  }
  if (!object || state.worker?.deletion !== 'running') return [];
  yield* recordReadiness(view, GOING);
  const failure = state.intents.find((intent) => intent.failure)?.failure;
  const message = `${DELETING}${failure ? ` Waiting for: ${failure.message}` : ''}`;
  return [{ object, status: statusWithProblem(object, { ...GOING, message }, now) }];
}

function commandStatuses(view: View): StatusReport[] {
  return view.commands.flatMap((object) => {
    const status = commandStatus(view, object);
    return status ? [{ object, status }] : [];
  });
}

/** A move always has a write moments away, and its count is what a lost database resumes from. */
export function statusesOfMoves(view: View): StatusReport[] {
  return commandStatuses(view).filter(({ object }) =>
    view.state.moves.some(({ uid }) => uid === object.metadata.uid),
  );
}

/** The statuses of the templates, the commands and the worker, with the length of the history where they keep it. */
export function statusesOf(
  view: View,
  copies: readonly CopyReport[],
  worker: StatusReport[],
): StatusReport[] {
  const templates = view.templates
    .filter(({ facts }) => !facts.deleting && !view.state.worker?.deletion)
    .map((template) => ({ object: template.object, status: templateStatus(view, template, copies) }));
  const marked = markedObjects(view);
  return [...templates, ...commandStatuses(view), ...worker].map((report) =>
    marked.includes(report.object) ? { ...report, recordedEvents: highWaterMark(view.state) } : report,
  );
}
