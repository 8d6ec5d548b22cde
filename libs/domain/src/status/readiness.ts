import {
  type DeploymentDescription,
  Kinds,
  type KubeObject,
  objectsAt,
  type WorkerProblem,
  type WorkerReason,
} from '#contracts';
import { availableSince, isRolledOut, podCount, replicasOf } from '../model/deployment.js';
import { concernsCopy } from '../model/evolve-action.js';
import { reportedTarget } from '../model/reported.js';
import { eachDeployment, record, type Stage, type View } from '../model/stage.js';
import { findBuild, type OpenIntent } from '../model/state.js';
import type { Verdicts } from '../observe/idle.js';
import type { Target } from '../plan/build/target.js';

/** How far a worker has come. */
export interface Standing {
  target: Target;
  described: DeploymentDescription | undefined;
  verdicts: Verdicts;
  /** What keeps the target from being made or observed. */
  problem?: WorkerProblem;
  /** What keeps routing from moving to it. */
  held?: WorkerProblem;
}

export const CONNECTION_REASONS: readonly WorkerReason[] = [
  'ConnectionNotFound',
  'AuthSecretInvalid',
  'TemporalClientCreationFailed',
  'TemporalStateFetchFailed',
  'ClusterConnectionUnsupported',
];

/** A failing write that keeps the target from being what the spec says. */
function failedWrite(view: View, buildID: string): WorkerProblem | undefined {
  const build = findBuild(view.state, buildID);
  const configs = (build?.nextSpec ?? build?.spec)?.configs ?? [];
  const matters = (intent: OpenIntent): boolean =>
    intent.buildID === buildID &&
    (!concernsCopy(intent) || intent.template === null || configs.includes(intent.template));
  const { failure, resource, template } =
    view.state.intents.find((intent) => intent.failure && matters(intent)) ?? {};
  if (!failure || !resource) return undefined;
  const message = `${resource.kind} ${resource.name}: ${failure.message}`;
  if (template) return { reason: 'WaitingForConfig', message };
  const rejected =
    failure.code === 'Invalid' &&
    [Kinds.Deployment.kind, Kinds.Service.kind].some((kind) => kind === resource.kind);
  return { reason: rejected ? 'InvalidSpec' : 'PlanExecutionFailed', message };
}

/** Once a generation has been Ready, an autoscaler or an evicted pod does not make it unready again. */
function hasBeenReady(view: View, worker: KubeObject, buildID: string): boolean {
  const ready = objectsAt(worker, 'status', 'conditions').find(({ type }) => type === 'Ready');
  return (
    ready?.status === 'True' &&
    ready.observedGeneration === worker.metadata.generation &&
    reportedTarget(view.worker) === buildID
  );
}

function isServing(view: View, worker: KubeObject, { target }: Standing, buildID: string): boolean {
  const isChanging = view.state.intents.some(
    (i) => i.buildID === buildID && i.resource.kind === Kinds.Deployment.kind,
  );
  if (isChanging || target.spec?.revision !== findBuild(view.state, buildID)?.spec?.revision) return false;
  const serves = hasBeenReady(view, worker, buildID)
    ? (live: KubeObject): boolean => podCount(live, 'availableReplicas') > 0
    : isRolledOut;
  return eachDeployment(view, buildID, (live) => replicasOf(live) === 0 || serves(live));
}

/** The reason on `Ready`, which is true for `RolloutComplete` alone. */
export function readinessOf(view: View, worker: KubeObject, standing: Standing): WorkerProblem {
  const { target, described, verdicts, problem, held } = standing;
  const { buildID = '' } = target;
  const failed = failedWrite(view, buildID);
  const blocked = (failed?.reason === 'InvalidSpec' ? failed : undefined) ?? problem ?? failed ?? held;
  if (blocked) return blocked;

  const subject = `Build ${buildID}`;
  const routing = described?.routing;
  if (routing?.current === buildID) {
    return isServing(view, worker, standing, buildID)
      ? { reason: 'RolloutComplete', message: `${subject} is Current.` }
      : { reason: 'WaitingForPollers', message: `${subject} is Current, and waiting for its pods.` };
  }
  if (routing?.ramping === buildID)
    return { reason: 'Ramping', message: `${subject} takes ${routing.percentage}% of new workflows.` };
  if (!eachDeployment(view, buildID, (live) => availableSince(live) !== undefined)) {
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
  const message =
    verdicts.get(buildID) === 'doubted'
      ? `${subject} is held while Temporal's routing and its versions' statuses disagree.`
      : `${subject} is registered and waiting to be promoted.`;
  return { reason: 'WaitingForPromotion', message };
}

/** History gets each change of reason, but not each new wording of a connection's lasting failure. */
export function* recordReadiness(view: View, { reason, message }: WorkerProblem): Stage {
  const before = view.state.readiness;
  const repeated =
    before?.reason === reason && (before.message === message || CONNECTION_REASONS.includes(reason));
  if (!repeated) yield record('ReadinessChanged', { ready: reason === 'RolloutComplete', reason, message });
}
