import type { TemporalEndpoint, WorkerProblem } from '#contracts';
import { hasNoPods } from '../../model/deployment.js';
import { drainsOnDelete } from '../../model/ownership.js';
import { read } from '../../model/read.js';
import { deploymentsOf, record, type Stage, type View } from '../../model/stage.js';
import { type Build, hasWork, isRouted, trueStatus } from '../../model/state.js';
import { pinnedWorkOf } from '../../observe/census.js';
import { confirmIdle, isDoubted, type Verdicts } from '../../observe/idle.js';
import { claimToDelete } from '../intents/manager.js';
import { DELETING, placesOf, unrouting } from './finalize.js';

// Under `onDelete: Drain`, a deleted worker is served as one without a target, until each of its builds has had its sunset.

/** Kubernetes takes the pods of a deleted namespace, and lets nothing be made in it. */
const NAMESPACE_ENDS = /namespace .* is being terminated/;

const WAY_OUT = 'To stop waiting, set sunset.onDelete to Immediate.';

export function* observeDrain(view: View): Stage {
  const { worker, drain, intents } = view.state;
  if (worker?.deletion !== 'running' || drain === 'ended') return;
  const circumstances = { actor: worker.cause.actor };
  if (drain === null) {
    if (drainsOnDelete(view)) yield record('DrainStarted', {}, circumstances);
  } else if (!drainsOnDelete(view)) {
    yield record('DrainEnded', { reason: 'onDelete is no longer Drain' }, circumstances);
  } else if (intents.some(({ failure }) => NAMESPACE_ENDS.test(failure?.message ?? ''))) {
    yield record('DrainEnded', { reason: 'its namespace is being deleted' });
  }
}

/** Clears the routing wherever the worker has builds, and gives what stands in the way. */
export function* stopNewWork(view: View, asked: TemporalEndpoint | undefined): Stage<string[]> {
  const obstacles: string[] = [];
  for (const endpoint of placesOf(view, asked)) {
    const { value: described, problem } = yield* read(view, { about: 'deployment', endpoint }, 'resync');
    if (problem) obstacles.push(`Temporal (${problem.message})`);
    if (!described || (described.routing.current ?? described.routing.ramping) === null) continue;
    const claim = claimToDelete(view, described);
    if (claim === undefined) obstacles.push(`${described.manager}, who manages the routing, to clear it`);
    else yield { want: unrouting(view, { endpoint, described, claim }) };
  }
  return obstacles;
}

/** What a build that is not yet at rest waits for. */
function* waitOf(view: View, verdicts: Verdicts, build: Build): Stage<string> {
  const subject = `build ${build.buildID}`;
  const failure = view.state.intents.find(
    (intent) => intent.buildID === build.buildID && intent.failure,
  )?.failure;
  const aside = failure ? ` (a write fails: ${failure.message})` : '';
  const { count } = (yield* pinnedWorkOf(view, build)) ?? {};
  if (isRouted(build.status)) return `${subject} to stop taking new work${aside}`;
  if (count) return `${count} running pinned workflow${count === 1 ? '' : 's'} of ${subject}${aside}`;
  if (isDoubted(verdicts, build)) return `Temporal to confirm the status of ${subject}${aside}`;
  if (trueStatus(build) === 'Draining') return `Temporal to find no pinned workflows on ${subject}${aside}`;
  return `the pods of ${subject} to stop${aside}`;
}

/** Ends the drain once no build has work or pods. Until then, says what it waits for. */
export function* awaitDrain(
  view: View,
  verdicts: Verdicts,
  obstacles: readonly string[],
): Stage<WorkerProblem> {
  const builds = view.state.builds.filter(({ abandoned, spec }) => spec && !abandoned);
  const busy = builds.filter(
    ({ buildID, sunsetSince }) => sunsetSince === null || !deploymentsOf(view, buildID).every(hasNoPods),
  );
  const waits = [...obstacles];
  for (const build of busy) waits.push(yield* waitOf(view, verdicts, build));

  let isOver = busy.length === 0;
  for (const build of isOver ? builds : []) if (!(yield* confirmIdle(view, verdicts, build))) isOver = false;
  // As in a deleted namespace, where the Connection's Secret has gone too and Temporal will never be read again.
  const isMoot = obstacles.length > 0 && view.live.size === 0 && !builds.some((b) => hasWork(trueStatus(b)));
  if (isOver || isMoot) {
    yield record('DrainEnded', {
      reason: isOver ? 'no build has pinned work' : 'no build has pods or is known to have work',
    });
    yield { wakeAt: view.now };
  }
  const gist = `${DELETING} It drains first.`;
  const what = waits.join('; ') || 'a last count of pinned workflows';
  return { reason: 'Deleting', message: `${gist} Waiting for: ${what}. ${WAY_OUT}`, gist };
}
