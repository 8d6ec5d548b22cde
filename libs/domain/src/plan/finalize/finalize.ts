import {
  Annotations,
  type Change,
  controllerOf,
  Finalizers,
  isTerminating,
  type KubeObject,
  objectAt,
  refOf,
  type TemporalEndpoint,
  without,
} from '#contracts';
import { MINUTE } from '../../data/time.js';
import { placeOf } from '../../model/build-spec.js';
import { UNKNOWN_WRITER } from '../../model/cause.js';
import { annotationOf, buildIdOfObject, isOrphan, replicasOf } from '../../model/deployment.js';
import { isTether, looseOwnerOf } from '../../model/ownership.js';
import { read, readFresh } from '../../model/read.js';
import { deploymentsOf, reached, record, type Stage, type View, type Want } from '../../model/stage.js';
import { findBuild, intentFor } from '../../model/state.js';
import { isConfigMap } from '../../model/template.js';
import { forgetBuild } from '../../observe/worker.js';
import { intend } from '../intents/intents.js';
import { claimToDelete } from '../intents/manager.js';
import {
  CLEAR_RAMP,
  deleting,
  deletingVersion,
  type Described,
  type Move,
  rerouting,
  scaling,
  temporalDeployment,
} from '../intents/writes.js';
import { type LiveCopy, ownedCopies } from '../placement/owned.js';
import { forgetMissing, removeCopy } from '../placement/removal.js';
import { cutLoose } from './ownership.js';
import { countStranded, describeStranded } from './stranded.js';

const NO_CREDENTIALS_LIMIT = 5 * MINUTE;
/** Temporal refuses to delete a version for five minutes after its last poll, so all else gets longer. */
const LIMIT = 15 * MINUTE;
export const DELETING = 'The worker is being deleted.';

export interface Cleanup {
  endpoint: TemporalEndpoint;
  /** `routed`: work may still be sent to the pods. */
  stage: 'routed' | 'unrouted' | 'done';
  givenUp?: string;
  /** The deletes that are due in Temporal. */
  removals?: Want[];
}

/** From when Slipway began, which is long after the delete if it was away. */
function hasTriedFor({ state, now }: View, limit: number): Stage<boolean> {
  return reached((state.worker?.cause.at ?? now) + limit, now);
}

function forDeletion({ state }: View, buildID: string | null): Pick<Want, 'buildID' | 'reason' | 'cause'> {
  const stranded = findBuild(state, buildID)?.stranded;
  const reason = stranded ? `${DELETING} ${describeStranded(buildID, stranded.workflows)}` : DELETING;
  return { buildID, reason, cause: state.worker?.cause };
}

function deletionAt(view: View, link: TemporalEndpoint): Want {
  const resource = temporalDeployment(view);
  const diff = (): Change[] => [{ path: 'name', from: resource.name, to: null }];
  return {
    ...forDeletion(view, null),
    operation: { type: 'deleteTemporalDeployment', link },
    resource,
    diff,
  };
}

/** One endpoint for each place, the worker's own if it has one there: a build's credentials may be older. */
export function placesOf({ state }: View, asked: TemporalEndpoint | undefined): TemporalEndpoint[] {
  const endpoints = [...state.builds.flatMap(({ spec }) => spec?.endpoint ?? []), ...(asked ? [asked] : [])];
  return [...new Map(endpoints.map((each) => [placeOf(each), each])).values()];
}

/** The next write on the way to no routing: first the ramp, then the Current build. */
export function unrouting(view: View, temporal: Described): Want {
  const { current, ramping, percentage } = temporal.described.routing;
  const move: Move = ramping !== null || percentage > 0 ? CLEAR_RAMP : { type: 'setCurrent', to: null };
  return { ...rerouting(view, temporal, move), ...forDeletion(view, ramping ?? current) };
}

function* emptyTemporal(view: View, temporal: Described): Stage<Omit<Cleanup, 'endpoint'>> {
  const { routing, versions } = temporal.described;
  if ((routing.current ?? routing.ramping) !== null) {
    yield { want: unrouting(view, temporal) };
    return { stage: intentFor(view.state, temporalDeployment(view))?.failure ? 'unrouted' : 'routed' };
  }
  if (view.live.size > 0) return { stage: 'unrouted' };
  const removals = versions.map(({ buildID }) => ({
    ...deletingVersion(view, temporal, buildID, true),
    ...forDeletion(view, buildID),
  }));
  return {
    stage: 'unrouted',
    removals: removals.length > 0 ? removals : [deletionAt(view, temporal.endpoint)],
  };
}

function* cleanUp(view: View, endpoint: TemporalEndpoint): Stage<Omit<Cleanup, 'endpoint'>> {
  if (annotationOf(view.worker, Annotations.skipTemporalCleanup) === 'true')
    return { stage: 'done', givenUp: `the annotation ${Annotations.skipTemporalCleanup} is set` };
  yield* read(view, { about: 'deployment', endpoint }, 'resync');
  const { value: described, problem } = yield* readFresh(view, { about: 'deployment', endpoint });
  if (problem) {
    const over = yield* hasTriedFor(
      view,
      problem.reason === 'AuthSecretInvalid' ? NO_CREDENTIALS_LIMIT : LIMIT,
    );
    return over ? { stage: 'done', givenUp: problem.message } : { stage: 'unrouted' };
  }
  if (described === undefined) return { stage: 'routed' };
  const claim = described ? claimToDelete(view, described) : undefined;
  if (!described || claim === undefined) return { stage: 'done' };
  if (yield* hasTriedFor(view, LIMIT))
    return { stage: 'done', givenUp: 'Temporal has refused for 15 minutes' };
  return yield* emptyTemporal(view, { endpoint, described, claim });
}

