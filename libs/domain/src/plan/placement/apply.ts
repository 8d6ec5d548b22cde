import { controllerOf, isTerminating, type KubeObject, refOf, resourceKey, stringAt } from '#contracts';
import { differences } from '../../data/diff.js';
import { bodyDigest } from '../../data/digest.js';
import { UNKNOWN_WRITER } from '../../model/cause.js';
import { calmAt, repairDelay } from '../../model/contention.js';
import { isOrphan } from '../../model/deployment.js';
import { familyOf } from '../../model/family.js';
import { appliedFields, fieldsDigest, lastWriter } from '../../model/managed-fields.js';
import { deploymentOf, reached, type Stage, type View, type Want } from '../../model/stage.js';
import { type Copy, isAbout } from '../../model/state.js';
import { applying } from '../intents/writes.js';
import type { DesiredCopy } from './desired.js';
import type { LiveCopy } from './owned.js';

export interface Progress {
  applied: boolean;
  waitingFor?: string;
  /** Another party keeps undoing the copy. */
  fought?: boolean;
}

function describe({ kind, metadata }: KubeObject): string {
  return `${kind} ${metadata.name}`;
}

/** Two of a family on one build break both, so the old one must be gone, with all that it made, first. */
function predecessor(
  view: View,
  copy: DesiredCopy,
  leaving: readonly LiveCopy[],
  wanted: readonly LiveCopy[],
): KubeObject | undefined {
  if (copy.family === null) return undefined;
  const old = leaving.find(
    ({ buildID, object }) => buildID === copy.buildID && familyOf(object) === copy.family,
  );
  if (old || copy.family !== 'autoscaler') return old?.object;
  const scaled = deploymentOf(view, copy.buildID)?.metadata.name;
  return view.kedaAutoscalers
    .filter((hpa) => stringAt(hpa, 'spec', 'scaleTargetRef', 'name') === scaled)
    .find((hpa) => !wanted.some(({ object }) => object.metadata.uid === controllerOf(hpa)?.uid));
}

function driftOf(copy: DesiredCopy, live: KubeObject | undefined, applied: Copy): NonNullable<Want['cause']> {
  if (live?.metadata.uid !== applied.written.uid) return { drift: 'deleted', actor: UNKNOWN_WRITER };
  const changed = differences(live, copy.manifest, appliedFields(live)).map(({ path }) => path);
  return { drift: 'edited', actor: lastWriter(live, ...changed) };
}

/** `leaving` are the live copies that no placement asks for, and `wanted` the others. */
export function* applyCopy(
  view: View,
  copy: DesiredCopy,
  leaving: readonly LiveCopy[],
  wanted: readonly LiveCopy[],
): Stage<Progress> {
  const { manifest, key, buildID, template } = copy;
  const live =
    wanted.find((other) => other.key === key)?.object ??
    view.copies.find((object) => isOrphan(object) && resourceKey(refOf(object)) === key);
  if (live && isTerminating(live)) return { applied: false, waitingFor: `the old ${describe(live)} to go` };

  const last = view.state.copies.find(isAbout(copy.resource));
  const unchanged = last && !last.deleting && last.body === bodyDigest(manifest) ? last : undefined;
  const contention = unchanged?.contention;
  const fought =
    contention && repairDelay(contention) > 0 ? !(yield* reached(calmAt(contention), view.now)) : false;
  if (live && unchanged?.written.uid === live.metadata.uid && unchanged.written.fields === fieldsDigest(live))
    return { applied: true, fought };

  const deployment = deploymentOf(view, buildID);
  if (!copy.referenced && (!deployment || isTerminating(deployment)))
    return { applied: false, waitingFor: "the build's Deployment" };
  const old = live ? undefined : predecessor(view, copy, leaving, wanted);
  if (old) return { applied: false, waitingFor: `${describe(old)} to go` };

  const change = unchanged && driftOf(copy, live, unchanged);
  const reason = change
    ? `The copy was ${change.drift} by ${change.actor.name ?? 'someone else'}, and is restored.`
    : copy.reason;
  const requires = contention
    ? ({ type: 'after', time: contention.at + repairDelay(contention) } as const)
    : undefined;
  yield {
    want: { ...applying(manifest, live), buildID, template, reason, cause: change ?? copy.cause, requires },
  };
  return { applied: false, fought };
}
