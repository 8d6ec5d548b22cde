import { FIELD_MANAGER, type KubeObject, type TemporalEndpoint, valueAt } from '#contracts';
import { latestCause } from '../../model/cause.js';
import { replicasOf } from '../../model/deployment.js';
import { HELD_FOR } from '../../model/hold.js';
import { lastWriter } from '../../model/managed-fields.js';
import { reached, record, type Stage, type View, type Want } from '../../model/stage.js';
import { type Build, revivalOf } from '../../model/state.js';
import { readWorker } from '../../model/worker.js';
import { scaling } from '../intents/writes.js';
import { requiredReplicas, type Sizing } from './replicas.js';

/**
 * Takes an old build's Deployment down to `replicas`. Someone who raises it again has a use for the pods, such as
 * a query, and has them for a while. Only a count that it has rested at tells such a raise from what it started with.
 */
export function* shrink(
  { now }: View,
  build: Build,
  live: KubeObject,
  replicas: number,
  want: Pick<Want, 'reason' | 'cause' | 'requires'>,
): Stage {
  const { buildID } = build;
  const seen = { deployment: live.metadata.name, replicas: replicasOf(live) };
  const known = build.sizes.find(({ deployment }) => deployment === seen.deployment);
  if (seen.replicas <= replicas) {
    if (!known || known.raised) yield record('ReplicasObserved', { ...seen, raised: false }, { buildID });
  } else if (known && (known.raised ? seen.replicas !== known.replicas : seen.replicas > known.replicas)) {
    const actor = lastWriter(live, ['spec', 'replicas']);
    yield record('ReplicasObserved', { ...seen, raised: true }, { buildID, actor });
    yield { wakeAt: now + HELD_FOR };
  } else if (!known?.raised || (yield* reached(known.raised.at + HELD_FOR, now))) {
    yield { want: { ...scaling(live, replicas), ...want, buildID, cause: known?.raised ?? want.cause } };
  }
}

/** Of a spec that is invalid in some other way. */
function asksForNoPods(worker: KubeObject | undefined): boolean {
  if (!worker || readWorker(worker).value) return false;
  return [[], ['deployment'], ['drainingDeployment']].some(
    (path) => valueAt(worker.spec, ...path, 'replicas') === 0,
  );
}

/** Keeps the replicas of a build that is in use. */
export function* planReplicas(
  view: View,
  build: Build,
  live: KubeObject,
  sizing: Sizing,
  doubted: boolean,
): Stage {
  const { buildID } = build;
  const size = requiredReplicas(sizing, replicasOf(live));
  const isAwake = sizing.keepsPod && sizing.status === 'Draining' && !sizing.isTarget;
  if (!size || (asksForNoPods(view.worker) && !isAwake)) return;
  const reason = `Build ${buildID} is scaled to ${size.replicas}: ${size.why}.`;
  const { resized } = view.state;
  const revival = revivalOf(view.state, build);
  const cause = latestCause(resized, revival ?? build.cause);

  if (sizing.status === 'Draining' && size.replicas <= replicasOf(live)) {
    // In doubt a build may be Current or the target, and then it must not shrink to a Draining build's size.
    if (doubted || (view.state.target === null && !view.state.drain)) return;
    if (!sizing.isTarget) return yield* shrink(view, build, live, size.replicas, { reason, cause });
  }
  if (size.replicas === replicasOf(live)) return;
  const actor = lastWriter(live, ['spec', 'replicas']);
  const isDrift =
    !revival &&
    (resized?.version ?? 0) < build.writtenIn &&
    actor.name !== null &&
    actor.name !== FIELD_MANAGER;
  yield {
    want: {
      ...scaling(live, size.replicas),
      buildID,
      reason,
      cause: isDrift ? { actor, drift: 'edited' } : cause,
    },
  };
}

/** Its autoscalers go first, or they would raise it again. */
export function* putToSleep(
  build: Build,
  endpoint: TemporalEndpoint,
  live: KubeObject,
  sizing: Sizing,
): Stage {
  const { buildID, cause } = build;
  if (replicasOf(live) === 0 || sizing.autoscaler !== 'none') return;
  const reason = `Build ${buildID} sleeps until a task comes for it.`;
  yield {
    want: { ...scaling(live, 0), buildID, reason, cause, requires: { type: 'quiet', endpoint, buildID } },
  };
}

/** Gives a pod to a build that a `Wake` holds and that has no work to earn one. */
export function* keepAwake({ buildID, cause }: Build, live: KubeObject): Stage {
  const reason = `Build ${buildID} is scaled to 1: it was woken.`;
  if (replicasOf(live) === 0) yield { want: { ...scaling(live, 1), buildID, reason, cause } };
}
