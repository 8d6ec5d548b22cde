import {
  type Actor,
  type DeploymentDescription,
  type Link,
  type VersionStatus,
  type VersionSummary,
} from '#contracts';
import { canonicalJson, same } from '../data/digest.js';
import { MINUTE } from '../data/time.js';
import { forgetBuild } from '../decide/facts.js';
import type { Answer, Freshness } from '../decide/observation.js';
import { type Pass, TEMPORAL } from '../decide/pass.js';
import { type Build, effectiveStatus, hasWork } from '../state/state.js';
import { confirmIdle } from '../sunset/idle.js';
import { availableSince } from './live.js';
import { countPinned, recordPinned } from './pinned.js';
import { isConsistent, routedStatus, transitionsTo, unroutedStatus } from './status.js';
import { withOwnRouting, withOwnVerdict } from './summaries.js';

export type Described = Answer<DeploymentDescription | null>;

/** A pod that has not polled this long after it became ready is unlikely to do so in the next second. */
const BRISK_FOR = 2 * MINUTE;

export function temporalActor(described: DeploymentDescription): Actor {
  return { source: 'temporal', name: described.lastModifier || null };
}

function cadence(pass: Pass, builds: readonly Build[]): Freshness {
  const registering = builds.find(
    ({ buildID, status }) => buildID === pass.state.target && status === 'NotRegistered',
  );
  const ready = registering && availableSince(pass.deployment(registering.buildID));
  if (ready !== undefined && pass.now < ready + BRISK_FOR) return 'brisk';
  return registering || builds.some(({ status }) => status === 'Draining') ? 'resync' : 'idle';
}

interface Sighting {
  build: Build;
  status: VersionStatus;
  version?: VersionSummary;
}

/** What Temporal says of a build, or nothing when it leaves that open. */
function sight(pass: Pass, link: Link, described: DeploymentDescription, build: Build): Sighting | undefined {
  const { buildID } = build;
  const routed = routedStatus(described.routing, buildID);
  const listed = described.versions.find((version) => version.buildID === buildID);
  if (routed) return { build, status: routed, version: listed };
  if (listed) {
    const version = withOwnVerdict(pass, link, build, listed);
    return { build, status: unroutedStatus(version, build), version };
  }
  if (build.status === 'NotRegistered') return { build, status: build.status };

  // The summaries can leave out a version that exists.
  const { value: version, problem } = pass.seen.ask({ about: 'version', link, buildID }, 'resync');
  if (problem) return undefined;
  if (version) {
    pass.doubted.add(buildID);
    return { build, status: unroutedStatus(version, build), version };
  }
  // Deleting the version is one step of a sunset, and no new status.
  return { build, status: build.sunsetSince === null ? 'NotRegistered' : (build.status ?? 'NotRegistered') };
}

function recordStatus(
  pass: Pass,
  described: DeploymentDescription,
  { build, status, version }: Sighting,
): void {
  const { buildID } = build;
  for (const { to, at = pass.now } of transitionsTo(status, build, described.routing, version)) {
    const { status: from, since } = pass.build(buildID) ?? build;
    const occurredAt = Math.min(from === null ? at : Math.max(at, since), pass.now);
    // Someone moves the routing; registering and draining just happen.
    const actor = hasWork(to) ? temporalActor(described) : TEMPORAL;
    pass.emit('VersionStatusChanged', { from, to }, { buildID, occurredAt, actor });
  }
}

function recordConfirmed(pass: Pass, buildID: string): void {
  if (pass.build(buildID)?.stale) pass.emit('BuildConfirmed', {}, { buildID, actor: TEMPORAL });
}

function recordSightings(
  pass: Pass,
  link: Link,
  described: DeploymentDescription,
  sightings: Sighting[],
): void {
  const idle = sightings
    .filter(({ build, status }) => !hasWork(status) && build.buildID !== pass.state.target)
    .map(({ build }) => build);
  const counts = countPinned(pass, link, idle);
  for (const sighting of sightings) {
    const { build } = sighting;
    const { buildID } = build;
    // A build whose past is not known may have been kept for pinned workflows all along.
    if (effectiveStatus(build) === null && !counts && idle.includes(build)) continue;
    const endedInGap = build.stale && !pass.deployment(buildID) && counts?.get(buildID) === 0;
    if (endedInGap && !confirmIdle(pass, buildID)) continue;
    recordStatus(pass, described, sighting);
    recordPinned(pass, buildID, counts?.get(buildID));
    if (endedInGap) forgetBuild(pass, buildID);
    else recordConfirmed(pass, buildID);
  }
}

