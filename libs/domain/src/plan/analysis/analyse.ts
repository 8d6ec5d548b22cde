import { type Analysis, BUILT_IN_CHECKS, type Check, type CheckResult, millisOf } from '#contracts';
import type { Evidence } from '../../model/evidence.js';
import type { Stage, View } from '../../model/stage.js';
import { queryMetric } from './metrics.js';
import { countRestarts } from './restarts.js';
import { type Look, NO_TRIAL, type Scope, type Terms, UNREAD } from './scope.js';
import { rateTasks } from './tasks.js';
import { rateWorkflows } from './workflows.js';

export interface Findings {
  checks: CheckResult[];
  evidence: Evidence;
  /** A reading is on its way, or a failure is being confirmed. */
  isOpen: boolean;
  isConfirming: boolean;
  /** The checks whose lack of data holds a step. */
  lacking: CheckResult[];
}

type NamedLook = Look & { name: string };

const resultOf = ({ name, verdict }: NamedLook): CheckResult => ({ name, ...verdict });

const DEFAULT_CHECKS: Check[] = BUILT_IN_CHECKS.map((builtIn) => ({ name: builtIn, builtIn }));

function* look(view: View, terms: Terms, check: Check): Stage<Look> {
  const { builtIn, prometheus, maxIncrease = 5 } = check;
  const { trial } = terms;
  if (builtIn === 'PodRestarts') return yield* countRestarts(view, terms, check.max ?? 2);
  if (!trial) return NO_TRIAL;
  if (!builtIn) return yield* queryMetric(view, terms, prometheus?.query ?? '', check);
  const rating = { ...terms, trial, check: builtIn, margin: maxIncrease / 100 };
  return yield* (builtIn === 'WorkflowFailures' ? rateWorkflows : rateTasks)(view, rating);
}

/** Each listed check needs its own data. Of the default ones, one failure rate is enough. */
function lackingOf({ checks: listed, onNoData }: Analysis, looks: readonly NamedLook[]): NamedLook[] {
  if (onNoData === 'Proceed') return looks.filter(({ holds }) => holds === 'always');
  const needed = listed ? looks : looks.filter(({ name }) => name !== 'PodRestarts');
  const lacking = needed.filter(({ verdict }) => verdict.result === 'NoData');
  return listed || lacking.length === needed.length ? lacking : lacking.filter(({ holds }) => holds);
}

/** Empty when no check fails. */
export function describeFailures(checks: readonly CheckResult[]): string {
  const failing = checks.filter(({ result }) => result === 'Failing');
  return failing.map(({ name, message }) => `Check ${name} fails: ${message}`).join(' ');
}

export function* analyse(view: View, analysis: Analysis, scope: Scope): Stage<Findings> {
  const { interval, minSamples, checks: asked = DEFAULT_CHECKS } = analysis;
  const terms = { ...scope, interval: millisOf(interval), minSamples };
  const looks: NamedLook[] = [];
  for (const check of asked) looks.push({ name: check.name, ...(yield* look(view, terms, check)) });
  const checks = looks.map(resultOf);
  const isUnread = looks.some(({ verdict }) => verdict === UNREAD.verdict);
  return {
    checks,
    evidence: {
      tallies: new Map(looks.flatMap(({ tallies = [] }) => [...tallies])),
      restarts: new Map(looks.flatMap(({ restarts = [] }) => [...restarts])),
      latest: isUnread ? view.evidence.latest : { rollout: view.state.rollout?.cause.version ?? 0, checks },
    },
    isOpen: looks.some(({ isOpen }) => isOpen),
    isConfirming: looks.some(({ isConfirming }) => isConfirming),
    lacking: lackingOf(analysis, looks).map(resultOf),
  };
}
