import {
  type DeploymentDescription,
  Kinds,
  type KubeObject,
  objectsAt,
  type WorkerProblem,
  type WorkerReason,
} from '#contracts';
import { SECOND } from '../data/time.js';
import { commandLine } from '../model/advice.js';
import { brakeOf } from '../model/brake.js';
import { availableSince, isRolledOut, podCount, replicasOf } from '../model/deployment.js';
import type { LatestChecks } from '../model/evidence.js';
import { concernsCopy } from '../model/evolve-action.js';
import { reportedTarget } from '../model/reported.js';
import { eachDeployment, reached, record, type Stage, type View } from '../model/stage.js';
import { type BuildBrake, findBuild, type OpenIntent } from '../model/state.js';
import { readWorker } from '../model/worker.js';
import type { Verdicts } from '../observe/idle.js';
import { describeTrouble, findTrouble } from '../observe/pods.js';
import type { Target } from '../plan/build/target.js';
import type { Rests } from '../plan/sleep/sleep.js';

/** How far a worker has come. */
export interface Standing {
  target: Target;
  described: DeploymentDescription | undefined;
  verdicts: Verdicts;
  rests: Rests;
  /** What keeps the target from being made or observed. */
  problem?: WorkerProblem;
  /** What keeps routing from moving to it. */
  held?: WorkerProblem;
  latestChecks?: LatestChecks;
}

export const CONNECTION_REASONS: readonly WorkerReason[] = [
  'ConnectionNotFound',
  'AuthSecretInvalid',
  'TemporalClientCreationFailed',
  'TemporalStateFetchFailed',
  'ClusterConnectionUnsupported',
];

/** Workers register their task queues one by one, and Temporal refuses to route to a build until it has them all. */
const QUEUES_MISSING = /missing active task queues/;
const REGISTERING = 30 * SECOND;

