import { same } from '../../data/digest.js';
import { isStopped } from '../../model/brake.js';
import { isRolledOut } from '../../model/deployment.js';
import { expectChange, read, readFresh } from '../../model/read.js';
import { eachDeployment, type Stage, type View } from '../../model/stage.js';
import { type Build, findBuild } from '../../model/state.js';
import { isDoubted, type Verdicts } from '../../observe/idle.js';
import { isHalfRouted } from '../../observe/version-status.js';
import type { Target } from '../build/target.js';
import { CLEAR_RAMP } from '../intents/writes.js';
import { passGate } from './gate.js';
import type { Judgement } from './judge.js';
import { type Held, otherManager, releaseManager, type Rolling, take } from './routing.js';
import { promotion, takeNextStep } from './steps.js';
import { isRollback } from './succession.js';

/** With no current build, what is not ramped goes to unversioned workers. Without those it would go nowhere. */
function* canRamp(view: View, { endpoint, described }: Rolling, buildID: string): Stage<boolean | undefined> {
  if (described.routing.current !== null || described.routing.ramping === buildID) return true;
  const question = { about: 'pollers', endpoint, buildID } as const;
  const { value: queues } = yield* readFresh(view, question);
  if (queues?.length) return queues.every(({ unversioned }) => unversioned);
  // A deployment lists a version before that version knows its first task queue.
  yield* expectChange(view, question);
  return undefined;
}

/** An operator who is told that a build waits for promotion must find it whole in Temporal. */
function* awaitTaskQueue(view: View, { endpoint }: Rolling, { buildID, status }: Build): Held {
  if (status !== 'Inactive') return undefined;
  const question = { about: 'version', endpoint, buildID } as const;
  const { value: version, problem } = yield* read(view, question, 'seldom');
  if (problem || version?.taskQueues.length) return problem;
  yield* expectChange(view, question);
  const message = `Build ${buildID} has polled, and Temporal is registering its first task queue.`;
  return { reason: 'WaitingForPollers', message };
}

function* advance(view: View, rolling: Rolling, target: Build, judgement: Judgement): Held {
  const { rollout, endpoint, described } = rolling;
  const { buildID } = target;
  const registered = described.versions.some((v) => v.buildID === buildID) && target.status !== 'Created';
  if (!registered || !eachDeployment(view, buildID, isRolledOut)) return undefined;
  const promote = (why: string): Held => take(view, rolling, promotion(view, buildID, why));
  if (rollout.strategy !== 'Manual' && isRollback(view.state, rolling, buildID, view.now))
    return yield* promote(
      `it was Current within the last ${rollout.rollbackWindow ?? 'hour'}, so this is a rollback`,
    );

  const held = rollout.gate && (yield* passGate(view, rollout.gate, target, endpoint));
  if (held) return held;
  if (view.state.rollout?.promotion && judgement.findings?.isConfirming)
    return {
      reason: 'Ramping',
      message: `Build ${buildID} looks worse to a check, and its Promote waits for the verdict.`,
    };
  if (view.state.rollout?.promotion?.full) return yield* promote('a Promote asks for that');
  if (rollout.strategy === 'Manual') return yield* awaitTaskQueue(view, rolling, target);
  if (rollout.strategy === 'AllAtOnce') return yield* promote('it is available and registered');
  const ramps = yield* canRamp(view, rolling, buildID);
  if (ramps === undefined) return undefined;
  if (!ramps) return yield* promote('it is the first build');
  return (yield* otherManager(view, rolling)) ?? (yield* takeNextStep(view, rolling, buildID, judgement));
}

export interface Basis {
  target: Target;
  verdicts: Verdicts;
  judgement: Judgement;
  /** One of them may be a Pause or an Abort. */
  hasOpenCommands: boolean;
}

/** Moves routing toward the target. Gives what holds it back, unless that is only the target's own readiness. */
export function* planRollout(view: View, rolling: Rolling, basis: Basis): Held {
  const { buildID, spec, left } = basis.target;
  const { state } = view;
  const { rollout, endpoint, described } = rolling;
  const { current, ramping, percentage } = described.routing;
  const routes = rollout.strategy !== 'Manual';
  if (yield* releaseManager(view, rolling)) return undefined;
  // Whatever becomes of the target, a build that the spec has left gets no more new work.
  if (routes && ramping !== null && (buildID ? ![ramping, current].includes(buildID) : ramping === left)) {
    const what = `loses its ramp: the target is ${buildID ?? 'another build'}`;
    const cause = (left ? state.worker : state.rollout)?.cause;
    return yield* take(view, rolling, { buildID: ramping, move: CLEAR_RAMP, what, cause });
  }
  if (buildID === undefined) return undefined;

  const target = findBuild(state, buildID);
  const isUpToDate =
    target?.spec && target.spec.revision === spec?.revision && same(target.spec.endpoint, endpoint);
  if (!isUpToDate || (isDoubted(basis.verdicts, target) && !isHalfRouted(described, buildID)))
    return undefined;
  if (isStopped(state, buildID) || basis.hasOpenCommands) return undefined;
  if (current !== buildID) return yield* advance(view, rolling, target, basis.judgement);
  if (!routes || (ramping === null && percentage === 0)) return undefined;
  const what = 'takes all traffic: it is the target and already Current';
  const step = { buildID, move: CLEAR_RAMP, what, cause: state.rollout?.cause };
  const message = `Build ${buildID} is Current, and the ramp beside it is being cleared.`;
  return (yield* take(view, rolling, step)) ?? { reason: 'Ramping', message };
}
