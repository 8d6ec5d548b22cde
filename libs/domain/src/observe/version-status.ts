import type { DeploymentDescription, Routing, VersionStatus, VersionSummary } from '#contracts';
import { type Build, hasWork, isRouted } from '../model/state.js';

type Known = Pick<Build, 'buildID' | 'status' | 'since'>;

export function routedStatus(routing: Routing, buildID: string): VersionStatus | undefined {
  if (routing.current === buildID) return 'Current';
  return routing.ramping === buildID ? 'Ramping' : undefined;
}

/** Routing and the version summaries are updated apart, and for a moment can tell two stories. */
export function isConsistent({ routing, versions }: DeploymentDescription): boolean {
  const listed = (buildID: string | null): boolean => !buildID || versions.some((v) => v.buildID === buildID);
  const agrees = ({ buildID, status }: VersionSummary): boolean => {
    const routed = routedStatus(routing, buildID);
    return status === undefined || (routed ? status === routed : !isRouted(status));
  };
  return listed(routing.current) && listed(routing.ramping) && versions.every(agrees);
}

/** A routing write tells the version first and is not undone if it then fails. Only making it again puts that right. */
export function isHalfRouted({ routing, versions }: DeploymentDescription, buildID: string): boolean {
  const status = versions.find((version) => version.buildID === buildID)?.status ?? null;
  return isRouted(status) && status !== routedStatus(routing, buildID);
}

/** The status of a version that Temporal has, and that routing does not name. */
export function unroutedStatus(version: VersionSummary, known: Known): VersionStatus {
  const { status, drainage, drainageChangedAt = Infinity, lastDeactivatedAt = 0 } = version;
  if (status === 'Draining' || drainage === 'Draining' || isRouted(status ?? null)) return 'Draining';
  // A verdict from before the version last took work says nothing of that work.
  if (status === 'Drained' || drainage === 'Drained')
    return drainageChangedAt < lastDeactivatedAt ? 'Draining' : 'Drained';
  // Drainage is reported some time after routing has moved on. Until then, having taken work means having some.
  const seenWorking = hasWork(known.status) && (version.createdAt ?? 0) <= known.since;
  if (seenWorking || (version.firstActivatedAt ?? version.lastCurrentAt) !== undefined) return 'Draining';
  return status === 'Created' ? 'Created' : 'Inactive';
}

export interface Transition {
  to: VersionStatus;
  /** By Temporal's clock, where it keeps one. */
  at?: number;
}

/** The way from the last known status to this one, with the steps that Temporal's times show to have been missed. */
export function transitionsTo(
  status: VersionStatus,
  known: Known,
  routing: Routing,
  version: VersionSummary | undefined,
): Transition[] {
  const times: Record<VersionStatus, number | undefined> = {
    NotRegistered: undefined,
    Created: version?.createdAt,
    Inactive: version?.createdAt,
    Ramping: routing.rampingChangedAt,
    Current: status === 'Current' ? routing.currentChangedAt : version?.lastCurrentAt,
    Draining: version?.lastDeactivatedAt,
    Drained: version?.drainageChangedAt,
  };
  const between: VersionStatus[] =
    hasWork(status) || status === 'Drained' ? ['Inactive', 'Current', 'Draining'] : [];
  const missed = between
    .filter(
      (step) =>
        known.status !== null &&
        (times[step] ?? 0) > known.since &&
        (step !== 'Inactive' || known.status === 'NotRegistered'),
    )
    .filter((step) => (times[step] ?? 0) <= (times[status] ?? Infinity))
    .toSorted((a, b) => (times[a] ?? 0) - (times[b] ?? 0));
  return [...missed, status]
    .filter((step, index, steps) => step !== (steps[index - 1] ?? known.status))
    .map((to) => ({ to, at: times[to] }));
}
