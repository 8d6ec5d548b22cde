import { FIELD_MANAGER } from '#contracts';
import { isWanted } from '../../model/brake.js';
import { replicasOf } from '../../model/deployment.js';
import { HELD_FOR } from '../../model/hold.js';
import { lastWriter } from '../../model/managed-fields.js';
import { deploymentsOf, record, type Stage, type View } from '../../model/stage.js';
import { type Build, effectiveStatus } from '../../model/state.js';
import { sleepAfterOf } from '../../model/worker.js';

/** The field managers of Slipway, of an HPA and of KEDA. */
const SCALERS = new RegExp(`^(${FIELD_MANAGER}|kube-controller-manager|keda.*)$`);

/** One whose status is not known yet may turn out to be Draining. */
function isExposedToSleep({ state, worker }: View, build: Build): boolean {
  const isOld = (effectiveStatus(build) ?? 'Draining') === 'Draining' && !isWanted(state, build.buildID);
  return build.asleep || (isOld && Boolean(sleepAfterOf(worker)));
}

/** An autoscaler's changes are not history, so only the figures know the count that came before. */
function wasResized(view: View, { buildID }: Build): boolean {
  const replicas = deploymentsOf(view, buildID).reduce((sum, live) => sum + replicasOf(live), 0);
  return replicas !== view.figures.find((figures) => figures.buildID === buildID)?.replicas?.desired;
}

/** Records the replicas that a person gives to a build which may sleep, so that sleep does not undo them. */
export function* observeRaises(view: View): Stage {
  for (const build of view.state.builds) {
    if (!isExposedToSleep(view, build) || !wasResized(view, build)) continue;
    const { buildID, sizes } = build;
    for (const live of deploymentsOf(view, buildID)) {
      const actor = lastWriter(live, ['spec', 'replicas']);
      if (actor.name === null || SCALERS.test(actor.name)) continue;
      const seen = { deployment: live.metadata.name, replicas: replicasOf(live) };
      const known = sizes.find(({ deployment }) => deployment === seen.deployment);
      const held = known?.raised && view.now < known.raised.at + HELD_FOR ? known.replicas : 0;
      if (seen.replicas !== held)
        yield record('ReplicasObserved', { ...seen, raised: seen.replicas > 0 }, { buildID, actor });
    }
  }
}
