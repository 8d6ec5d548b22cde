import type { DeploymentDescription, TemporalEndpoint, VersionStatus, VersionSummary } from '#contracts';
import { canonicalJson } from '../data/digest.js';
import { isWanted } from '../model/brake.js';
import { TEMPORAL } from '../model/cause.js';
import { availableSince } from '../model/deployment.js';
import { expectChange, read } from '../model/read.js';
import { reportedVersions } from '../model/reported.js';
import { deploymentsOf, record, type Stage, type View } from '../model/stage.js';
import { type Build, effectiveStatus, hasWork } from '../model/state.js';
import { hasNoWork, pinnedTo, type Verdict, type Verdicts } from './idle.js';
import { routedAt, routerOf } from './routing.js';
import { withOwnRouting, withOwnVerdict } from './summaries.js';
import { isConsistent, routedStatus, transitionsTo, unroutedStatus } from './version-status.js';
import { forgetBuild } from './worker.js';

interface Sighting {
  status: VersionStatus;
  version?: VersionSummary;
  /** The summaries leave out a version that exists. */
  unlisted?: boolean;
}

/** Temporal's description at one endpoint. */
interface Source {
  endpoint: TemporalEndpoint;
  described: DeploymentDescription;
  consistent: boolean;
}

/** What Temporal says of a build, or nothing when it leaves that open. */
function* sight(view: View, { endpoint, described }: Source, build: Build): Stage<Sighting | undefined> {
  const { buildID } = build;
  const routed = routedStatus(described.routing, buildID);
  const listed = described.versions.find((version) => version.buildID === buildID);
  if (routed) return { status: routed, version: listed };
  if (listed) {
    const version = yield* withOwnVerdict(view, endpoint, build, listed);
    return version && { status: unroutedStatus(version, build), version };
  }
  if (build.status === 'NotRegistered') return { status: build.status };

  const { value: version } = yield* read(view, { about: 'version', endpoint, buildID }, 'resync');
  if (version === undefined) return undefined;
  if (version) return { status: unroutedStatus(version, build), version, unlisted: true };
  // Deleting the version is one step of a sunset, and no new status.
  return { status: build.sunsetSince === null ? 'NotRegistered' : (build.status ?? 'NotRegistered') };
}

/** Records the way to the status, and what the count of its pinned workflows has changed. */
function* recordSighting(
  { now, settings }: View,
  { described }: Source,
  build: Build,
  { status, version }: Sighting,
  workflows: number | undefined,
): Stage {
  const { buildID } = build;
  let { status: from, since, pinned } = build;
  const transitions = transitionsTo(status, build, described.routing, version);
  for (const { to, at = now } of transitions) {
    since = Math.min(from === null ? at : Math.max(at, since), now);
    // Someone moves the routing; registering and draining just happen.
    const actor = hasWork(to) ? routerOf(described, settings) : TEMPORAL;
    yield record('VersionStatusChanged', { from, to }, { buildID, occurredAt: since, actor });
    from = to;
    pinned &&= !hasWork(to);
  }
  const circumstances = { buildID, actor: TEMPORAL };
  if (workflows && !pinned) yield record('PinnedWorkFound', { workflows }, circumstances);
  if (workflows === 0 && pinned) yield record('PinnedWorkEnded', {}, circumstances);
  if (build.stale && transitions.length === 0) yield record('BuildConfirmed', {}, circumstances);
}

function* observeBuild(view: View, source: Source, build: Build): Stage<Verdict> {
  const sighting = yield* sight(view, source, build);
  // While routing and summaries disagree, only what makes a build more needed is believed.
  if (!sighting || (!source.consistent && !hasWork(sighting.status))) return 'doubted';
  const idle = !hasWork(sighting.status) && !isWanted(view.state, build.buildID);
  const verdict = !source.consistent || sighting.unlisted ? 'doubted' : idle ? 'idle' : 'confirmed';
  const { value: workflows } = idle
    ? yield* read(view, pinnedTo(build, source.endpoint), build.pinned ? 'resync' : 'rare')
    : {};
  // A build whose past is not known may have been kept for pinned workflows all along.
  if (idle && workflows === undefined && effectiveStatus(build) === null) return verdict;
  const ended = workflows === 0 && mayHaveEnded(view, build);
  if (ended && !(verdict === 'idle' && (yield* hasNoWork(view, build, source.endpoint)))) return verdict;
  yield* recordSighting(view, source, build, sighting, workflows);
  if (ended) yield* forgetBuild(view, { ...build, status: sighting.status });
  return verdict;
}

