import { isTerminating, kindKey, refOf, resourceKey } from '#contracts';
import { type Cause, latestCause } from '../../model/cause.js';
import { buildIdOfObject, hasOldPods } from '../../model/deployment.js';
import { familyOf } from '../../model/family.js';
import { deploymentsOf, record, type Stage, type View } from '../../model/stage.js';
import { findBuild, intentFor, isAbout, type WorkerState } from '../../model/state.js';
import { isConfigMap } from '../../model/template.js';
import { isDoubted, type Verdicts } from '../../observe/idle.js';
import { deleting } from '../intents/writes.js';
import type { LiveCopy } from './owned.js';
import { type Placement, unreadySuccessor } from './place.js';

/** Remove a copy for this reason, or keep it, perhaps while waiting for something. */
export interface Fate {
  remove?: string;
  waitingFor?: string;
}

export interface Removing {
  placements: readonly Placement[];
  verdicts: Verdicts;
  /** Builds may keep their Service: the worker asks for one, or cannot be read. */
  keepServices: boolean;
}

function fateWithoutBuild(view: View, copy: LiveCopy): Fate {
  if (view.deployments.some((deployment) => buildIdOfObject(deployment) === copy.buildID)) return {};
  // Config that the log has never seen cannot be made again, and an empty database never means "delete".
  const unknown = !view.state.copies.some(({ resource }) => resourceKey(resource) === copy.key);
  if (unknown && !copy.owner && isConfigMap(copy.object) && !view.state.worker?.deletion) return {};
  return { remove: `Build ${copy.buildID} is gone.` };
}

/** What becomes of a copy that no placement asks for. */
export function fateOf(view: View, copy: LiveCopy, { placements, verdicts, keepServices }: Removing): Fate {
  if (copy.owner && isTerminating(copy.owner)) {
    const orphaning = copy.owner.metadata.finalizers?.includes('orphan');
    return orphaning ? {} : { remove: `Template ${copy.template} is being deleted.` };
  }
  const build = findBuild(view.state, copy.buildID);
  if (!build) return fateWithoutBuild(view, copy);
  if (copy.template === null && copy.object.metadata.name !== build.spec?.deployments[0].name)
    return { remove: `Build ${build.buildID} has taken another name.` };
  if (copy.template === null)
    return keepServices ? {} : { remove: 'The worker no longer asks for a Service.' };
  if (isConfigMap(copy.object) && build.spec?.configs.includes(copy.template)) return {};
  if (isConfigMap(copy.object) && !copy.owner && deploymentsOf(view, build.buildID).some(hasOldPods))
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
  if (isDoubted(verdicts, build))
    return { waitingFor: `Temporal to confirm the status of build ${build.buildID}` };
  const successor = unreadySuccessor(view.state.templates, familyOf(copy.object), build);
  if (successor)
    return {
      waitingFor: `template ${successor.name}, which takes over and shows ${successor.problem?.reason}`,
    };
  const otherKind = `Template ${copy.template} now renders a ${placement.renders.kind}.`;
  return { remove: placement.verdict === 'remove' ? placement.reason : otherKind };
}

/** The last change to anything that has a say in where this copy belongs. */
function causeOfRemoval(state: WorkerState, { object, buildID, template }: LiveCopy): Cause | undefined {
  if (state.worker?.deletion) return state.worker.cause;
  const family = familyOf(object);
  const rivals = state.templates.filter(
    (t) => t.name === template || (family !== null && t.family === family),
  );
  const outlived = state.copies.find(isAbout(refOf(object)))?.outlived;
  const asker = template === null ? state.worker?.cause : undefined;
  return latestCause(findBuild(state, buildID)?.cause, outlived, asker, ...rivals.map(({ cause }) => cause));
}

export function* removeCopy({ state }: View, copy: LiveCopy, reason: string): Stage {
  const { object, buildID, template } = copy;
  if (!isTerminating(object))
    yield { want: { ...deleting(object), buildID, template, reason, cause: causeOfRemoval(state, copy) } };
}

/** Strikes from the record what is neither there nor wanted. What cannot be watched may still be there. */
export function* forgetMissing({ state, unwatchedKinds }: View, present: ReadonlySet<string>): Stage {
  for (const { resource, buildID } of state.copies) {
    const mayExist = present.has(resourceKey(resource)) || unwatchedKinds.includes(kindKey(resource));
    if (!mayExist && !intentFor(state, resource)) yield record('CopyGone', { resource }, { buildID });
  }
}
