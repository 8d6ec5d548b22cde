import {
  Annotations,
  type KubeObject,
  objectAt,
  type QueuePollers,
  refOf,
  stringAt,
  valueAt,
  type VersionReport,
  WorkerConnectionRef,
  type WorkerProblem,
  type WorkerReason,
  type WorkerStatus,
} from '#contracts';
import { kubeTime } from '../data/time.js';
import { isAborted } from '../model/brake.js';
import { annotationOf, availableSince, podCount } from '../model/deployment.js';
import { concernsCopy } from '../model/evolve-action.js';
import { read } from '../model/read.js';
import { reportedVersions } from '../model/reported.js';
import { deploymentOf, type Stage, type View } from '../model/stage.js';
import { type Build, effectiveStatus, findBuild, isRouted } from '../model/state.js';
import { isDoubted } from '../observe/idle.js';
import { isDeletable } from '../plan/build/create.js';
import { type Statement, toConditions } from './conditions.js';
import { CONNECTION_REASONS, type Standing } from './readiness.js';
import { rolloutStatus } from './rollout-status.js';

const STALLED: readonly WorkerReason[] = [
  'InvalidSpec',
  'ClusterConnectionUnsupported',
  'GateFailed',
  'RolloutAborted',
];
const UNDER_WAY: readonly WorkerReason[] = [
  'WaitingForPollers',
  'WaitingForPromotion',
  'Ramping',
  'WaitingForApproval',
  'WaitingForData',
  'Watching',
];

const optionalTime = (at: number | undefined): string | undefined =>
  at === undefined ? undefined : kubeTime(at);

function versionOf(view: View, buildID: string, fallback: string): VersionReport {
  const deployment = deploymentOf(view, buildID);
  const status = findBuild(view.state, buildID)?.status ?? fallback;
  return {
    buildID,
    status,
    // Pods that are ready and have never polled are not healthy.
    healthySince: status === 'NotRegistered' ? undefined : optionalTime(availableSince(deployment)),
    deployment: deployment && {
      ...refOf(deployment),
      namespace: view.namespace,
      uid: deployment.metadata.uid,
    },
  };
}

function noteOn(view: View, build: Build, { verdicts, rests }: Standing): string | undefined {
  const doubted = isDoubted(verdicts, build);
  const failing = view.state.intents.find(
    (i) => i.buildID === build.buildID && i.failure && !concernsCopy(i),
  );
  if (failing)
    return `${failing.resource.kind} ${failing.resource.name}: ${failing.failure?.message} (retried with back-off)`;
  if (isRouted(build.status) && build.buildID !== view.state.routing?.ramping && !doubted)
    return `It is ${build.status} where the worker was before, and stays until it is annotated ${Annotations.abandon}.`;
  if (build.standby) return 'Kept at strength: routing may return to it.';
  if (build.asleep) return 'Asleep: it wakes when a task comes for it.';
  const { doubt } = rests.get(build.buildID) ?? {};
  if (doubt) return `Kept awake: ${doubt}.`;
  if (build.pinned) return 'Kept as Draining: it has running pinned workflows.';
  if (doubted) return 'Held: Temporal has not confirmed its status.';
  return isAborted(view.state, build.buildID) ? 'It was aborted.' : undefined;
}

/** Asked when the target's pods change, and otherwise seldom: at fleet size this would be most of the reads. */
function* pollersOf(view: View, buildID: string | undefined): Stage<QueuePollers[] | undefined> {
  const endpoint = findBuild(view.state, buildID)?.spec?.endpoint;
  const deployment = buildID === undefined ? undefined : deploymentOf(view, buildID);
  if (!endpoint || !buildID || !deployment || podCount(deployment, 'availableReplicas') === 0)
    return undefined;
  const occasion = `${deployment.metadata.uid} ${annotationOf(deployment, 'deployment.kubernetes.io/revision')} ${availableSince(deployment)}`;
  const question = { about: 'pollers' as const, endpoint, buildID, occasion };
  const { value: queues } = yield* read(view, question, 'seldom');
  if (queues?.length === 0 || queues?.some(({ versioned }) => !versioned))
    yield* read(view, question, 'resync');
  return queues;
}

function progressWhenReady(queues: QueuePollers[] | undefined): Omit<Statement, 'type'> {
  if (!queues?.length)
    return { holds: false, reason: 'PollerStatusUnknown', message: "The build's pollers are not known." };
  const unpolled = [...new Set(queues.filter(({ versioned }) => !versioned).map(({ queue }) => queue.name))];
  return unpolled.length > 0
    ? { holds: true, reason: 'WaitingForPollers', message: `The build does not poll ${unpolled.join(', ')}.` }
    : { holds: false, reason: 'ActivePollers', message: 'The build polls each of its task queues.' };
}

