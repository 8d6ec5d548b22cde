import { isTerminating, resourceKey } from '#contracts';
import type { Pass } from '../decide/pass.js';
import { deleting } from '../decide/writes.js';
import { latestCause } from '../state/state.js';
import { isConfigMap } from '../templates/validate.js';
import { buildIdOfObject, hasOldPods } from '../versions/live.js';
import { familyOf } from './family.js';
import type { LiveCopy } from './owned.js';
import { type Placement, unreadySuccessor } from './place.js';

/** Remove a copy for this reason, or keep it, perhaps while waiting for something. */
export type Fate = { remove: string } | { remove?: undefined; waitingFor?: string };

export interface Removing {
  placements: readonly Placement[];
  /** Builds may keep their Service: the worker asks for one, or cannot be read. */
  keepServices: boolean;
}

function fateWithoutBuild(pass: Pass, copy: LiveCopy): Fate {
  if (pass.seen.deployments.some((deployment) => buildIdOfObject(deployment) === copy.buildID)) return {};
  // Config that the log has never seen cannot be made again, and an empty database never means "delete".
  const unknown = !pass.state.copies.some(({ resource }) => resourceKey(resource) === copy.key);
  if (unknown && !copy.owner && isConfigMap(copy.object) && !pass.state.worker?.deletion) return {};
  return { remove: `Build ${copy.buildID} is gone.` };
}

/** What becomes of a copy that no placement asks for. */
export function fateOf(pass: Pass, copy: LiveCopy, { placements, keepServices }: Removing): Fate {
  if (copy.owner && isTerminating(copy.owner)) {
    const orphaning = copy.owner.metadata.finalizers?.includes('orphan');
    return orphaning ? {} : { remove: `Template ${copy.template} is being deleted.` };
  }
  const build = pass.build(copy.buildID);
  if (!build) return fateWithoutBuild(pass, copy);
  if (copy.template === null)
    return keepServices ? {} : { remove: 'The worker no longer asks for a Service.' };
  if (isConfigMap(copy.object) && build.recipe?.configs.includes(copy.template)) return {};
  if (isConfigMap(copy.object) && !copy.owner && hasOldPods(pass.deployment(build.buildID)))
    return { waitingFor: 'the pods that reference it to be replaced' };

  const placement = placements.find(
    ({ template, templateKind, buildID }) =>
      template === copy.template &&
      buildID === copy.buildID &&
      templateKind === (copy.owner?.kind ?? templateKind),
  );
  if (!placement)
    return { remove: `Template ${copy.template} is gone, and no pod references its ConfigMap.` };
  if (placement.verdict === 'hold') return {};
  if (pass.doubted.has(build.buildID))
    return { waitingFor: `Temporal to confirm the status of build ${build.buildID}` };
  const successor = unreadySuccessor(pass.state.templates, familyOf(copy.object), build);
  if (successor)
    return {
      waitingFor: `template ${successor.name}, which takes over and shows ${successor.problem?.reason}`,
    };
  const otherKind = `Template ${copy.template} now renders a ${placement.renders.kind}.`;
  return { remove: placement.verdict === 'remove' ? placement.reason : otherKind };
}

export function wantRemoval(pass: Pass, copy: LiveCopy, reason: string): void {
  if (isTerminating(copy.object)) return;
  const { buildID, template } = copy;
  const { templates, worker } = pass.state;
  const source = templates.find(({ name }) => name === template)?.cause ?? worker?.cause;
  const cause = latestCause(source, pass.build(buildID)?.cause ?? worker?.cause);
  pass.want({ ...deleting(copy.object), buildID, template, reason, cause });
}

/** Strikes from the record what is neither there nor wanted. What cannot be watched may still be there. */
export function forgetMissing(pass: Pass, present: ReadonlySet<string>): void {
  for (const { resource, buildID } of pass.state.copies) {
    const key = resourceKey(resource);
    if (present.has(key) || pass.state.intents.some((intent) => resourceKey(intent.resource) === key))
      continue;
    if (pass.seen.support(resource).state !== 'unreadable') pass.emit('CopyGone', { resource }, { buildID });
  }
}
