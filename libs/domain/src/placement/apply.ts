import { controllerOf, isTerminating, type KubeObject, refOf, resourceKey } from '#contracts';
import { differences } from '../data/diff.js';
import { fieldsDigest, lastWriter } from '../data/managed-fields.js';
import { UNKNOWN_WRITER } from '../decide/facts.js';
import type { Pass, Want } from '../decide/pass.js';
import { applying } from '../decide/writes.js';
import type { Copy } from '../state/state.js';
import { isOrphan } from '../versions/live.js';
import { calmAt, repairDelay } from './contention.js';
import type { DesiredCopy } from './desired.js';
import { familyOf } from './family.js';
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
  pass: Pass,
  copy: DesiredCopy,
  leaving: readonly LiveCopy[],
  wanted: readonly LiveCopy[],
): KubeObject | undefined {
  if (copy.family === null) return undefined;
  const old = leaving.find(
    ({ buildID, object }) => buildID === copy.buildID && familyOf(object) === copy.family,
  );
  if (old || copy.family !== 'autoscaler') return old?.object;
  return pass.seen
    .kedaAutoscalers(pass.build(copy.buildID)?.recipe?.deploymentName ?? '')
    .find((hpa) => !wanted.some(({ object }) => object.metadata.uid === controllerOf(hpa)?.uid));
}

function driftOf(copy: DesiredCopy, live: KubeObject | undefined, record: Copy): Want['drift'] {
  if (live?.metadata.uid !== record.written.uid) return { change: 'deleted', actor: UNKNOWN_WRITER };
  const changed = differences(live, copy.manifest).map(({ path }) => path);
  return { change: 'edited', actor: lastWriter(live, ...changed) };
}

/** `leaving` are the live copies that no placement asks for, and `wanted` the others. */
export function wantCopy(
  pass: Pass,
  copy: DesiredCopy,
  leaving: readonly LiveCopy[],
  wanted: readonly LiveCopy[],
): Progress {
  const { manifest, key, buildID, template } = copy;
  const live =
    wanted.find((other) => other.key === key)?.object ??
    pass.seen.copies.find((object) => isOrphan(object) && resourceKey(refOf(object)) === key);
  if (live && isTerminating(live)) return { applied: false, waitingFor: `the old ${describe(live)} to go` };

  const record = pass.state.copies.find(
    ({ resource }) => resource.name === copy.resource.name && resourceKey(resource) === key,
  );
  const unchanged = record && !record.deleting && record.body === pass.digest(manifest) ? record : undefined;
  const contention = unchanged?.contention ?? null;
  const fought = contention !== null && repairDelay(contention) > 0 && !pass.reached(calmAt(contention));
  if (
    live &&
    unchanged?.written.uid === live.metadata.uid &&
    unchanged.written.fields === fieldsDigest(live)
  ) {
    return { applied: true, fought };
  }

  const deployment = pass.deployment(buildID);
  if (!copy.referenced && (!deployment || isTerminating(deployment)))
    return { applied: false, waitingFor: "the build's Deployment" };
  const old = live ? undefined : predecessor(pass, copy, leaving, wanted);
  if (old) return { applied: false, waitingFor: `${describe(old)} to go` };

  const drift = unchanged && driftOf(copy, live, unchanged);
  const reason = drift
    ? `The copy was ${drift.change} by ${drift.actor.name ?? 'someone else'}, and is restored.`
    : copy.reason;
  const confirm = (): boolean => !contention || pass.reached(contention.at + repairDelay(contention));
  pass.want({
    ...applying(pass, manifest, live),
    buildID,
    template,
    reason,
    cause: copy.cause,
    drift,
    confirm,
  });
  return { applied: false, fought };
}