function workerStatements(readiness: WorkerProblem, queues?: QueuePollers[]): Statement[] {
  const ready = readiness.reason === 'RolloutComplete';
  const stalled = STALLED.includes(readiness.reason);
  const settled = { reason: 'ReconcileSucceeded', message: '' };
  const connection = CONNECTION_REASONS.includes(readiness.reason)
    ? { holds: false, ...readiness }
    : { holds: true, reason: 'ConnectionHealthy', message: '' };
  return [
    { type: 'Ready', holds: ready, ...readiness },
    {
      type: 'Progressing',
      ...(ready ? progressWhenReady(queues) : { holds: UNDER_WAY.includes(readiness.reason), ...readiness }),
    },
    { type: 'Reconciling', holds: !ready && !stalled, ...(ready ? settled : readiness) },
    { type: 'Stalled', holds: stalled, ...(stalled ? readiness : settled) },
    { type: 'ConnectionHealthy', ...connection },
    { type: 'RolloutComplete', holds: ready, ...readiness },
  ];
}

function targetOf(
  view: View,
  { target, described }: Standing,
  queues: QueuePollers[] | undefined,
): WorkerStatus['targetVersion'] {
  if (target.buildID === undefined) return undefined;
  const ramp = described?.routing.ramping === target.buildID ? described.routing : undefined;
  const gates = findBuild(view.state, target.buildID)?.gates ?? [];
  const names = queues
    ? queues.filter(({ queue }) => queue.type === 'workflow').map(({ queue }) => queue.name)
    : gates.map((gate) => gate.taskQueue);
  return {
    ...versionOf(view, target.buildID, 'NotRegistered'),
    taskQueues: names.length > 0 ? names.toSorted().map((name) => ({ name })) : undefined,
    testWorkflows: gates.length > 0 ? gates.map(({ retry: _retry, ...run }) => run) : undefined,
    rampPercentage: ramp?.percentage,
    rampingSince: optionalTime(ramp?.rampingChangedAt),
    rampLastModifiedAt: optionalTime(ramp?.percentageChangedAt),
  };
}

function isUnknown(view: View, buildID: string | undefined): boolean {
  const build = findBuild(view.state, buildID);
  return build !== undefined && effectiveStatus(build) === null;
}

export function* workerStatus(
  view: View,
  worker: KubeObject,
  standing: Standing,
  readiness: WorkerProblem,
): Stage<WorkerStatus> {
  const { target, described } = standing;
  const { routing, builds } = view.state;
  // Where the log has a gap and Temporal does not fill it, the status as it stands is the latest word.
  if (!described && reportedVersions(view.worker).some(({ buildID }) => isUnknown(view, stringAt(buildID)))) {
    const targetVersion = isUnknown(view, target.buildID) ? undefined : targetOf(view, standing, undefined);
    return { ...statusWithProblem(worker, readiness, view.now), ...(targetVersion && { targetVersion }) };
  }
  const queues = readiness.reason === 'RolloutComplete' ? yield* pollersOf(view, target.buildID) : undefined;
  const rollout = rolloutStatus(view.state, standing.latestChecks);
  const deprecated = builds
    .filter(
      ({ buildID, status }) => status !== null && buildID !== target.buildID && buildID !== routing?.current,
    )
    .map((build) => ({
      ...versionOf(view, build.buildID, 'NotRegistered'),
      drainedSince: build.status === 'Drained' ? kubeTime(build.since) : undefined,
      eligibleForDeletion: isDeletable(view, build) || undefined,
      message: noteOn(view, build, standing),
    }));
  return {
    observedGeneration: worker.metadata.generation,
    observedConnectionRef: WorkerConnectionRef.safeParse(
      valueAt(worker, 'spec', 'workerOptions', 'connectionRef'),
    ).data,
    currentVersion: routing?.current ? versionOf(view, routing.current, 'Current') : undefined,
    targetVersion: targetOf(view, standing, queues),
    deprecatedVersions: deprecated.length > 0 ? deprecated : undefined,
    rollout: rollout && { ...rollout, reason: readiness.reason, message: readiness.message },
    versionCount: described?.versions.length ?? builds.length,
    versionConflictToken: described?.conflictToken || undefined,
    lastModifierIdentity: described?.lastModifier || undefined,
    managerIdentity: routing?.manager || undefined,
    conditions: toConditions(worker, workerStatements(readiness, queues), view.now),
  };
}

/** The worker's status as it stands, with a new reason alone. */
export function statusWithProblem(worker: KubeObject, problem: WorkerProblem, now: number): WorkerStatus {
  const conditions = toConditions(worker, workerStatements(problem), now);
  const before: WorkerStatus = objectAt(worker, 'status') ?? {};
  const rollout = before.rollout && { ...before.rollout, reason: problem.reason, message: problem.message };
  return { ...before, observedGeneration: worker.metadata.generation, rollout, conditions };
}
