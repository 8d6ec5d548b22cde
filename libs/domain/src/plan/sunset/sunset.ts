import { Annotations, isTerminating } from '#contracts';
import type { BuildSpec } from '../../model/build-spec.js';
import { hasNoPods } from '../../model/deployment.js';
import { lastWriter } from '../../model/managed-fields.js';
import { read } from '../../model/read.js';
import { deploymentsOf, reached, type Stage, type View } from '../../model/stage.js';
import type { Build } from '../../model/state.js';
import { isDoubted, type Verdicts } from '../../observe/idle.js';
import { forgetBuild } from '../../observe/worker.js';
import { claimToDelete } from '../intents/manager.js';
import { annotating, deleting, deletingVersion } from '../intents/writes.js';
import type { Surroundings } from '../scale/deployments.js';
import { shrink } from '../scale/resize.js';
import { isAbandoning } from './phases.js';
import { type Delays, deleteAt } from './schedule.js';

/** Wants the version deleted, and says whether that is still to be done. */
function* deleteVersion(view: View, { buildID, cause }: Build, { endpoint }: BuildSpec): Stage<boolean> {
  const { value: described } = yield* read(view, { about: 'deployment', endpoint }, 'idle');
  if (described === undefined) return true;
  if (!described?.versions.some((version) => version.buildID === buildID)) return false;
  // Temporal clears away what another manager leaves, at its own cap.
  const claim = claimToDelete(view, described);
  if (claim === undefined) return false;
  const write = deletingVersion(view, { endpoint, described, claim }, buildID, false);
  const reason = `Build ${buildID} has no work and no pods.`;
  yield { want: { ...write, buildID, reason, cause, requires: { type: 'idle', buildID } } };
  return true;
}

/** Forgets the builds whose sunset has ended, so that their copies go after their Deployments. */
export function* finishSunsets(view: View, verdicts: Verdicts): Stage {
  for (const build of view.state.builds) {
    const { buildID, spec, sunsetSince } = build;
    if (sunsetSince === null || !spec || view.live.has(buildID) || isDoubted(verdicts, build)) continue;
    if (!(yield* deleteVersion(view, build, spec))) yield* forgetBuild(view, build);
  }
}

/** The steps of a sunset, each only once the one before shows: autoscalers, pods, version, Deployments. */
export function* advanceSunsets(view: View, delays: Delays, surroundings: Surroundings): Stage {
  for (const build of view.state.builds) {
    const { buildID, spec, sunsetSince, cause } = build;
    const deployments = deploymentsOf(view, buildID).filter((live) => !isTerminating(live));
    if (sunsetSince === null || build.abandoned || !spec || deployments.length === 0) continue;
    if (!(yield* reached(build.awakeUntil, view.now))) continue;
    const guarded = { cause, requires: { type: 'idle', buildID } } as const;
    if (surroundings.autoscalerOf(buildID) === 'none') {
      const reason = `Build ${buildID} is ${build.status} and has no running pinned workflows.`;
      for (const live of deployments) yield* shrink(view, build, live, 0, { ...guarded, reason });
    }
    if (buildID === view.state.target || !deployments.every(hasNoPods)) continue;
    if (!(yield* reached(deleteAt(build, sunsetSince, delays), view.now))) continue;
    if (yield* deleteVersion(view, build, spec)) continue;
    const reason = `Build ${buildID} has reached the end of its sunset.`;
    for (const live of deployments) yield { want: { ...deleting(live), ...guarded, buildID, reason } };
  }
}

export function* removeAbandoned(view: View, verdicts: Verdicts): Stage {
  for (const { buildID, abandoned, cause } of view.state.builds) {
    if (verdicts.get(buildID) === 'awaited') continue;
    for (const live of deploymentsOf(view, buildID).filter((deployment) => !isTerminating(deployment))) {
      if (abandoned) {
        yield {
          want: {
            ...deleting(live),
            buildID,
            cause,
            reason: `Build ${buildID} was abandoned by annotation.`,
          },
        };
      } else if (isAbandoning(live)) {
        // Left on a build that is in use, the annotation would take it and its pinned work at the next rollout.
        const write = annotating({ metadata: { annotations: { [Annotations.abandon]: null } } }, live);
        const actor = lastWriter(live, ['metadata', 'annotations', Annotations.abandon]);
        const reason = `Build ${buildID} is in use and cannot be abandoned, so the annotation is removed.`;
        yield { want: { ...write, buildID, cause: { actor }, reason } };
      }
    }
  }
}
