import {
  Annotations,
  controllerOf,
  isTerminating,
  Kinds,
  type KubeObject,
  Labels,
  numberAt,
  objectsAt,
  stringAt,
  TemporalEndpoint,
} from '#contracts';
import { memoized } from '../data/memo.js';
import { parseTime } from '../data/time.js';
import { DEFAULT_GROUP, GROUP_LABEL } from './build-spec.js';
import { mayNameDeployment } from './names.js';
import type { Snapshot } from './snapshot.js';
import { findBuild, type WorkerState } from './state.js';

// What a live Deployment says of itself.

export function buildIdOfObject(object: KubeObject): string | undefined {
  return object.metadata.labels?.[Labels.buildID];
}

export function annotationOf(object: KubeObject | undefined, name: string): string | undefined {
  return object?.metadata.annotations?.[name];
}

/** The endpoint that Slipway recorded on a Deployment. */
export const annotatedEndpoint = memoized((deployment: KubeObject): TemporalEndpoint | undefined => {
  try {
    return TemporalEndpoint.parse(JSON.parse(annotationOf(deployment, Annotations.link) ?? ''));
  } catch {
    return undefined;
  }
});

/** Someone's copy of a build's Deployment has all its marks but the name. */
function isClone(object: KubeObject): boolean {
  const { name, labels = {} } = object.metadata;
  return (
    object.kind === Kinds.Deployment.kind &&
    !mayNameDeployment(name, labels[Labels.worker] ?? '', labels[Labels.buildID] ?? '')
  );
}

/** Slipway or the official controller made it, and an orphaning delete has left it without an owner. */
export function isOrphan(object: KubeObject): boolean {
  const official = stringAt(
    object,
    'spec',
    'template',
    'metadata',
    'annotations',
    'temporal.io/connection-spec-hash',
  );
  const marks = [Annotations.revision, Annotations.template, Annotations.service];
  const made = official !== undefined || marks.some((mark) => annotationOf(object, mark) !== undefined);
  return made && !object.metadata.ownerReferences?.length && !controllerOf(object) && !isClone(object);
}

/** By Build ID and then by group. */
export type LiveBuilds = ReadonlyMap<string, ReadonlyMap<string, KubeObject>>;

/** The Deployments that the worker controls, and the orphans that it may take back. The oldest of a group counts. */
export function liveBuilds({ worker, deployments, settings }: Snapshot, state: WorkerState): LiveBuilds {
  const live = new Map<string, Map<string, KubeObject>>();
  if (!worker) return live;
  const reclaims = settings.mode === 'standalone' && !isTerminating(worker);
  const age = ({ metadata }: KubeObject): string => `${metadata.creationTimestamp ?? ''} ${metadata.name}`;
  const own = deployments
    .filter((object) => controllerOf(object)?.uid === worker.metadata.uid || (reclaims && isOrphan(object)))
    .toSorted((a, b) => (age(a) < age(b) ? -1 : 1));
  for (const deployment of own) {
    const buildID = buildIdOfObject(deployment);
    if (!buildID) continue;
    const label = deployment.metadata.labels?.[GROUP_LABEL];
    const wanted = findBuild(state, buildID)?.spec?.deployments.find(({ group }) => group === label);
    const group = wanted?.group ?? DEFAULT_GROUP;
    const groups = live.get(buildID) ?? new Map<string, KubeObject>();
    if (!groups.has(group)) live.set(buildID, groups.set(group, deployment));
  }
  return live;
}

export function replicasOf(deployment: KubeObject): number {
  return numberAt(deployment, 'spec', 'replicas') ?? 1;
}

export function podCount(
  deployment: KubeObject,
  which: 'replicas' | 'updatedReplicas' | 'readyReplicas' | 'availableReplicas',
): number {
  return numberAt(deployment, 'status', which) ?? 0;
}

function isObserved(deployment: KubeObject): boolean {
  const generation = deployment.metadata.generation ?? 0;
  return (numberAt(deployment, 'status', 'observedGeneration') ?? generation) >= generation;
}

/** Kubernetes calls a Deployment of 0 replicas Available too, which is no place to send work. */
export function availableSince(deployment: KubeObject | undefined): number | undefined {
  if (!deployment || isTerminating(deployment) || replicasOf(deployment) === 0) return undefined;
  const condition = objectsAt(deployment, 'status', 'conditions').find(({ type }) => type === 'Available');
  if (condition?.status !== 'True' || podCount(deployment, 'availableReplicas') === 0) return undefined;
  return parseTime(stringAt(condition, 'lastTransitionTime')) ?? 0;
}

/** Pods of an earlier pod template may be left. */
export function hasOldPods(deployment: KubeObject): boolean {
  return (
    !isObserved(deployment) || podCount(deployment, 'updatedReplicas') < podCount(deployment, 'replicas')
  );
}

export function isRolledOut(deployment: KubeObject): boolean {
  return availableSince(deployment) !== undefined && !hasOldPods(deployment);
}

export function hasNoPods(deployment: KubeObject): boolean {
  return replicasOf(deployment) === 0 && podCount(deployment, 'replicas') === 0 && isObserved(deployment);
}
