import {
  type Brake,
  type CheckResult,
  type DeploymentDescription,
  millisOf,
  type Rollout,
  type Stop,
  type TemporalEndpoint,
  type WorkerProblem,
} from '#contracts';
import { same } from '../../data/digest.js';
import { runsOutAt } from '../../data/spells.js';
import { SECOND } from '../../data/time.js';
import { brakeOf, hasFailed, isAborted } from '../../model/brake.js';
import { type Evidence, NO_EVIDENCE } from '../../model/evidence.js';
import { reached, record, type Stage, type View } from '../../model/stage.js';
import { type Build, findBuild, type RolloutState } from '../../model/state.js';
import { describeTrouble, findTrouble } from '../../observe/pods.js';
import { routedAt } from '../../observe/routing.js';
import { analyse, describeFailures, type Findings } from '../analysis/analyse.js';
import type { Scope } from '../analysis/scope.js';
import { passStepGate } from './gate.js';
import { presentStep, stepEndsAt, watchBeganAt, watchEndsAt } from './progress.js';
import type { Rolling } from './routing.js';
import { predecessorOf } from './succession.js';

/** As `Rolling`, but a worker none of whose builds has polled has no deployment in Temporal. */
export interface Judging {
  rollout: Rollout;
  endpoint: TemporalEndpoint;
  described: DeploymentDescription | null;
}

export interface Judgement {
  /** For the next pass. */
  evidence: Evidence;
  findings?: Findings;
  /** What the gate of the present step waits for. */
  gate?: WorkerProblem;
}

type Failure = Pick<Stop, 'reason' | 'message'>;

const JUST_BEGUN = 15 * SECOND;

function scopeOf({ state, now }: View, judging: Judging, buildID: string, progress: RolloutState): Scope {
  const { endpoint, described } = judging;
  const forgivenAt = brakeOf(state, buildID)?.forgivenAt ?? 0;
  const scope = { buildID, endpoint, since: Math.max(progress.startedAt, forgivenAt) };
  if (!described || progress.phase === 'Waiting') return { ...scope, trial: undefined, dueAt: Infinity };

  const rolling = { ...judging, described };
  const { current, rampingChangedAt = 0 } = described.routing;
  const [since, baseline, dueAt] =
    progress.phase === 'Watching'
      ? [watchBeganAt(state, rolling), predecessorOf(state, described) ?? null, watchEndsAt(state, rolling)]
      : [Math.max(rampingChangedAt, forgivenAt), current, stepEndsAt(state, rolling)];
  const { firstActivatedAt = since } = described.versions.find((v) => v.buildID === buildID) ?? {};
  const hasJustBegun = forgivenAt === 0 && since - firstActivatedAt < SECOND && now - since < JUST_BEGUN;
  return { ...scope, trial: { since, baseline, hasJustBegun, forgives: forgivenAt > 0 }, dueAt };
}

/** Under `Pause`, a failure asks for a person: once, and not again when one has answered it with a Promote. */
function isKnown({ reason }: Failure, brake: Brake | undefined, { promotion }: RolloutState): boolean {
  if (promotion) return (brake?.forgivenAt ?? 0) >= promotion.cause.at;
  return hasFailed(brake) && (brake?.reason !== 'DeadlineExceeded' || reason === brake.reason);
}

function* missedDeadline(
  view: View,
  { deadline }: Rollout,
  build: Build,
  progress: RolloutState,
): Stage<Failure | undefined> {
  if (!deadline || progress.phase === 'Watching') return undefined;
  if (!(yield* reached(runsOutAt(progress.startedAt, millisOf(deadline), progress.waits), view.now)))
    return undefined;
  const trouble = yield* findTrouble(view, build.buildID);
  if (trouble === undefined) return undefined;
  const cause = trouble
    ? `Its pods do not start: ${describeTrouble(trouble)}.`
    : `It had got as far as ${view.state.readiness?.reason ?? progress.phase}.`;
  return {
    reason: 'DeadlineExceeded',
    message: `It was not Current within its deadline of ${deadline}. ${cause}`,
  };
}

const resultsOf = (checks: readonly CheckResult[]): string[][] =>
  checks.map(({ name, result }) => [name, result]);

/** A finished rollout keeps the figures that it was promoted on. */
function* recordLastChecks({ evidence: { latest } }: View, buildID: string, progress: RolloutState): Stage {
  if (latest?.rollout === progress.cause.version && !same(latest.checks, progress.checks))
    yield record('ChecksJudged', { checks: latest.checks }, { buildID });
}

/** Runs the checks, the step's gate and the deadline, and stops the rollout if one of them fails. */
export function* judgeRollout(view: View, judging: Judging): Stage<Judgement> {
  const { state, now } = view;
  const { rollout, described } = judging;
  const [build, progress] = [findBuild(state, state.target), state.rollout];
  if (!build || !progress || isAborted(state, build.buildID)) return { evidence: NO_EVIDENCE };
  const { buildID } = build;
  if (progress.phase === 'Complete') {
    yield* recordLastChecks(view, buildID, progress);
    return { evidence: NO_EVIDENCE };
  }

  const rolling: Rolling | undefined = described ? { ...judging, described } : undefined;
  const findings =
    rollout.analysis && (yield* analyse(view, rollout.analysis, scopeOf(view, judging, buildID, progress)));
  const stepGate = rolling && !progress.promotion ? presentStep(state, rolling)?.gate : undefined;
  const gate = rolling && stepGate && (yield* passStepGate(view, stepGate, build, rolling));
  const judgement = { evidence: findings?.evidence ?? NO_EVIDENCE, findings, gate };
  const checks = findings?.checks ?? [];
  const message = describeFailures(checks);
  const failure: Failure | undefined =
    (message ? { reason: 'CheckFailed', message } : undefined) ??
    (gate?.reason === 'GateFailed' ? { reason: 'StepGateFailed', message: gate.message } : undefined) ??
    (yield* missedDeadline(view, rollout, build, progress));

  const pauses = rollout.onFailure === 'Pause';
  if (failure && !(pauses && isKnown(failure, brakeOf(state, buildID), progress))) {
    const stop = { ...failure, checks, routedAt: described ? routedAt(described.routing) : 0 };
    yield record(pauses ? 'RolloutPaused' : 'RolloutAborted', stop, { buildID });
    return judgement;
  }
  if (findings?.isOpen) return judgement;
  const isOver =
    rolling && progress.phase === 'Watching' && (yield* reached(watchEndsAt(state, rolling), now));
  if (isOver ? !same(checks, progress.checks) : !same(resultsOf(checks), resultsOf(progress.checks)))
    yield record('ChecksJudged', { checks }, { buildID });
  if (isOver) yield record('RolloutChanged', { phase: 'Complete', step: null }, { buildID });
  return judgement;
}