/** A failing write that keeps the target from being what the spec says. */
function* failedWrite(view: View, buildID: string): Stage<WorkerProblem | undefined> {
  const build = findBuild(view.state, buildID);
  const configs = (build?.nextSpec ?? build?.spec)?.configs ?? [];
  const matters = (intent: OpenIntent): boolean =>
    intent.buildID === buildID &&
    (!concernsCopy(intent) || intent.template === null || configs.includes(intent.template));
  const {
    failure,
    resource,
    template,
    operation,
    at = 0,
  } = view.state.intents.find((intent) => intent.failure && matters(intent)) ?? {};
  if (!failure || !resource) return undefined;
  const isRouting =
    operation?.type === 'setCurrent' || (operation?.type === 'setRamp' && operation.to !== null);
  // While it takes in a queue, the version can also be too busy to answer.
  const mayBeRegistering =
    QUEUES_MISSING.test(failure.message) || (failure.code === 'Unavailable' && build?.status === 'Inactive');
  if (isRouting && mayBeRegistering && !(yield* reached(at + REGISTERING, view.now)))
    return {
      reason: 'WaitingForPollers',
      message: `Temporal is registering the task queues of build ${buildID}.`,
    };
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

function stopped(
  view: View,
  { buildID, state, message: why }: BuildBrake,
  held?: WorkerProblem,
): WorkerProblem {
  const [resume, abort, retry] = (['resume', 'abort', 'retry'] as const).map((verb) =>
    commandLine(view, verb),
  );
  if (state === 'Paused')
    return {
      reason: 'RolloutPaused',
      message: `Build ${buildID} is paused. ${why} Go on with ${resume}, or stop it with ${abort}.`,
    };
  const kept = findBuild(view.state, buildID)?.pinned && 'Running workflows are pinned to it.';
  const rest = [held?.message, kept, `Deploy a fix, or start it again with ${retry}.`]
    .filter(Boolean)
    .join(' ');
  return { reason: 'RolloutAborted', message: `Build ${buildID} was aborted. ${why} ${rest}` };
}

/** With the cause, where its pods show one. */
function* lackingPods(view: View, buildID: string, reason: WorkerReason, what: string): Stage<WorkerProblem> {
  const trouble = yield* findTrouble(view, buildID);
  const lead = `Build ${buildID} ${what}`;
  // Until the pods have been read, as after a restart, what was last said of them stands.
  const said = view.state.readiness?.message;
  if (trouble === undefined && said?.startsWith(lead)) return { reason, message: said };
  if (!trouble) return { reason, message: `${lead}.` };
  return { reason, message: `${lead}: ${describeTrouble(trouble)}.`, gist: `${lead}: ${trouble.gist}` };
}

function* readinessOfCurrent(
  view: View,
  worker: KubeObject,
  standing: Standing,
  buildID: string,
): Stage<WorkerProblem> {
  if (!isServing(view, worker, standing, buildID))
    return yield* lackingPods(view, buildID, 'WaitingForPollers', 'is Current, and waiting for its pods');
  if (view.state.rollout?.phase !== 'Watching')
    return { reason: 'RolloutComplete', message: `Build ${buildID} is Current.` };
  const duration = readWorker(worker).value?.rollout.analysis?.afterPromotion;
  const message = `Build ${buildID} is Current, and its checks go on for ${duration}. ${commandLine(view, 'promote')} ends that.`;
  return { reason: 'Watching', message };
}

/** The reason on `Ready`, which is true for `RolloutComplete` alone. */
export function* readinessOf(view: View, worker: KubeObject, standing: Standing): Stage<WorkerProblem> {
  const { target, described, verdicts, problem, held } = standing;
  const { buildID = '' } = target;
  const failed = yield* failedWrite(view, buildID);
  const blocked = (failed?.reason === 'InvalidSpec' ? failed : undefined) ?? problem ?? failed;
  if (blocked) return blocked;
  const brake = brakeOf(view.state, buildID);
  if (brake && brake.state !== 'Released') return stopped(view, brake, held);
  if (held) return held;

  const routing = described?.routing;
  if (routing?.current === buildID) return yield* readinessOfCurrent(view, worker, standing, buildID);
  const subject = `Build ${buildID}`;
  const hasPods = eachDeployment(view, buildID, (live) => availableSince(live) !== undefined);
  const promote =
    view.state.worker?.strategy === 'Manual' ? ` ${commandLine(view, 'promote')} makes it Current.` : '';
  if (routing?.ramping === buildID) {
    const what = `takes ${routing.percentage}% of new workflows`;
    if (hasPods) return { reason: 'Ramping', message: `${subject} ${what}.${promote}` };
    return yield* lackingPods(view, buildID, 'Ramping', `${what}, and is waiting for its pods`);
  }
  if (!hasPods)
    return yield* lackingPods(
      view,
      buildID,
      'WaitingForPollers',
      'is waiting for its Deployment to become Available',
    );
  if (!described?.versions.some((version) => version.buildID === buildID && version.status !== 'Created'))
    return yield* lackingPods(
      view,
      buildID,
      'WaitingForPollers',
      'has ready pods, but none has polled Temporal',
    );
  const message =
    verdicts.get(buildID) === 'doubted'
      ? `${subject} is held while Temporal's routing and its versions' statuses disagree.`
      : `${subject} is registered and waiting to be promoted.${promote}`;
  return { reason: 'WaitingForPromotion', message };
}

/** History gets each change of reason, but not each new wording of a lasting failure. */
export function* recordReadiness(view: View, { reason, message, gist }: WorkerProblem): Stage {
  const before = view.state.readiness;
  const isSame = gist === undefined ? before?.message === message : before?.message.startsWith(gist);
  if (before?.reason !== reason || !(isSame || CONNECTION_REASONS.includes(reason)))
    yield record('ReadinessChanged', { ready: reason === 'RolloutComplete', reason, message });
}
