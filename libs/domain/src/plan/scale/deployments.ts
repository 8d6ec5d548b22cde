import { Annotations, controllerOf, controllerReference, isTerminating, type KubeObject } from '#contracts';
import { isAborted, isWanted } from '../../model/brake.js';
import type { BuildSpec, DeploymentSpec } from '../../model/build-spec.js';
import { UNKNOWN_WRITER } from '../../model/cause.js';
import { annotationOf, replicasOf } from '../../model/deployment.js';
import { drainsOnDelete, looselyOwned } from '../../model/ownership.js';
import {
  bodyOf,
  deploymentOf,
  identify,
  reached,
  type Stage,
  type View,
  type Want,
} from '../../model/stage.js';
import { type Build, effectiveStatus, hasWork, revivalOf } from '../../model/state.js';
import { readWorker, sleepAfterOf } from '../../model/worker.js';
import { isDoubted, type Verdicts } from '../../observe/idle.js';
import { type DeploymentParts, renderDeployment, specAnnotations } from '../../render/deployment.js';
import type { Revision, Revisions } from '../build/revisions.js';
import { annotating, applying } from '../intents/writes.js';
import { type Autoscaler, initialReplicas } from './replicas.js';
import { keepAwake, planReplicas, putToSleep } from './resize.js';

/** What the planning of copies says of a build's pods. */
export interface Surroundings {
  autoscalerOf(buildID: string): Autoscaler;
  /** Every ConfigMap that this spec's pods reference is as it should be. */
  hasConfig(buildID: string, spec: BuildSpec): boolean;
}

function isMarked(deployment: KubeObject): boolean {
  return (
    annotationOf(deployment, Annotations.revision) !== undefined && controllerOf(deployment) !== undefined
  );
}

function marking({ buildID, cause }: Build, spec: BuildSpec, live: KubeObject, owner: KubeObject): Want {
  const owners = controllerOf(live) ? {} : { ownerReferences: [controllerReference(owner)] };
  const patch = { metadata: { annotations: specAnnotations(spec), ...owners } };
  return { ...annotating(patch, live), buildID, reason: `Build ${buildID} is adopted as it is.`, cause };
}

function writing(
  view: View,
  build: Build,
  { spec, requires }: Revision,
  deployment: DeploymentSpec,
  parts: Pick<DeploymentParts, 'owner' | 'replicas'>,
): Want {
  const { buildID } = build;
  const live = deploymentOf(view, buildID, deployment.group);
  const bodies = {
    podTemplate: bodyOf(view, deployment.podTemplate),
    settings: bodyOf(view, deployment.settings),
  };
  const manifest = renderDeployment(identify(view, buildID), { ...deployment, ...bodies, ...parts, spec });
  const write = {
    ...applying(drainsOnDelete(view) ? looselyOwned(manifest) : manifest, live),
    buildID,
    requires,
  };
  if (live)
    return {
      ...write,
      cause: build.cause,
      reason: `The worker or its connection has changed, and build ${buildID} follows.`,
    };

  const rollout = buildID === view.state.target ? view.state.rollout : null;
  // A build that is rolled back to may have lost its Deployment long ago, when nothing needed it.
  const wasDeleted = build.deployed.includes(deployment.name) && !revivalOf(view.state, build);
  return {
    ...write,
    cause: wasDeleted ? { actor: UNKNOWN_WRITER, drift: 'deleted' } : (rollout ?? build).cause,
    reason: `Build ${buildID} is ${rollout ? 'the target' : effectiveStatus(build)} and has no Deployment.`,
  };
}

/** Adopts, creates, restores, updates and sizes the Deployments of builds that are not on their way out. */
export function* planDeployments(
  view: View,
  owner: KubeObject,
  revisions: Revisions,
  surroundings: Surroundings,
  verdicts: Verdicts,
): Stage {
  // While the spec is invalid, needed builds are still brought back and raised from 0.
  const { replicas = null, drainingReplicas = null } = readWorker(owner).value ?? {};
  const current = view.state.routing?.current;
  const leaving = isAborted(view.state, current) ? current : undefined;
  for (const build of view.state.builds) {
    const { buildID, spec: known } = build;
    const revision = revisions.get(buildID);
    if (!known || !revision || verdicts.get(buildID) === 'awaited') continue;
    const [status, isTarget] = [effectiveStatus(build), buildID === view.state.target];
    const isHeld = !(yield* reached(build.awakeUntil, view.now));
    const autoscaler = surroundings.autoscalerOf(buildID);
    // A drain would wait for ever for work that has no pod.
    const mustFinish = view.state.drain === 'running' && autoscaler === 'none';
    const sizing = {
      // Like a target that has yet to be promoted, a build that routing returns to gets no work that could wake it.
      status: build.standby && leaving ? 'Ramping' : status,
      isTarget: isWanted(view.state, buildID),
      replicas,
      drainingReplicas,
      autoscaler,
      keepsPod: isHeld || mustFinish || sleepAfterOf(owner) !== null,
    };
    const isNeeded = sizing.isTarget || hasWork(status);
    for (const deployment of revision.spec.deployments) {
      const live = deploymentOf(view, buildID, deployment.group);
      if (live && isTerminating(live)) continue;
      if (live && !isMarked(live)) yield { want: marking(build, known, live, owner) };
      if (live && isHeld && !isNeeded && !build.abandoned) yield* keepAwake(build, live);
      if (build.abandoned || build.sunsetSince !== null) continue;
      const outdated = live
        ? isMarked(live) && revision.spec.revision !== known.revision
        : isTarget || hasWork(status);
      if (outdated && surroundings.hasConfig(buildID, revision.spec)) {
        const parts = {
          owner: controllerReference(owner),
          replicas: live ? undefined : isNeeded && !build.asleep ? initialReplicas(sizing) : 0,
        };
        yield { want: writing(view, build, revision, deployment, parts) };
      }
      const replaced = build.standby && leaving ? deploymentOf(view, leaving, deployment.group) : undefined;
      const takesOver = replaced && replicasOf(replaced);
      if (live && build.asleep) yield* putToSleep(build, known.endpoint, live, sizing);
      else if (live)
        yield* planReplicas(view, build, live, { ...sizing, takesOver }, isDoubted(verdicts, build));
    }
  }
}
