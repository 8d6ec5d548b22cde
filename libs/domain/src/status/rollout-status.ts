import { type CheckResult, describeChecks, type RolloutStatus } from '#contracts';
import { brakeOf } from '../model/brake.js';
import type { LatestChecks } from '../model/evidence.js';
import type { RolloutState, WorkerState } from '../model/state.js';

/** The history has each change of a result. The figures move on between those, while the checks run. */
function checksOf({ checks, cause, phase }: RolloutState, latest: LatestChecks | undefined): CheckResult[] {
  return phase !== 'Complete' && latest?.rollout === cause.version ? latest.checks : checks;
}

/** The same for the worker's status and for the API. */
export function rolloutStatus(state: WorkerState, latest?: LatestChecks): RolloutStatus | undefined {
  const { target: buildID, rollout, readiness, worker } = state;
  if (buildID === null || !rollout || worker?.mode !== 'standalone') return undefined;
  const { state: stopped = 'Released' } = brakeOf(state, buildID) ?? {};
  const checks = checksOf(rollout, stopped === 'Aborted' ? undefined : latest);
  return {
    buildID,
    phase: stopped === 'Released' ? rollout.phase : stopped,
    step: rollout.step ?? undefined,
    reason: readiness?.reason,
    message: readiness?.message,
    checks: checks.length > 0 ? checks : undefined,
    checksSummary: describeChecks(checks),
  };
}
