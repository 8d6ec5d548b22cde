import {
  Annotations,
  controllerOf,
  controllerReference,
  isTerminating,
  type JsonObject,
  type KubeObject,
  Labels,
  type Link,
  objectAt,
  objectsAt,
  type Recipe,
  without,
} from '#contracts';

import { same } from '../data/digest.js';
import type { Pass } from '../decide/pass.js';
import { annotating } from '../decide/writes.js';
import { mergeMaps } from '../render/base.js';
import { adoptedHashOf } from '../render/build-id.js';
import { connectionOfPods, withConnection, withoutInjections } from '../render/connection.js';
import { recipeAnnotations, settingsOf } from '../render/deployment.js';
import { withoutServerDefaults } from '../render/server-defaults.js';
import { placeOf } from './link.js';
import { annotatedLink, annotationOf } from './live.js';
import { revised } from './recipe.js';
import type { Worker, WorkerBasics } from './worker.js';

export interface Adopter {
  basics: WorkerBasics | undefined;
  /** Absent for a companion, and while the spec is invalid. */
  worker?: Worker;
  home: Link | undefined;
}

/** The pods have everything that this link would give them. They may have more: a user's own `TEMPORAL_TLS`. */
function uses(pass: Pass, buildID: string, pods: JsonObject, link: Link): boolean {
  const given = connectionOfPods(withConnection(pods, link, pass.identify(buildID)));
  return same(given, connectionOfPods(pods));
}

function linkOf(
  pass: Pass,
  buildID: string,
  deployment: KubeObject,
  { basics, home }: Adopter,
): Link | undefined {
  const pods = objectAt(deployment, 'spec', 'template') ?? {};
  const polled = connectionOfPods(pods);
  const recorded = annotatedLink(deployment) ?? pass.build(buildID)?.recipe?.link;
  if (!polled) return recorded ?? home;
  const ref = recorded?.ref ?? basics?.connectionRef;
  const known = [recorded, home].find((link) => link && uses(pass, buildID, pods, link));
  if (known) return known;
  // The official controller changes a pod's address without its credentials.
  const own = ref && { ref, ...polled };
  return home && own && pass.seen.settings.mode === 'companion' && placeOf(own) === placeOf(home)
    ? home
    : own;
}

/** The official controller's hashes stay among the annotations: an update without them would restart the pods. */
function podTemplateOf(pods: JsonObject, link: Link): JsonObject {
  const metadata = { annotations: objectAt(pods, 'metadata', 'annotations') ?? {} };
  return withoutServerDefaults(mergeMaps(withoutInjections(pods, link.connection), { metadata }));
}

/** A recipe that would make this Deployment again. */
function recipeOf(pass: Pass, buildID: string, deployment: KubeObject, adopter: Adopter): Recipe | undefined {
  const link = linkOf(pass, buildID, deployment, adopter);
  const pods = objectAt(deployment, 'spec', 'template') ?? {};
  if (!link || objectsAt(pods, 'spec', 'containers').length === 0) return undefined;
  const revision = annotationOf(deployment, Annotations.revision);
  const labels = without(deployment.metadata.labels ?? {}, ...Object.values(Labels));
  const liveSettings = settingsOf(labels, objectAt(deployment, 'spec') ?? {});
  const recipe = revised({
    deploymentName: deployment.metadata.name,
    sourceHash: annotationOf(deployment, Annotations.sourceHash) ?? null,
    adoptedHash: revision
      ? (annotationOf(deployment, Annotations.adoptedHash) ?? null)
      : adoptedHashOf(pods, link.connection),
    podTemplate: pass.digest(podTemplateOf(pods, link)),
    // Another controller's Deployment counts as up to date, so that it is left alone until its worker changes.
    settings: pass.digest(revision ? liveSettings : (adopter.worker?.settings ?? liveSettings)),
    link,
    configs: annotationOf(deployment, Annotations.configs)?.split(',') ?? [],
    base: null,
  });
  return revision ? { ...recipe, revision } : recipe;
}

/** The Deployment shows the recipe that Slipway set out to apply. */
function confirmUpdate(pass: Pass, buildID: string, revision: string | undefined): boolean {
  const next = pass.build(buildID)?.nextRecipe;
  if (!next || next.revision !== revision) return false;
  pass.emit('BuildRecorded', { origin: 'updated', recipe: next }, { buildID });
  return true;
}

function mark(pass: Pass, buildID: string, deployment: KubeObject, recipe: Recipe, worker: KubeObject): void {
  const owners = controllerOf(deployment) ? {} : { ownerReferences: [controllerReference(worker)] };
  const patch = { metadata: { annotations: recipeAnnotations(recipe), ...owners } };
  pass.want({
    ...annotating(pass, patch, deployment),
    buildID,
    reason: `Build ${buildID} is adopted as it is.`,
    cause: pass.build(buildID)?.cause,
  });
}

export function isMarked(deployment: KubeObject): boolean {
  return (
    annotationOf(deployment, Annotations.revision) !== undefined && controllerOf(deployment) !== undefined
  );
}

/** Makes the record of each build follow its Deployment. What is live is never rolled back to what is recorded. */
export function adoptBuilds(pass: Pass, adopter: Adopter): void {
  const { worker, settings } = pass.seen;
  for (const [buildID, deployment] of pass.liveBuilds()) {
    if (isTerminating(deployment) && !pass.build(buildID)) continue;
    const revision = annotationOf(deployment, Annotations.revision);
    const known = pass.build(buildID)?.recipe;
    if (!known || (known.revision !== revision && !confirmUpdate(pass, buildID, revision))) {
      const recipe = recipeOf(pass, buildID, deployment, adopter);
      if (recipe && recipe.revision !== known?.revision)
        pass.emit('BuildRecorded', { origin: 'adopted', recipe }, { buildID });
    }
    const recipe = pass.build(buildID)?.recipe;
    const mayWrite =
      worker && settings.mode === 'standalone' && !isTerminating(worker) && !isTerminating(deployment);
    if (recipe && mayWrite && !isMarked(deployment)) mark(pass, buildID, deployment, recipe, worker);
  }
}
