import { Annotations, isTerminating, type KubeObject, type Link } from '#contracts';
import { forgetBuild } from '../decide/facts.js';
import type { Pass } from '../decide/pass.js';
import { annotating, deleting, scaling, temporalVersion } from '../decide/writes.js';
import type { CopyPlan } from '../placement/copies.js';
import { standingWith } from '../rollout/manager.js';
import type { Build } from '../state/state.js';
import { annotationOf, hasNoPods, replicasOf } from '../versions/live.js';
import type { Worker } from '../versions/worker.js';
import { confirmIdle } from './idle.js';
import { deleteAt } from './schedule.js';

/** Wants the version deleted, and says whether that is still to be done. */
function wantVersionGone(pass: Pass, build: Build, link: Link, worker: Worker): boolean {
  const { buildID } = build;
  const { value: described, problem } = pass.seen.ask({ about: 'deployment', link }, 'idle');
  if (problem) return true;
  if (!described?.versions.some((version) => version.buildID === buildID)) return false;
  const standing = standingWith(described.manager, pass.seen.settings);
  const claim = standing === 'replaceable' && worker.rollout.strategy !== 'Manual';
  // Only the manager may delete versions. Temporal clears away what another manager leaves, at its own cap.
  if (standing === 'theirs' || (standing === 'replaceable' && !claim)) return false;
  pass.want({
    operation: {
      type: 'deleteVersion',
      link,
      conflictToken: described.conflictToken,
      claim,
      skipDrainage: false,
    },
    resource: temporalVersion(pass, buildID),
    buildID,
    reason: `Build ${buildID} has no work and no pods.`,
    cause: build.cause,
    confirm: () => confirmIdle(pass, buildID),
  });
  return true;
}

/** Forgets the builds whose sunset has ended, so that their copies go after their Deployments. */
export function finishSunsets(pass: Pass, worker: Worker): void {
  for (const build of pass.state.builds) {
    const { buildID, recipe } = build;
    if (build.sunsetSince === null || !recipe || pass.deployment(buildID) || pass.doubted.has(buildID))
      continue;
    if (!wantVersionGone(pass, build, recipe.link, worker)) forgetBuild(pass, buildID);
  }
}

/** The steps of a sunset, each only once the one before shows: autoscalers, pods, version, Deployment. */
export function advanceSunsets(pass: Pass, worker: Worker, copies: CopyPlan): void {
  for (const build of pass.state.builds) {
    const { buildID, recipe, sunsetSince, cause } = build;
    const deployment = pass.deployment(buildID);
    if (sunsetSince === null || build.abandoned || !recipe || !deployment || isTerminating(deployment))
      continue;
    const guarded = { buildID, cause, confirm: () => confirmIdle(pass, buildID) };
    if (replicasOf(deployment) > 0) {
      const reason = `Build ${buildID} is ${build.status} and has no running pinned workflows.`;
      if (copies.autoscalerOf(buildID) === 'none')
        pass.want({ ...scaling(deployment, 0), ...guarded, reason });
    } else if (hasNoPods(deployment) && pass.reached(deleteAt(build, sunsetSince, worker))) {
      const reason = `Build ${buildID} has reached the end of its sunset.`;
      if (!wantVersionGone(pass, build, recipe.link, worker))
        pass.want({ ...deleting(deployment), ...guarded, reason });
    }
  }
}

/** Left on a build that is in use, the annotation would take it and its pinned work at the next rollout. */
function refuseAbandon(pass: Pass, { buildID, cause }: Build, deployment: KubeObject): void {
  const patch = { metadata: { annotations: { [Annotations.abandon]: null } } };
  pass.want({
    ...annotating(pass, patch, deployment),
    buildID,
    cause,
    reason: `Build ${buildID} is in use and cannot be abandoned, so the annotation is removed.`,
  });
}

export function removeAbandoned(pass: Pass): void {
  for (const build of pass.state.builds) {
    const { buildID, abandoned, cause } = build;
    const deployment = pass.deployment(buildID);
    if (!deployment || isTerminating(deployment)) continue;
    const reason = `Build ${buildID} was abandoned by annotation.`;
    if (abandoned) pass.want({ ...deleting(deployment), buildID, cause, reason });
    else if (annotationOf(deployment, Annotations.abandon) === 'true') refuseAbandon(pass, build, deployment);
  }
}
