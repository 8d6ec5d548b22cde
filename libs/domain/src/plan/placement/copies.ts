import { refOf, resourceKey, type ResourceRef } from '#contracts';
import { bodyDigest } from '../../data/digest.js';
import type { BuildSpec } from '../../model/build-spec.js';
import { familyOf, scalesToZero } from '../../model/family.js';
import type { Stage, View } from '../../model/stage.js';
import { type Build, intentFor } from '../../model/state.js';
import { readWorker } from '../../model/worker.js';
import { mayHaveEnded } from '../../observe/builds.js';
import type { Verdicts } from '../../observe/idle.js';
import { configReferences } from '../../render/config-references.js';
import type { Revisions } from '../build/revisions.js';
import type { Target } from '../build/target.js';
import type { Surroundings } from '../scale/deployments.js';
import { applyCopy, type Progress } from './apply.js';
import { desiredCopy, type DesiredCopy, desiredService } from './desired.js';
import { ownedCopies } from './owned.js';
import { place } from './place.js';
import { fateOf, forgetMissing, removeCopy } from './removal.js';

/** Where one copy stands, for its template's status. */
export interface CopyReport extends Progress {
  resource: ResourceRef;
  buildID: string;
  template: string | null;
  templateUid?: string;
  /** Of what should be applied. Absent for a copy that is only kept or is being removed. */
  digest?: string;
}

export interface CopyPlan extends Surroundings {
  reports: CopyReport[];
}

export interface CopyInput {
  verdicts: Verdicts;
  /** Specs that builds are about to get, whose ConfigMaps must be there first. */
  revisions?: Revisions;
  target?: Target;
}

/** Until its Deployments have changed, a build's pods still reference what the spec before named. */
function withPlanned(build: Build, planned: BuildSpec | undefined): Build {
  if (!planned || planned === build.spec) return build;
  const configs = [...new Set([...planned.configs, ...(build.spec?.configs ?? [])])];
  return { ...build, spec: { ...planned, configs } };
}

/** Wants the writes that make the live copies equal to the placements. */
export function* planCopies(view: View, { verdicts, revisions, target }: CopyInput): Stage<CopyPlan> {
  const { state, worker: owner, settings } = view;
  const worker = owner && settings.mode === 'standalone' ? readWorker(owner).value : undefined;
  const live = ownedCopies(view);
  const builds = state.builds.map((build) => withPlanned(build, revisions?.get(build.buildID)?.spec));
  const placements = place({ ...state, builds });

  const desired: DesiredCopy[] = [];
  for (const build of builds) {
    const { buildID, spec } = build;
    if (!owner || !spec || mayHaveEnded(view, build)) continue;
    const isComputed = worker && target?.spec && target.buildID === buildID;
    const placing = {
      build,
      spec,
      owner,
      live,
      versioned: isComputed && configReferences(worker.podTemplate),
    };
    for (const placement of placements.filter((p) => p.buildID === buildID && p.verdict === 'apply'))
      desired.push(...(yield* desiredCopy(view, placement, placing)));
    if (worker?.service) desired.push(...(yield* desiredService(view, placing, worker.service)));
  }
  const desiredKeys = new Set(desired.map(({ key }) => key));
  const wanted = live.filter(({ key }) => desiredKeys.has(key));
  const leaving = live.filter(({ key }) => !desiredKeys.has(key));

  const kept: CopyReport[] = [];
  for (const copy of leaving) {
    const { buildID, template, object } = copy;
    const { remove, waitingFor } = fateOf(view, copy, {
      placements,
      verdicts,
      keepServices: worker?.service !== null,
    });
    if (remove) yield* removeCopy(view, copy, remove);
    const templateUid = copy.owner?.metadata.uid;
    kept.push({ resource: refOf(object), buildID, template, templateUid, applied: !remove, waitingFor });
  }
  const placed: CopyReport[] = [];
  for (const copy of desired) {
    const { resource, buildID, template, templateUid, manifest } = copy;
    const isHeld = verdicts.get(buildID) === 'awaited' && !wanted.some(({ key }) => key === copy.key);
    const progress = isHeld ? { applied: false } : yield* applyCopy(view, copy, leaving, wanted);
    placed.push({ resource, buildID, template, templateUid, digest: bodyDigest(manifest), ...progress });
  }
  yield* forgetMissing(view, new Set([...desiredKeys, ...live.map(({ key }) => key)]));

  // An old build's content is not what a refused edit of its template is about.
  const isUsable = ({ applied, buildID, resource }: CopyReport): boolean =>
    applied ||
    (buildID !== state.target &&
      Boolean(intentFor(state, resource)?.failure) &&
      wanted.some(({ key }) => key === resourceKey(resource)));
  const autoscalers = [
    ...desired.map(({ buildID, manifest }) => ({ buildID, object: manifest })),
    ...leaving,
  ].filter(({ object }) => familyOf(object) === 'autoscaler');
  return {
    reports: [...placed, ...kept],
    autoscalerOf(buildID) {
      const own = autoscalers.filter((copy) => copy.buildID === buildID);
      if (own.length === 0) return 'none';
      return own.every(({ object }) => scalesToZero(object)) ? 'scales-to-zero' : 'keeps-pods';
    },
    hasConfig: (buildID, { configs }) =>
      configs.every((name) =>
        placed.some((copy) => copy.buildID === buildID && copy.template === name && isUsable(copy)),
      ),
  };
}