/** Its sunset may be among the events that were lost. */
export function mayHaveEnded({ state, live }: View, { buildID, stale }: Build): boolean {
  return stale && buildID !== state.target && !live.has(buildID);
}

/** Without a deployment in Temporal, statuses stay as last known. Only a build that never polled is as expected. */
function* observeAbsence(view: View, endpoint: TemporalEndpoint, build: Build): Stage<Verdict> {
  const { state, worker, live } = view;
  const { buildID, status, stale } = build;
  const idle = !isWanted(state, buildID);
  // Its sunset may be among the events that were lost, and cannot start again without a count.
  if (idle && effectiveStatus(build) === null && live.has(buildID)) {
    const { value: workflows } = yield* read(view, pinnedTo(build, endpoint), 'rare');
    if (workflows === undefined) return 'doubted';
  }
  const neverPolled = reportedVersions(worker).some(
    (version) => version.buildID === buildID && version.status === 'NotRegistered',
  );
  const circumstances = { buildID, actor: TEMPORAL };
  if (status === null && neverPolled)
    yield record('VersionStatusChanged', { from: null, to: 'NotRegistered' }, circumstances);
  else if (status !== 'NotRegistered') return 'doubted';
  else if (stale && (neverPolled || !live.has(buildID))) yield record('BuildConfirmed', {}, circumstances);
  return idle ? 'idle' : 'confirmed';
}

/** Gives the verdict on all of its builds if there is no description. */
function* describeAt(view: View, endpoint: TemporalEndpoint): Stage<Source | null | Verdict> {
  const question = { about: 'deployment', endpoint } as const;
  const { value, problem } = yield* read(view, question, 'idle');
  if (value === undefined) return problem ? 'doubted' : 'awaited';
  if (value === null) return null;
  const described = yield* withOwnRouting(view, endpoint, value);
  const consistent = isConsistent(described);
  if (!consistent)
    yield* expectChange(view, question, Math.max(view.state.latestAt, routedAt(value.routing)));
  return { endpoint, described, consistent };
}

/** Records the status of each build, as Temporal has it where that build's own pods poll. */
export function* observeBuilds(view: View): Stage<Verdicts> {
  const sources = new Map<string, Source | null | Verdict>();
  const verdicts = new Map<string, Verdict>();
  for (const build of view.state.builds) {
    if (!build.spec) continue;
    const key = canonicalJson(build.spec.endpoint);
    const source = sources.get(key) ?? (yield* describeAt(view, build.spec.endpoint));
    sources.set(key, source);
    if (typeof source === 'string') verdicts.set(build.buildID, source);
    else if (source) verdicts.set(build.buildID, yield* observeBuild(view, source, build));
    else verdicts.set(build.buildID, yield* observeAbsence(view, build.spec.endpoint, build));
  }
  return verdicts;
}

/** A list of deployments shows changes of routing. Registering and draining have to be asked after. */
export function* followBuilds(view: View): Stage {
  for (const { buildID, status, spec } of view.state.builds) {
    const registering = isWanted(view.state, buildID) && status === 'NotRegistered';
    if (!spec || !(registering || status === 'Draining')) continue;
    const question = { about: 'deployment', endpoint: spec.endpoint } as const;
    const ready = registering
      ? deploymentsOf(view, buildID).flatMap((live) => availableSince(live) ?? [])
      : [];
    yield* expectChange(view, question, Math.max(0, ...ready));
  }
}
