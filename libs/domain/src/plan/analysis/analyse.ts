import { type Analysis, BUILT_IN_CHECKS, type Check, type CheckResult, millisOf } from '#contracts';
import type { Evidence } from '../../model/evidence.js';
import type { Stage, View } from '../../model/stage.js';
import { queryMetric } from './metrics.js';
import { rateTasks, rateWorkflows } from './rates.js';
import { countRestarts } from './restarts.js';
import { type Look, NO_TRIAL, type Scope, type Terms, UNREAD } from './scope.js';

export interface Findings {
  checks: CheckResult[];
  evidence: Evidence;
  /** A reading is on its way, or a failure is being confirmed. */
  isOpen: boolean;
  /** The checks whose lack of data holds a step. */
  lacking: CheckResult[];
}

const DEFAULT_CHECKS: Check[] = BUILT_IN_CHECKS.map((builtIn) => ({ name: builtIn, builtIn }));

function* look(view: View, terms: Terms, check: Check): Stage<Look> {
  const { builtIn, prometheus, maxIncrease = 5 } = check;
  const { trial } = terms;
  if (builtIn === 'PodRestarts') return yield* countRestarts(view, terms, check.max ?? 2);
  if (!trial) return NO_TRIAL;
  if (!builtIn) return yield* queryMetric(view, terms, prometheus?.query ?? '', check);
  const rating = { ...terms, trial, check: builtIn, maxIncrease };
  return yield* (builtIn === 'WorkflowFailures' ? rateWorkflows : rateTasks)(view, rating);
}

/** Each listed check needs its own data. Of the default ones, one failure rate is enough. */
function lackingOf({ checks: listed, onNoData = 'Wait' }: Analysis, checks: CheckResult[]): CheckResult[] {
  if (onNoData === 'Proceed') return [];
  const needed = listed ? checks : checks.filter(({ name }) => name !== 'PodRestarts');
  const lacking = needed.filter(({ result }) => result === 'NoData');
  return listed || lacking.length === needed.length ? lacking : [];
}

export function* analyse(view: View, analysis: Analysis, scope: Scope): Stage<Findings> {
  const { interval = '30s', minSamples = 20, checks: asked = DEFAULT_CHECKS } = analysis;
  const terms = { ...scope, interval: millisOf(interval), minSamples };
  const looks: (Look & { name: string })[] = [];
  for (const check of asked) looks.push({ name: check.name, ...(yield* look(view, terms, check)) });
  const checks = looks.map(({ name, verdict }) => ({ name, ...verdict }));
  const isUnread = looks.some(({ verdict }) => verdict === UNREAD.verdict);
  return {
    checks,
    evidence: {
      tallies: new Map(looks.flatMap(({ tallies = [] }) => [...tallies])),
      restarts: new Map(looks.flatMap(({ restarts = [] }) => [...restarts])),
      latest: isUnread ? view.evidence.latest : { rollout: view.state.rollout?.cause.version ?? 0, checks },
    },
    isOpen: looks.some(({ isOpen }) => isOpen),
    lacking: lackingOf(analysis, checks),
  };
}