/**
 * Says whether the templates that go with the worker have gone. Left to the garbage collector they would outlast it
 * by a moment, in which applying them again is accepted and then undone.
 */
function* removeTemplates(view: View, worker: KubeObject, copies: readonly LiveCopy[]): Stage<boolean> {
  let gone = true;
  for (const { object } of view.templates) {
    const { ownerReferences = [], finalizers = [] } = object.metadata;
    if (ownerReferences.length !== 1 || controllerOf(object)?.uid !== worker.metadata.uid) continue;
    if (isTerminating(object)) {
      gone &&= !finalizers.includes(Finalizers.copies) || copies.some(({ owner }) => owner === object);
    } else {
      // What it renders is only for those who may get that kind, so it stays out of the diff.
      const spec = without(objectAt(object, 'spec') ?? {}, 'template');
      yield { want: { ...deleting({ ...object, spec }), ...forDeletion(view, null) } };
      gone &&= Boolean(intentFor(view.state, refOf(object))?.failure);
    }
  }
  return gone;
}

/** Nothing would wake them later. True until that is done, or fails. */
function* wakeOrphans(view: View): Stage<boolean> {
  let isPending = false;
  for (const { buildID, spec } of view.state.builds.filter(({ asleep }) => asleep)) {
    for (const live of view.deployments) {
      const isOwn = spec?.deployments.some(({ name }) => name === live.metadata.name);
      if (!isOwn || replicasOf(live) > 0 || isTerminating(live)) continue;
      const reason = `Build ${buildID} is scaled to 1: it sleeps, and its worker is deleted without it.`;
      yield { want: { ...scaling(live, 1), ...forDeletion(view, buildID), reason } };
      isPending ||= !intentFor(view.state, refOf(live))?.failure;
    }
  }
  return isPending;
}

export function* observeDeletion({ state, deployments, copies }: View, worker: KubeObject): Stage {
  const { finalizers = [], uid } = worker.metadata;
  // The garbage collector drops its `orphan` finalizer as soon as it has cut the dependents loose.
  const orphan =
    finalizers.includes('orphan') ||
    deployments.some(isOrphan) ||
    copies.some((object) => isTether(object) && looseOwnerOf(object) === uid);
  if (!state.worker?.deletion) yield record('WorkerDeletionStarted', { orphan }, { actor: UNKNOWN_WRITER });
}

/** Takes a deleted worker apart: routing, pods, copies, versions, templates. Gives the clean-ups once it has ended, as it always does. */
export function* finalize(
  view: View,
  worker: KubeObject,
  asked: TemporalEndpoint | undefined,
): Stage<Cleanup[] | undefined> {
  const { state } = view;
  if (state.worker?.deletion === 'orphaning')
    return (yield* wakeOrphans(view)) || (yield* cutLoose(view)) ? undefined : [];
  if (state.worker?.deletion !== 'running') return undefined;

  const cleanups: Cleanup[] = [];
  for (const endpoint of placesOf(view, asked))
    cleanups.push({ endpoint, ...(yield* cleanUp(view, endpoint)) });
  const mayRemove = cleanups.every(({ stage }) => stage !== 'routed') && (yield* countStranded(view));

  const deployments = [...view.live.keys()].flatMap((buildID) => deploymentsOf(view, buildID));
  const copies = ownedCopies(view);
  if (mayRemove) {
    for (const want of cleanups.flatMap(({ removals = [] }) => removals)) yield { want };
    for (const live of deployments.filter((deployment) => !isTerminating(deployment)))
      yield { want: { ...deleting(live), ...forDeletion(view, buildIdOfObject(live) ?? null) } };
    for (const copy of copies)
      if (!isConfigMap(copy.object) || !view.live.has(copy.buildID)) yield* removeCopy(view, copy, DELETING);
  }
  yield* forgetMissing(view, new Set(copies.map(({ key }) => key)));

  // What another's finalizer holds, or what cannot be deleted, is left to the garbage collector in the end.
  const left = [...deployments, ...copies.map(({ object }) => object)];
  const isEmpty = left.every(isTerminating) || (yield* hasTriedFor(view, LIMIT));
  if (!mayRemove || !isEmpty || cleanups.some(({ stage }) => stage !== 'done')) return undefined;
  const ended = (yield* removeTemplates(view, worker, copies)) || (yield* hasTriedFor(view, LIMIT + MINUTE));
  return ended ? cleanups : undefined;
}

/** Lets the worker go, and says in the audit what was left behind in Temporal. */
export function* release(view: View, cleanups: readonly Cleanup[]): Stage {
  let { version } = view.state;
  for (const { endpoint, givenUp } of cleanups) {
    if (givenUp === undefined) continue;
    const message = `The clean-up of ${placeOf(endpoint)} was given up: ${givenUp}`;
    const intent = yield* intend(deletionAt(view, endpoint), version);
    yield record('ActionFailed', { intent, failure: { code: 'Unavailable', message }, final: true });
    version = intent + 1;
  }
  for (const build of view.state.builds) yield* forgetBuild(view, build);
  yield record('WorkerReleased', {});
}
