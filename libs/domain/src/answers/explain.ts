import { type ExplainItem, type Explanation, resourceKey } from '#contracts';
import type { LatestChecks } from '../model/evidence.js';
import type { WorkerState } from '../model/state.js';
import type { Placement } from '../plan/placement/place.js';
import { rolloutStatus } from '../status/rollout-status.js';
import { type CopyStanding, copyStandings, placedResource } from './worker-view.js';

function sentence(text: string): string {
  return /[.!?]$/.test(text) ? text : `${text}.`;
}

function reasonOf({ reason, verdict }: Placement, copy: CopyStanding | undefined): string {
  if (copy?.failure) return `${sentence(reason)} The last write failed: ${sentence(copy.failure.message)}`;
  return verdict === 'hold' && copy ? `${sentence(reason)} Its copy stays as it is.` : sentence(reason);
}

/** Build by build: the ConfigMaps that its pods reference, and then the other templates, oldest first. */
function inOrder({ builds, templates }: WorkerState, placements: Placement[]): Placement[] {
  return builds.flatMap(({ buildID, spec }) => {
    const configs = spec?.configs ?? [];
    const rank = ({ template, templateKind }: Placement): number =>
      configs.includes(template)
        ? configs.indexOf(template)
        : configs.length +
          templates.findIndex(({ name, kind }) => name === template && kind === templateKind);
    return placements.filter((placement) => placement.buildID === buildID).sort((a, b) => rank(a) - rank(b));
  });
}

export function explain(
  worker: string,
  state: WorkerState,
  placements: Placement[],
  latestChecks?: LatestChecks,
): Explanation {
  const copies = new Map(copyStandings(worker, state, placements).map((copy) => [resourceKey(copy), copy]));
  const items = inOrder(state, placements).map((placement): ExplainItem => {
    const copy = copies.get(resourceKey(placedResource(worker, placement)));
    return {
      template: placement.template,
      templateKind: placement.templateKind,
      kind: placement.renders.kind,
      buildID: placement.buildID,
      applies: placement.verdict === 'apply',
      state: copy?.state ?? null,
      reason: reasonOf(placement, copy),
    };
  });
  const { readiness, warnings } = state;
  return { readiness, rollout: rolloutStatus(state, latestChecks) ?? null, items, warnings };
}
