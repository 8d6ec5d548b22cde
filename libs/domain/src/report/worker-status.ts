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
import type { Pass } from '../decide/pass.js';
import type { Standing } from '../decide/standalone.js';
import { concernsCopy } from '../state/evolve-action.js';
import { type Build, effectiveStatus, isRouted } from '../state/state.js';
import { annotationOf, availableSince, podCount } from '../versions/live.js';
import { isDeletable } from '../versions/target.js';
import { type Statement, toConditions } from './conditions.js';
import { CONNECTION_REASONS } from './readiness.js';

const STALLED: readonly WorkerReason[] = ['InvalidSpec', 'ClusterConnectionUnsupported', 'GateFailed'];
const UNDER_WAY: readonly WorkerReason[] = ['WaitingForPollers', 'WaitingForPromotion', 'Ramping'];

const optionalTime = (at: number | undefined): string | undefined =>
  at === undefined ? undefined : kubeTime(at);

function versionOf(pass: Pass, buildID: string, fallback: string): VersionReport {
  const deployment = pass.deployment(buildID);
  const status = pass.build(buildID)?.status ?? fallback;
  return {
    buildID,
    status,
    // Pods that are ready and have never polled are not healthy.
    healthySince: status === 'NotRegistered' ? undefined : optionalTime(availableSince(deployment)),
    deployment: deployment && {
      ...refOf(deployment),
      namespace: pass.seen.namespace,
      uid: deployment.metadata.uid,
    },
  };
}

function noteOn(pass: Pass, build: Build): string | undefined {
  const failing = pass.state.intents.find(
    (i) => i.buildID === build.buildID && i.failure && !concernsCopy(i),
  );
  if (failing)
    return `${failing.resource.kind} ${failing.resource.name}: ${failing.failure?.message} (retried with back-off)`;
  if (
    isRouted(build.status) &&
    build.buildID !== pass.state.routing?.ramping &&
    !pass.doubted.has(build.buildID)
  )
    return `It is ${build.status} where the worker was before, and stays until it is annotated ${Annotations.abandon}.`;
  if (build.pinned) return 'Kept as Draining: it has running pinned workflows.';
  return pass.doubted.has(build.buildID) ? 'Held: Temporal has not confirmed its status.' : undefined;
}

/** Asked when the target's pods change, and otherwise seldom: at fleet size this would be most of the reads. */
function pollersOf(pass: Pass, buildID: string | undefined): QueuePollers[] | undefined {
  const link = pass.build(buildID)?.recipe?.link;
  const deployment = buildID === undefined ? undefined : pass.deployment(buildID);
  if (!link || !buildID || !deployment || podCount(deployment, 'availableReplicas') === 0) return undefined;
  const occasion = `${deployment.metadata.uid} ${annotationOf(deployment, 'deployment.kubernetes.io/revision')} ${availableSince(deployment)}`;
  const question = { about: 'pollers' as const, link, buildID, occasion };
  const { value: queues } = pass.seen.ask(question, 'seldom');
  if (queues?.length === 0 || queues?.some(({ versioned }) => !versioned)) pass.seen.ask(question, 'resync');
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
  pass: Pass,
  { target, described }: Standing,
  queues: QueuePollers[] | undefined,
): WorkerStatus['targetVersion'] {
  if (target.buildID === undefined) return undefined;
  const ramp = described?.routing.ramping === target.buildID ? described.routing : undefined;
  const gates = pass.build(target.buildID)?.gates ?? [];
  const names = queues
    ? queues.filter(({ queue }) => queue.type === 'workflow').map(({ queue }) => queue.name)
    : gates.map((gate) => gate.taskQueue);
  return {
    ...versionOf(pass, target.buildID, 'NotRegistered'),
    taskQueues: names.length > 0 ? names.toSorted().map((name) => ({ name })) : undefined,
    testWorkflows: gates.length > 0 ? gates.map(({ retry: _retry, ...run }) => run) : undefined,
    rampPercentage: ramp?.percentage,
    rampingSince: optionalTime(ramp?.rampingChangedAt),
    rampLastModifiedAt: optionalTime(ramp?.percentageChangedAt),
  };
}

function isUnknown(pass: Pass, buildID: string | undefined): boolean {
  const build = pass.build(buildID);
  return build !== undefined && effectiveStatus(build) === null;
}

export function workerStatus(
  pass: Pass,
  worker: KubeObject,
  standing: Standing,
  readiness: WorkerProblem,
): WorkerStatus {
  const { target, described } = standing;
  const { routing, builds } = pass.state;
  // Where the log has a gap and Temporal does not fill it, the status as it stands is the latest word.
  if (!described && pass.reportedVersions().some(({ buildID }) => isUnknown(pass, stringAt(buildID)))) {
    const targetVersion = isUnknown(pass, target.buildID) ? undefined : targetOf(pass, standing, undefined);
    return { ...statusWithProblem(worker, readiness, pass.now), ...(targetVersion && { targetVersion }) };
  }
  const queues = readiness.reason === 'RolloutComplete' ? pollersOf(pass, target.buildID) : undefined;
  const deprecated = builds
    .filter(
      ({ buildID, status }) => status !== null && buildID !== target.buildID && buildID !== routing?.current,
    )
    .map((build) => ({
      ...versionOf(pass, build.buildID, 'NotRegistered'),
      drainedSince: build.status === 'Drained' ? kubeTime(build.since) : undefined,
      eligibleForDeletion: isDeletable(pass, build) || undefined,
      message: noteOn(pass, build),
    }));
  return {
    observedGeneration: worker.metadata.generation,
    observedConnectionRef: WorkerConnectionRef.safeParse(
      valueAt(worker, 'spec', 'workerOptions', 'connectionRef'),
    ).data,
    currentVersion: routing?.current ? versionOf(pass, routing.current, 'Current') : undefined,
    targetVersion: targetOf(pass, standing, queues),
    deprecatedVersions: deprecated.length > 0 ? deprecated : undefined,
    versionCount: described?.versions.length ?? builds.length,
    versionConflictToken: described?.conflictToken || undefined,
    lastModifierIdentity: described?.lastModifier || undefined,
    managerIdentity: routing?.manager || undefined,
    conditions: toConditions(worker, workerStatements(readiness, queues), pass.now),
  };
}

/** The worker's status as it stands, with new conditions alone. */
export function statusWithProblem(worker: KubeObject, problem: WorkerProblem, now: number): WorkerStatus {
  const conditions = toConditions(worker, workerStatements(problem), now);
  return { ...objectAt(worker, 'status'), observedGeneration: worker.metadata.generation, conditions };
}
