import {
  Family,
  type JsonObject,
  valueAt,
  VERSION_STATUSES,
  type VersionStatus,
  type Warning,
  type WorkerFacts,
} from '#contracts';
import { same } from '../../data/digest.js';
import { ceilingOf, scalesToZero } from '../../model/family.js';
import { record, type Stage, type View } from '../../model/stage.js';
import type { Template, WorkerState } from '../../model/state.js';
import { type ExaminedTemplate, findExamined } from '../../model/template.js';
import type { CopyReport } from './copies.js';
import { displacer, isUsable, selects } from './place.js';

interface Setup {
  worker: WorkerFacts;
  templates: Template[];
  bodyOf: (template: Template) => JsonObject;
}

function inEffect({ templates }: Setup, family: Family, status: VersionStatus): Template[] {
  return templates.filter(
    (t) => t.family === family && selects(t, status) && !displacer(templates, t, status),
  );
}

function warn(templates: Template[], reason: string, message: string): Warning[] {
  return templates.map(({ name }) => ({ template: name, reason, message }));
}

const OVERLAP_HARM: Record<Family, string> = {
  autoscaler: 'two autoscalers on one Deployment stop each other',
  budget: 'a pod under two budgets cannot be evicted',
  vpa: 'only one VerticalPodAutoscaler of a Deployment takes effect',
};

function overlaps(setup: Setup): Warning[] {
  return Family.options.flatMap((family) => {
    const rivals = VERSION_STATUSES.map((status) => ({
      status,
      all: inEffect(setup, family, status),
    })).filter(({ all }) => all.length > 1);
    return setup.templates.flatMap((template) => {
      const shared = rivals.filter(({ all }) => all.includes(template));
      if (shared.length === 0) return [];
      const names = [...new Set(shared.flatMap(({ all }) => all.map(({ name }) => name)))].sort();
      const statuses = shared.map(({ status }) => status).join(', ');
      const message = `${names.join(' and ')} overlap in ${statuses}: ${OVERLAP_HARM[family]}.`;
      return warn([template], 'OverlappingTemplates', message);
    });
  });
}

function autoscalerGaps(setup: Setup): Warning[] {
  const { replicas, drainingReplicas } = setup.worker;
  const current = inEffect(setup, 'autoscaler', 'Current');
  const draining = inEffect(setup, 'autoscaler', 'Draining');
  const serving = [...new Set([...current, ...inEffect(setup, 'autoscaler', 'Ramping')])];
  const frozen = draining.length === 0 && drainingReplicas === null;
  const startsCold = inEffect(setup, 'autoscaler', 'Inactive').length === 0 && (replicas ?? 1) <= 1;
  return [
    ...warn(
      frozen ? serving : [],
      'DrainingWithoutAutoscaler',
      'No autoscaler selects Draining, so a Draining build keeps the replica count that it last had. ' +
        'Add one, or set spec.drainingDeployment.replicas on the worker.',
    ),
    ...warn(
      startsCold ? serving : [],
      'AutoscalerMissesInactive',
      'No autoscaler selects Inactive, so traffic reaches a new build at one replica. ' +
        'Add Inactive to versionStatuses.',
    ),
    ...warn(
      replicas === null ? [] : serving,
      'ReplicasBesideAutoscaler',
      'The worker sets replicas beside an autoscaler. Slipway leaves the replicas of builds that have one alone.',
    ),
    ...warn(
      draining.filter((template) => scalesToZero(setup.bodyOf(template))),
      'DrainingScalesToZero',
      'A floor of 0 lets a Draining build lose its last pod while workflows are pinned to it.',
    ),
  ];
}

/** The most pods that a Draining build can have; `undefined` when an autoscaler left it at any count. */
function drainingCeiling(setup: Setup): number | undefined {
  const [autoscaler] = inEffect(setup, 'autoscaler', 'Draining');
  if (autoscaler) return ceilingOf(setup.bodyOf(autoscaler));
  const wasScaled = inEffect(setup, 'autoscaler', 'Current').length > 0;
  return setup.worker.drainingReplicas ?? (wasScaled ? undefined : (setup.worker.replicas ?? 1));
}

function neverEvicts(budget: JsonObject, pods: number | undefined): boolean {
  const maxUnavailable = valueAt(budget, 'spec', 'maxUnavailable');
  const minAvailable = valueAt(budget, 'spec', 'minAvailable');
  if (pods === 0) return false;
  if (maxUnavailable === 0 || maxUnavailable === '0%' || minAvailable === '100%') return true;
  if (pods === undefined) return false;
  if (typeof minAvailable === 'string')
    return Math.ceil((Number.parseFloat(minAvailable) * pods) / 100) >= pods;
  return typeof minAvailable === 'number' && minAvailable >= pods;
}

function strictBudgets(setup: Setup): Warning[] {
  const pods = drainingCeiling(setup);
  return warn(
    inEffect(setup, 'budget', 'Draining').filter((template) => neverEvicts(setup.bodyOf(template), pods)),
    'BudgetBlocksEviction',
    'This budget can never allow an eviction on a Draining build, so node drains wait until the build is gone. ' +
      'Leave Draining out of versionStatuses, or use maxUnavailable: 1.',
  );
}

/** What is likely a mistake in a worker's templates. It is said before any build is affected. */
export function findWarnings(state: WorkerState, examined: readonly ExaminedTemplate[]): Warning[] {
  if (!state.worker) return [];
  const bodyOf = ({ name, kind }: Template): JsonObject => findExamined(examined, name, kind)?.body ?? {};
  const setup = { worker: state.worker, templates: state.templates.filter(isUsable), bodyOf };
  return [...overlaps(setup), ...autoscalerGaps(setup), ...strictBudgets(setup)];
}

/** While a decision is `held`, a copy that was not looked at may still be fought over. */
export function* recordWarnings(view: View, copies: readonly CopyReport[], held: boolean): Stage {
  const fights = copies.flatMap(({ fought, template, resource }) => {
    const message = `Something keeps changing ${resource.kind} ${resource.name}, so it is restored less and less often. The audit names who.`;
    return fought && template ? [{ template, reason: 'FieldConflict', message }] : [];
  });
  const before = view.state.warnings;
  const after = [...findWarnings(view.state, view.templates), ...fights];
  if (held) after.push(...before.filter(({ reason }) => reason === 'FieldConflict'));
  const isAmong = (list: Warning[], warning: Warning): boolean => list.some((other) => same(other, warning));
  for (const warning of before) if (!isAmong(after, warning)) yield record('WarningCleared', warning);
  for (const warning of after) if (!isAmong(before, warning)) yield record('WarningRaised', warning);
}
