import {
  type CopyState,
  type CopyView,
  type Failure,
  resourceKey,
  type ResourceRef,
  type VersionView,
  type WorkerPath,
  type WorkerView,
} from '#contracts';
import type { LatestChecks } from '../model/evidence.js';
import { concernsCopy } from '../model/evolve-action.js';
import type { BuildFigures } from '../model/figures.js';
import { copyName } from '../model/names.js';
import { type Build, type OpenIntent, trueStatus, type WorkerState } from '../model/state.js';
import type { Placement } from '../plan/placement/place.js';
import { rolloutStatus } from '../status/rollout-status.js';

export interface CopyStanding extends CopyView {
  buildID: string;
  failure: Failure | null;
}

export function placedResource(worker: string, { renders, template, buildID }: Placement): ResourceRef {
  return { ...renders, name: copyName(worker, template, buildID) };
}

function stateDuring({ failure, operation }: OpenIntent): CopyState {
  if (failure) return 'failed';
  return operation.type === 'delete' ? 'deleting' : 'pending';
}

/** Every copy that is wanted, applied or being written. The later of these three has the last word. */
export function copyStandings(worker: string, state: WorkerState, placements: Placement[]): CopyStanding[] {
  const found = new Map<string, CopyStanding>();
  const note = (resource: ResourceRef, rest: Omit<CopyStanding, keyof ResourceRef>): void =>
    void found.set(resourceKey(resource), { ...resource, ...rest });

  for (const placement of state.worker?.deletion ? [] : placements) {
    const { verdict, template, buildID } = placement;
    if (verdict !== 'apply') continue;
    note(placedResource(worker, placement), { template, buildID, state: 'pending', failure: null });
  }
  for (const { resource, template, buildID, deleting } of state.copies) {
    note(resource, { template, buildID, state: deleting ? 'deleting' : 'applied', failure: null });
  }
  for (const intent of state.intents.filter(concernsCopy)) {
    const { resource, template, buildID, failure } = intent;
    if (buildID !== null) note(resource, { template, buildID, state: stateDuring(intent), failure });
  }
  return [...found.values()];
}

/** What is kept beside the log, and so only known of the present. */
export interface Latest {
  latestChecks?: LatestChecks;
  figures?: readonly BuildFigures[];
}

const timeOf = (at: number | undefined): string | null =>
  at === undefined ? null : new Date(at).toISOString();

function viewBuild(
  { routing }: WorkerState,
  build: Build,
  figures?: BuildFigures,
): Omit<VersionView, 'resources'> {
  const { buildID, status, since, spec, pinned, standby, asleep } = build;
  // The figures follow the events by a moment.
  const work = trueStatus(build) === 'Draining' ? figures?.pinned : undefined;
  return {
    buildID,
    status,
    since: new Date(since).toISOString(),
    deployment: spec?.deployments[0].name ?? null,
    pinned: work
      ? {
          ...work,
          oldestStartedAt: timeOf(work.oldestStartedAt),
          countedAt: new Date(work.countedAt).toISOString(),
        }
      : pinned,
    keptAsDraining: pinned,
    standby,
    replicas: figures?.replicas ?? null,
    rampPercentage: routing?.ramping === buildID ? routing.percentage : null,
    asleep,
    scaleDownAt: timeOf(figures?.scaleDownAt),
    deleteAt: timeOf(figures?.deleteAt),
  };
}

export function viewWorker(
  { namespace, name }: WorkerPath,
  state: WorkerState,
  placements: Placement[],
  { latestChecks, figures = [] }: Latest = {},
): WorkerView {
  const { worker, routing, builds } = state;
  const copies = copyStandings(name, state, placements);
  const resourcesOf = (buildID: string): CopyView[] =>
    copies
      .filter((copy) => copy.buildID === buildID)
      .map(({ buildID: _buildID, failure: _failure, template, ...rest }) => ({ template, ...rest }))
      .sort((a, b) => (a.name < b.name ? -1 : 1));
  return {
    namespace,
    name,
    present: worker !== null,
    deleting: Boolean(worker?.deletion),
    mode: worker?.mode ?? null,
    strategy: worker?.strategy ?? null,
    // The statuses come first, so that a past moment between the two events does not contradict itself.
    currentBuildID: builds.find(({ status }) => status === 'Current')?.buildID ?? routing?.current ?? null,
    targetBuildID: state.target,
    ramp: routing?.ramping ? { buildID: routing.ramping, percentage: routing.percentage } : null,
    readiness: state.readiness,
    rollout: rolloutStatus(state, latestChecks) ?? null,
    warnings: state.warnings,
    versions: builds.map((build) => ({
      ...viewBuild(
        state,
        build,
        figures.find(({ buildID }) => buildID === build.buildID),
      ),
      resources: resourcesOf(build.buildID),
    })),
  };
}
