import { type DeploymentDescription, millisOf, type VersionSummary } from '#contracts';
import { SECOND } from '../../data/time.js';
import { brakeOf, isStopped } from '../../model/brake.js';
import { findBuild, type WorkerState } from '../../model/state.js';
import type { Rolling } from './routing.js';

// Which build followed which. Temporal's own times tell, so this holds after a takeover and without the database.

const SAME_MOMENT = 5 * SECOND;

/** Those that have been Current, the latest first. */
function formerlyCurrent({ routing, versions }: DeploymentDescription): VersionSummary[] {
  return versions
    .filter(({ buildID, lastCurrentAt }) => lastCurrentAt !== undefined && buildID !== routing.current)
    .toSorted((a, b) => (b.lastCurrentAt ?? 0) - (a.lastCurrentAt ?? 0));
}

function isOlder(a: VersionSummary | undefined, b: VersionSummary | undefined): boolean {
  return (a?.firstActivatedAt ?? a?.createdAt ?? Infinity) < (b?.firstActivatedAt ?? b?.createdAt ?? 0);
}

/** The Current build got there by a rollback from a newer one, and not by a Retry. */
function hasReturned(state: WorkerState, described: DeploymentDescription): boolean {
  const current = described.versions.find(({ buildID }) => buildID === described.routing.current);
  const [before] = formerlyCurrent(described);
  const isRetried = (brakeOf(state, current?.buildID)?.retriedAfter ?? 0) >= (before?.lastCurrentAt ?? 0);
  return isOlder(current, before) && !isRetried;
}

/**
 * The way back: the build that was Current before, passing over stopped ones. There is none if that was rolled back from,
 * or is gone, since an older one is no substitute.
 */
export function predecessorOf(state: WorkerState, described: DeploymentDescription): string | undefined {
  if (hasReturned(state, described)) return undefined;
  let replacedAt = described.routing.currentChangedAt ?? 0;
  for (const { buildID, status, lastCurrentAt = 0, lastDeactivatedAt = Infinity } of formerlyCurrent(
    described,
  )) {
    if (status !== 'Current' && lastDeactivatedAt < replacedAt - SAME_MOMENT) return undefined;
    const build = findBuild(state, buildID);
    if (!isStopped(state, buildID)) return build?.spec && !build.abandoned ? buildID : undefined;
    replacedAt = lastCurrentAt;
  }
  return undefined;
}

/** The build stopped being Current within the window, and was neither rolled back from nor retried since. */
export function isRollback(
  state: WorkerState,
  { rollout, described }: Rolling,
  buildID: string,
  now: number,
): boolean {
  const { routing, versions } = described;
  const version = versions.find((other) => other.buildID === buildID);
  const promotedAt = version?.lastCurrentAt;
  if (promotedAt === undefined || routing.current === buildID) return false;
  if ((brakeOf(state, buildID)?.retriedAfter ?? 0) >= promotedAt) return false;
  const successors = versions.filter(({ lastCurrentAt = 0 }) => lastCurrentAt > promotedAt);
  if (successors.some((successor) => isOlder(successor, version))) return false;
  // Temporal does not keep that moment. Each of these came at it or after it, so the earliest is closest.
  const later = [
    version?.lastDeactivatedAt,
    routing.currentChangedAt,
    ...successors.map((s) => s.lastCurrentAt),
  ];
  const demotedAt = Math.min(...later.flatMap((at) => (at !== undefined && at > promotedAt ? [at] : [])));
  return Number.isFinite(demotedAt) && now - demotedAt < millisOf(rollout.rollbackWindow ?? '1h');
}
