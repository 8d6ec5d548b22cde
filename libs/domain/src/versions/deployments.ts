import {
  controllerReference,
  isTerminating,
  type KubeObject,
  type Link,
  type Recipe,
  valueAt,
} from '#contracts';
import type { Pass } from '../decide/pass.js';
import { applying, scaling } from '../decide/writes.js';
import type { CopyPlan } from '../placement/copies.js';
import { renderDeployment } from '../render/deployment.js';
import { type Build, effectiveStatus, hasWork, latestCause } from '../state/state.js';
import { isMarked } from './adopt.js';
import { follow } from './link.js';
import { replicasOf } from './live.js';
import { revised } from './recipe.js';
import { initialReplicas, requiredReplicas, type Sizing } from './replicas.js';
import type { Target } from './target.js';
import type { Worker } from './worker.js';

export interface Revision {
  recipe: Recipe;
  confirm?: () => boolean;
}

/** The recipe that each build should have: the target's follows the spec, and the others at most the connection. */
export function planRevisions(pass: Pass, target: Target, home: Link | undefined): Map<string, Revision> {
  const revisions = new Map<string, Revision>();
  for (const build of pass.state.builds) {
    const { buildID, recipe: known } = build;
    if (!known) continue;
    const reconnected = (): Revision => {
      const { link, confirm } =
        home && target.buildID ? follow(pass, build, known.link, home) : { link: known.link };
      return { recipe: link === known.link ? known : revised({ ...known, link }), confirm };
    };
    const isTarget = buildID === target.buildID;
    const revision = isTarget ? { recipe: target.recipe ?? known, confirm: target.confirm } : reconnected();
    const { recipe } = revision;
    if (recipe.revision !== known.revision) {
      if (pass.deployment(buildID)) {
        if (recipe.revision !== build.nextRecipe?.revision)
          pass.emit('BuildChangePlanned', { recipe }, { buildID });
      } else if (!revision.confirm) {
        pass.emit('BuildRecorded', { origin: 'updated', recipe }, { buildID });
      }
    }
    revisions.set(buildID, revision);
  }
  return revisions;
}

export function isNeeded(pass: Pass, build: Build): boolean {
  return build.buildID === pass.state.target || hasWork(effectiveStatus(build));
}

interface Tending {
  owner: KubeObject;
  /** Absent while the spec is invalid. Needed builds are still brought back and raised from 0. */
  worker: Worker | undefined;
  copies: CopyPlan;
}

function sizingOf(pass: Pass, build: Build, { worker, copies }: Tending): Sizing {
  return {
    status: effectiveStatus(build),
    isTarget: build.buildID === pass.state.target,
    replicas: worker?.replicas ?? null,
    drainingReplicas: worker?.drainingReplicas ?? null,
    autoscaler: copies.autoscalerOf(build.buildID),
  };
}

function wantDeployment(pass: Pass, build: Build, { recipe, confirm }: Revision, tending: Tending): void {
  const { buildID } = build;
  const live = pass.deployment(buildID);
  const manifest = renderDeployment(pass.identify(buildID), {
    recipe,
    podTemplate: pass.body(recipe.podTemplate),
    settings: pass.body(recipe.settings),
    owner: controllerReference(tending.owner),
    replicas: live ? undefined : initialReplicas(sizingOf(pass, build, tending)),
  });
  const role = buildID === pass.state.target ? 'the target' : effectiveStatus(build);
  const reason = live
    ? `The worker or its connection has changed, and build ${buildID} follows.`
    : `Build ${buildID} is ${role} and has no Deployment.`;
  const cause = latestCause(pass.state.worker?.cause, build.cause);
  pass.want({ ...applying(pass, manifest, live), buildID, reason, cause, confirm });
}

/** Of a spec that is invalid in some other way. */
function asksForNoPods({ spec }: KubeObject): boolean {
  return [[], ['deployment'], ['drainingDeployment']].some(
    (path) => valueAt(spec, ...path, 'replicas') === 0,
  );
}

function wantReplicas(pass: Pass, build: Build, live: KubeObject, tending: Tending): void {
  const { buildID } = build;
  const size = requiredReplicas(sizingOf(pass, build, tending), replicasOf(live));
  if (!size || (!tending.worker && asksForNoPods(tending.owner))) return;
  // In doubt a build may be Current or the target, and then it must not shrink to a Draining build's size.
  const shrinksAsDraining = size.replicas < replicasOf(live) && effectiveStatus(build) === 'Draining';
  if (shrinksAsDraining && (pass.doubted.has(buildID) || pass.state.target === null)) return;
  const reason = `Build ${buildID} is scaled to ${size.replicas}: ${size.why}.`;
  pass.want({
    ...scaling(live, size.replicas),
    buildID,
    reason,
    cause: latestCause(pass.state.worker?.cause, build.cause),
  });
}

/** Creates, restores, updates and sizes the Deployments of builds that are not on their way out. */
export function tendDeployments(pass: Pass, revisions: Map<string, Revision>, tending: Tending): void {
  for (const build of pass.state.builds) {
    const revision = revisions.get(build.buildID);
    const live = pass.deployment(build.buildID);
    if (!revision || build.abandoned || build.sunsetSince !== null || (live && isTerminating(live))) continue;
    const outdated = live
      ? isMarked(live) && revision.recipe.revision !== build.recipe?.revision
      : isNeeded(pass, build);
    if (outdated && tending.copies.hasConfig(build.buildID, revision.recipe))
      wantDeployment(pass, build, revision, tending);
    if (live) wantReplicas(pass, build, live, tending);
  }
}
