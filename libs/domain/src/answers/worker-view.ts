import {
  type CopyState,
  type CopyView,
  type Failure,
  resourceKey,
  type ResourceRef,
  type WorkerPath,
  type WorkerView,
} from '#contracts';
import type { LatestChecks } from '../model/evidence.js';
import { concernsCopy } from '../model/evolve-action.js';
import { copyName } from '../model/names.js';
import type { OpenIntent, WorkerState } from '../model/state.js';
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

export function viewWorker(
  { namespace, name }: WorkerPath,
  state: WorkerState,
  placements: Placement[],
  latestChecks?: LatestChecks,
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
    versions: builds.map(({ buildID, status, since, spec, pinned, standby }) => ({
      buildID,
      status,
      since: new Date(since).toISOString(),
      deployment: spec?.deployments[0].name ?? null,
      pinned,
      standby,
      resources: resourcesOf(buildID),
    })),
  };
}