function isReportedUnregistered(pass: Pass, buildID: string): boolean {
  return pass
    .reportedVersions()
    .some((version) => version.buildID === buildID && version.status === 'NotRegistered');
}

/** Without a deployment in Temporal, statuses stay as last known. Only a build that never polled is as expected. */
function observeAbsence(pass: Pass, link: Link, builds: Build[]): void {
  for (const { buildID, status } of builds) {
    const neverPolled = isReportedUnregistered(pass, buildID);
    if (status === null && neverPolled) {
      pass.emit('VersionStatusChanged', { from: null, to: 'NotRegistered' }, { buildID });
    } else if (status === 'NotRegistered' && (neverPolled || !pass.deployment(buildID))) {
      recordConfirmed(pass, buildID);
    }
    if (pass.build(buildID)?.status !== 'NotRegistered') pass.doubted.add(buildID);
    else if (buildID !== pass.state.target)
      pass.idleBuilds.set(buildID, { about: 'pinned', link, buildIDs: [buildID] });
  }
}

function observeLink(pass: Pass, link: Link, builds: Build[]): void {
  const { value: answer } = pass.seen.ask({ about: 'deployment', link }, 'idle');
  const described = answer && withOwnRouting(pass, link, answer);
  const consistent = described !== undefined && (described === null || isConsistent(described));
  if (!consistent) for (const { buildID } of builds) pass.doubted.add(buildID);
  if (described === null) observeAbsence(pass, link, builds);
  if (described) {
    const sightings = builds.flatMap((build) => {
      const sighting = sight(pass, link, described, build);
      if (!sighting) pass.doubted.add(build.buildID);
      // While the two disagree, only what makes a build more needed is believed.
      return sighting && (consistent || hasWork(sighting.status)) ? [sighting] : [];
    });
    recordSightings(pass, link, described, sightings);
  }
  const after = builds.flatMap(({ buildID }) => pass.build(buildID) ?? []);
  pass.seen.ask({ about: 'deployment', link }, described && !consistent ? 'brisk' : cadence(pass, after));
}

/** Records the status of each build, as Temporal has it where that build's own pods poll. */
export function observeBuilds(pass: Pass): void {
  const byLink = new Map<string, { link: Link; builds: Build[] }>();
  for (const build of pass.state.builds) {
    if (!build.recipe) continue;
    const { link } = build.recipe;
    const group = byLink.get(canonicalJson(link)) ?? { link, builds: [] };
    byLink.set(canonicalJson(link), { link, builds: [...group.builds, build] });
  }
  for (const { link, builds } of byLink.values()) observeLink(pass, link, builds);
  for (const { buildID, stale } of pass.state.builds) if (stale) pass.doubted.add(buildID);
}

export function observeRouting(pass: Pass, link: Link): Described {
  const answer = pass.seen.ask({ about: 'deployment', link }, 'idle');
  if (!answer.value) return answer;
  const { routing, manager } = answer.value;
  const facts = {
    current: routing.current,
    ramping: routing.ramping,
    percentage: routing.percentage,
    manager,
  };
  const before = pass.state.routing ?? { current: null, ramping: null, percentage: 0, manager: '' };
  if (!same(facts, before)) {
    const changedAt = Math.max(
      routing.currentChangedAt ?? 0,
      routing.rampingChangedAt ?? 0,
      routing.percentageChangedAt ?? 0,
    );
    const moved = changedAt > 0 && !same({ ...facts, manager: '' }, { ...before, manager: '' });
    const occurredAt = moved ? Math.min(changedAt, pass.now) : pass.now;
    pass.emit('RoutingChanged', facts, { occurredAt, actor: temporalActor(answer.value) });
  }
  return answer;
}
