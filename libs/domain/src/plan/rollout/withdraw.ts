import { Annotations, isTerminating, type WorkerProblem } from '#contracts';
import { canonicalJson, same } from '../../data/digest.js';
import { brakeOf } from '../../model/brake.js';
import { isRolledOut, podCount, replicasOf } from '../../model/deployment.js';
import { deploymentsOf, eachDeployment, record, type Stage, type View } from '../../model/stage.js';
import type { BuildBrake } from '../../model/state.js';
import { markedBrake } from '../../observe/brakes.js';
import { describeTrouble, findTrouble } from '../../observe/pods.js';
import { annotating, CLEAR_RAMP } from '../intents/writes.js';
import { isSpentRamp } from './progress.js';
import { isPolling, ownsRouting, type Routed, type RoutingStep, take } from './routing.js';
import { predecessorOf } from './succession.js';

// What follows from a pause or an abort.

/** The abort that routing has yet to follow. Under Manual, routing from after it is a person's word, and stands. */
function abortOf(view: View, buildID: string | null, routedAt = 0): BuildBrake | undefined {
  const brake = brakeOf(view.state, buildID);
  if (brake?.state !== 'Aborted') return undefined;
  return ownsRouting(view) || routedAt <= Math.max(brake.routedAt, brake.at) ? brake : undefined;
}

/** Keeps the build before the Current one at strength, while that is watched or has been aborted. */
export function* recordStandby(view: View, { described }: Routed, watchesLeftBuild: boolean): Stage {
  const { state } = view;
  const { current, currentChangedAt } = described.routing;
  const abort = abortOf(view, current, currentChangedAt);
  const wanted =
    abort || watchesLeftBuild || state.rollout?.phase === 'Watching'
      ? predecessorOf(state, described)
      : undefined;
  for (const { buildID, standby } of state.builds) {
    // Without a spec, as in a dry run, what stands by goes on doing so.
    if (standby === (buildID === wanted) || (standby && !view.worker?.spec)) continue;
    const actor = (abort ?? state.rollout?.cause)?.actor;
    yield record('StandbyChanged', { standby: !standby }, { buildID, actor });
  }
}

export function* markBrakes(view: View): Stage {
  for (const { buildID, cause, ...mark } of view.state.brakes) {
    for (const live of deploymentsOf(view, buildID)) {
      if (isTerminating(live) || same(markedBrake(live), mark)) continue;
      const patch = { metadata: { annotations: { [Annotations.brake]: canonicalJson(mark) } } };
      const reason = `Build ${buildID} is marked as ${mark.state.toLowerCase()}. ${mark.message}`;
      yield { want: { ...annotating(patch, live), buildID, reason, cause } };
    }
  }
}

export interface Withdrawal {
  /** It has a routing write to make, so no other may be. */
  isRouting: boolean;
  held?: WorkerProblem;
}

/** What the build that routing is to return to still lacks. */
function* lackOf(view: View, routed: Routed, buildID: string, isResized: boolean): Stage<string | undefined> {
  const isWhole = eachDeployment(
    view,
    buildID,
    (live) => isRolledOut(live) && podCount(live, 'availableReplicas') >= replicasOf(live),
  );
  if (isWhole && !isResized) return (yield* isPolling(view, routed, buildID)) ? undefined : 'polls';
  const trouble = yield* findTrouble(view, buildID);
  return `has all its pods${trouble ? `, but ${describeTrouble(trouble)}` : ''}`;
}

/** Takes new work away from aborted builds. `resizing` are the builds whose Deployments are about to be written. */
export function* withdraw(
  view: View,
  routed: Routed,
  resizing: readonly (string | null)[],
): Stage<Withdrawal> {
  const { state } = view;
  const { routing } = routed.described;
  function* route(step: RoutingStep): Stage<Withdrawal> {
    return { isRouting: true, held: yield* take(view, routed, step) };
  }

  const onRamp = abortOf(view, routing.ramping, routing.rampingChangedAt);
  const ended = onRamp ?? (isSpentRamp(state, routing) ? brakeOf(state, routing.ramping) : undefined);
  if (ended) {
    const what = `loses its ramp: it ${onRamp ? 'was aborted' : 'starts again'}. ${ended.message.replace(/\.$/, '')}`;
    return yield* route({ buildID: ended.buildID, move: CLEAR_RAMP, what, cause: ended.cause });
  }

  const abort = abortOf(view, routing.current, routing.currentChangedAt);
  if (!abort) return { isRouting: false };
  const to = state.builds.find(({ standby }) => standby)?.buildID;
  const staying = (why: string): Withdrawal => ({
    isRouting: false,
    held:
      abort.buildID === state.target
        ? { reason: 'RolloutAborted', message: `It is still Current: ${why}.` }
        : undefined,
  });
  if (to === undefined) return staying('there is no earlier build to return to');
  const lack = yield* lackOf(view, routed, to, resizing.includes(to));
  if (lack) return staying(`routing returns to ${to} once that ${lack}`);
  const what = `becomes Current again: ${abort.buildID} was aborted. ${abort.message.replace(/\.$/, '')}`;
  return yield* route({ buildID: to, move: { type: 'setCurrent', to }, what, cause: abort.cause });
}
