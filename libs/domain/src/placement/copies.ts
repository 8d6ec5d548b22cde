import { type JsonObject, type Recipe, refOf, type ResourceRef, resourceKey } from '#contracts';
import { intentFor } from '../decide/intents.js';
import type { Pass } from '../decide/pass.js';
import type { Build } from '../state/state.js';
import type { ExaminedTemplate } from '../templates/examine.js';
import type { Sizing } from '../versions/replicas.js';
import { type Progress, wantCopy } from './apply.js';
import { type ConfiguredTarget, type DesiredCopy, desiredCopy, desiredService } from './desired.js';
import { familyOf, scalesToZero } from './family.js';
import { type LiveCopy, ownedCopies } from './owned.js';
import { place } from './place.js';
import { fateOf, forgetMissing, wantRemoval } from './removal.js';

/** Where one copy stands, for its template's status. */
export interface CopyReport extends Progress {
  resource: ResourceRef;
  buildID: string;
  template: string | null;
  templateUid?: string;
  /** Of what should be applied. Absent for a copy that is only kept or is being removed. */
  digest?: string;
  leaving?: boolean;
}

export interface CopyPlan {
  reports: CopyReport[];
  live: LiveCopy[];
  autoscalerOf(buildID: string): Sizing['autoscaler'];
  /** Every ConfigMap that this recipe's pods reference is as it should be. */
  hasConfig(buildID: string, recipe: Recipe): boolean;
}

export interface CopyInput {
  templates: readonly ExaminedTemplate[];
  /** Recipes that builds are about to get, whose ConfigMaps must be there first. */
  recipeOf?: (buildID: string) => Recipe | undefined;
  configuredTarget?: ConfiguredTarget;
  /** The worker's `spec.service`; `undefined` when the spec cannot be read. */
  service?: JsonObject | null;
}

/** Until its Deployment has changed, a build's pods still reference what the recipe before named. */
function withPlanned(build: Build, planned: Recipe | undefined): Build {
  if (!planned || planned === build.recipe) return build;
  const configs = [...new Set([...planned.configs, ...(build.recipe?.configs ?? [])])];
  return { ...build, recipe: { ...planned, configs } };
}

/** Its sunset may be among the events that were lost. */
function mayHaveEnded(pass: Pass, { buildID, stale }: Build): boolean {
  return stale && buildID !== pass.state.target && !pass.deployment(buildID);
}

/** Wants the writes that make the live copies equal to the placements. */
export function tendCopies(pass: Pass, input: CopyInput): CopyPlan {
  const { templates, configuredTarget, service } = input;
  const { worker } = pass.seen;
  const live = ownedCopies(pass);
  const builds = pass.state.builds.map((build) => withPlanned(build, input.recipeOf?.(build.buildID)));
  const placements = place({ ...pass.state, builds });

  const desired = builds.flatMap((build): DesiredCopy[] => {
    const { recipe } = build;
    if (!worker || !recipe || mayHaveEnded(pass, build)) return [];
    const placed = placements
      .filter(({ buildID, verdict }) => buildID === build.buildID && verdict === 'apply')
      .map((placement) =>
        desiredCopy(pass, placement, build, recipe, { worker, templates, live, configuredTarget }),
      );
    return [...placed, service && desiredService(pass, build, recipe, worker, service)].flatMap(
      (copy) => copy ?? [],
    );
  });
  const desiredKeys = new Set(desired.map(({ key }) => key));
  const wanted = live.filter(({ key }) => desiredKeys.has(key));
  const leaving = live.filter(({ key }) => !desiredKeys.has(key));

  const kept = leaving.map((copy): CopyReport => {
    const fate = fateOf(pass, copy, { placements, keepServices: service !== null });
    if (fate.remove !== undefined) wantRemoval(pass, copy, fate.remove);
    const { buildID, template, owner, object } = copy;
    const standing =
      fate.remove === undefined
        ? { applied: true, waitingFor: fate.waitingFor }
        : { applied: false, leaving: true };
    return { resource: refOf(object), buildID, template, templateUid: owner?.metadata.uid, ...standing };
  });
  const placed = desired.map((copy): CopyReport => {
    const { resource, buildID, template, templateUid, manifest } = copy;
    return {
      resource,
      buildID,
      template,
      templateUid,
      digest: pass.digest(manifest),
      ...wantCopy(pass, copy, leaving, wanted),
    };
  });
  forgetMissing(pass, new Set([...desiredKeys, ...live.map(({ key }) => key)]));

  // An old build's content is not what a refused edit of its template is about.
  const isUsable = ({ applied, buildID, resource }: CopyReport): boolean =>
    applied ||
    (buildID !== pass.state.target &&
      Boolean(intentFor(pass, resource)?.failure) &&
      wanted.some(({ key }) => key === resourceKey(resource)));

  return {
    reports: [...placed, ...kept],
    live,
    autoscalerOf(buildID) {
      const objects = [...desired.map((copy) => ({ ...copy, object: copy.manifest })), ...leaving];
      const autoscalers = objects.filter(
        (copy) => copy.buildID === buildID && familyOf(copy.object) === 'autoscaler',
      );
      if (autoscalers.length === 0) return 'none';
      return autoscalers.every(({ object }) => scalesToZero(object)) ? 'scales-to-zero' : 'keeps-pods';
    },
    hasConfig: (buildID, { configs }) =>
      configs.every((name) =>
        placed.some((copy) => copy.buildID === buildID && copy.template === name && isUsable(copy)),
      ),
  };
}
