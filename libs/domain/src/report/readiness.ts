import { Kinds, type KubeObject, objectsAt, type WorkerProblem, type WorkerReason } from '#contracts';
import type { Pass } from '../decide/pass.js';
import type { Standing } from '../decide/standalone.js';
import { concernsCopy } from '../state/evolve-action.js';
import type { OpenIntent } from '../state/state.js';
import { availableSince, isRolledOut, podCount, replicasOf } from '../versions/live.js';

export const CONNECTION_REASONS: readonly WorkerReason[] = [
  'ConnectionNotFound',
  'AuthSecretInvalid',
  'TemporalClientCreationFailed',
  'TemporalStateFetchFailed',
  'ClusterConnectionUnsupported',
];

/** A failing write that keeps the target from being what the spec says. */
function failedWrite(pass: Pass, buildID: string): WorkerProblem | undefined {
  const build = pass.build(buildID);
  const configs = (build?.nextRecipe ?? build?.recipe)?.configs ?? [];
  const matters = (intent: OpenIntent): boolean =>
    intent.buildID === buildID &&
    (!concernsCopy(intent) || intent.template === null || configs.includes(intent.template));
  const { failure, resource, template } =
    pass.state.intents.find((intent) => intent.failure && matters(intent)) ?? {};
  if (!failure || !resource) return undefined;
  const message = `${resource.kind} ${resource.name}: ${failure.message}`;
  if (template) return { reason: 'WaitingForConfig', message };
  const rejected =
    failure.code === 'Invalid' &&
    [Kinds.Deployment.kind, Kinds.Service.kind].some((kind) => kind === resource.kind);
  return { reason: rejected ? 'InvalidSpec' : 'PlanExecutionFailed', message };
}

/** Once a generation has been Ready, an autoscaler or an evicted pod does not make it unready again. */
function hasBeenReady(pass: Pass, worker: KubeObject, buildID: string): boolean {
  const ready = objectsAt(worker, 'status', 'conditions').find(({ type }) => type === 'Ready');
  return (
    ready?.status === 'True' &&
    ready.observedGeneration === worker.metadata.generation &&
    pass.reportedTarget() === buildID
  );
}

function isServing(pass: Pass, worker: KubeObject, { target }: Standing, buildID: string): boolean {
  const deployment = pass.deployment(buildID);
  if (!deployment || target.recipe?.revision !== pass.build(buildID)?.recipe?.revision) return false;
  if (
    pass.state.intents.some(
      (intent) => intent.buildID === buildID && intent.resource.kind === Kinds.Deployment.kind,
    )
  )
    return false;
  if (replicasOf(deployment) === 0) return true;
  return hasBeenReady(pass, worker, buildID)
    ? podCount(deployment, 'availableReplicas') > 0
    : isRolledOut(deployment);
}

/** The reason on `Ready`, which is true for `RolloutComplete` alone. */
export function readinessOf(pass: Pass, worker: KubeObject, standing: Standing): WorkerProblem {
  const { target, described, problem, held } = standing;
  const { buildID = '' } = target;
  const failed = failedWrite(pass, buildID);
  const blocked = (failed?.reason === 'InvalidSpec' ? failed : undefined) ?? problem ?? failed ?? held;
  if (blocked) return blocked;

  const subject = `Build ${buildID}`;
  const routing = described?.routing;
  if (routing?.current === buildID) {
    return isServing(pass, worker, standing, buildID)
      ? { reason: 'RolloutComplete', message: `${subject} is Current.` }
      : { reason: 'WaitingForPollers', message: `${subject} is Current, and waiting for its pods.` };
  }
  if (routing?.ramping === buildID)
    return { reason: 'Ramping', message: `${subject} takes ${routing.percentage}% of new workflows.` };
  if (availableSince(pass.deployment(buildID)) === undefined) {
    return {
      reason: 'WaitingForPollers',
      message: `${subject} is waiting for its Deployment to become Available.`,
    };
  }
  if (!described?.versions.some((version) => version.buildID === buildID && version.status !== 'Created'))
    return {
      reason: 'WaitingForPollers',
      message: `${subject} has ready pods, but none has polled Temporal.`,
    };
  const message = pass.doubted.has(buildID)
    ? `${subject} is held while Temporal's routing and its versions' statuses disagree.`
    : `${subject} is registered and waiting to be promoted.`;
  return { reason: 'WaitingForPromotion', message };
}

/** History gets each change of reason, but not each new wording of a connection's lasting failure. */
export function recordReadiness(pass: Pass, { reason, message }: WorkerProblem): void {
  const before = pass.state.readiness;
  const repeated =
    before?.reason === reason && (before.message === message || CONNECTION_REASONS.includes(reason));
  if (!repeated) pass.emit('ReadinessChanged', { ready: reason === 'RolloutComplete', reason, message });
}
