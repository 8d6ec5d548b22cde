import {
  Annotations,
  type DeploymentDescription,
  isTerminating,
  type KubeObject,
  type Link,
} from '#contracts';
import { MINUTE } from '../data/time.js';
import { forgetBuild, UNKNOWN_WRITER } from '../decide/facts.js';
import { intend, intentFor } from '../decide/intents.js';
import type { Pass, Want } from '../decide/pass.js';
import { deleting, temporalDeployment, temporalVersion } from '../decide/writes.js';
import { ownedCopies } from '../placement/owned.js';
import { forgetMissing, wantRemoval } from '../placement/removal.js';
import { standingWith } from '../rollout/manager.js';
import { routing } from '../rollout/route.js';
import { isConfigMap } from '../templates/validate.js';
import { placeOf } from '../versions/link.js';
import { annotationOf, isOrphan } from '../versions/live.js';

const NO_CREDENTIALS_LIMIT = 5 * MINUTE;
/** Temporal refuses to delete a version for five minutes after its last poll, so all else gets longer. */
const LIMIT = 15 * MINUTE;
const REASON = 'The worker is being deleted.';

interface Cleanup {
  link: Link;
  /** `routed`: work is still sent to the pods. */
  stage: 'routed' | 'unrouted' | 'done';
  givenUp?: string;
}

/** From when Slipway began, which is long after the delete if it was away. */
function hasTriedFor(pass: Pass, limit: number): boolean {
  return pass.reached((pass.state.worker?.cause.at ?? pass.now) + limit);
}

function deletionOf(pass: Pass, link: Link): Want {
  const operation = { type: 'deleteTemporalDeployment', link } as const;
  return {
    operation,
    resource: temporalDeployment(pass),
    buildID: null,
    reason: REASON,
    cause: pass.state.worker?.cause,
  };
}

function wantTemporalGone(
  pass: Pass,
  link: Link,
  described: DeploymentDescription,
  claim: boolean,
): Cleanup['stage'] {
  const { current, ramping, percentage } = described.routing;
  const base = { reason: REASON, cause: pass.state.worker?.cause };
  if (current !== null || ramping !== null) {
    const ramped = ramping !== null || percentage > 0;
    const move = ramped
      ? ({ type: 'setRamp', to: null, percentage: 0 } as const)
      : ({ type: 'setCurrent', to: null } as const);
    pass.want({ ...routing(pass, link, described, move, claim), ...base, buildID: ramping ?? current });
    return intentFor(pass, temporalDeployment(pass))?.failure ? 'unrouted' : 'routed';
  }
  if (pass.liveBuilds().length > 0) return 'unrouted';
  const { conflictToken, versions } = described;
  for (const { buildID } of versions) {
    const operation = { type: 'deleteVersion', link, conflictToken, claim, skipDrainage: true } as const;
    pass.want({ operation, resource: temporalVersion(pass, buildID), ...base, buildID });
  }
  if (versions.length === 0) pass.want(deletionOf(pass, link));
  return 'unrouted';
}

function cleanUp(pass: Pass, worker: KubeObject, link: Link): Cleanup {
  if (annotationOf(worker, Annotations.skipTemporalCleanup) === 'true') {
    return { link, stage: 'done', givenUp: `the annotation ${Annotations.skipTemporalCleanup} is set` };
  }
  pass.seen.ask({ about: 'deployment', link }, 'resync');
  const { value: described, problem } = pass.seen.ask({ about: 'deployment', link }, 'now');
  if (problem) {
    const over = hasTriedFor(pass, problem.reason === 'AuthSecretInvalid' ? NO_CREDENTIALS_LIMIT : LIMIT);
    return over ? { link, stage: 'done', givenUp: problem.message } : { link, stage: 'unrouted' };
  }
  const standing = described && standingWith(described.manager, pass.seen.settings);
  const claim = standing === 'replaceable' && pass.state.worker?.strategy !== 'Manual';
  if (!described || standing === 'theirs' || (standing === 'replaceable' && !claim))
    return { link, stage: 'done' };
  if (hasTriedFor(pass, LIMIT))
    return { link, stage: 'done', givenUp: 'Temporal has refused for 15 minutes' };
  return { link, stage: wantTemporalGone(pass, link, described, claim) };
}

function release(pass: Pass, cleanups: Cleanup[]): void {
  for (const { link, givenUp } of cleanups) {
    if (givenUp === undefined) continue;
    const message = `The clean-up of ${placeOf(link)} was given up: ${givenUp}`;
    const intent = intend(pass, deletionOf(pass, link));
    pass.emit('ActionFailed', { intent, failure: { code: 'Unavailable', message }, final: true });
  }
  for (const { buildID } of pass.state.builds) forgetBuild(pass, buildID);
  pass.emit('WorkerReleased', {});
}

/** Takes a deleted worker apart: routing, pods, copies, versions. It always ends. */
export function dismantle(pass: Pass, worker: KubeObject, home: Link | undefined): void {
  // The garbage collector drops its `orphan` finalizer as soon as it has cut the Deployments loose.
  const orphan =
    Boolean(worker.metadata.finalizers?.includes('orphan')) || pass.seen.deployments.some(isOrphan);
  if (!pass.state.worker?.deletion) pass.emit('WorkerDeletionStarted', { orphan }, { actor: UNKNOWN_WRITER });
  if (pass.state.worker?.deletion === 'released') return;
  if (pass.state.worker?.deletion === 'orphaning') return release(pass, []);

  // One link for each place, the worker's own if it has one there: a build's credentials may be older.
  const links = [...pass.state.builds.flatMap(({ recipe }) => recipe?.link ?? []), ...(home ? [home] : [])];
  const cleanups = [...new Map(links.map((link) => [placeOf(link), link])).values()].map((link) =>
    cleanUp(pass, worker, link),
  );
  const copies = ownedCopies(pass);
  if (cleanups.every(({ stage }) => stage !== 'routed')) {
    const cause = pass.state.worker?.cause;
    for (const [buildID, deployment] of pass.liveBuilds()) {
      if (!isTerminating(deployment)) pass.want({ ...deleting(deployment), buildID, reason: REASON, cause });
    }
    for (const copy of copies) {
      if (!isConfigMap(copy.object) || !pass.deployment(copy.buildID)) wantRemoval(pass, copy, REASON);
    }
  }
  forgetMissing(pass, new Set(copies.map(({ key }) => key)));

  // What another's finalizer holds, or what cannot be deleted, is left to the garbage collector in the end.
  const left = [
    ...pass.liveBuilds().map(([, deployment]) => deployment),
    ...copies.map(({ object }) => object),
  ];
  const cleared = left.every(isTerminating) || hasTriedFor(pass, LIMIT);
  if (cleared && cleanups.every(({ stage }) => stage === 'done')) release(pass, cleanups);
}
