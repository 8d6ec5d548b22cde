import type { DeploymentDescription, Rollout, TemporalEndpoint, WorkerProblem } from '#contracts';
import { same } from '../../data/digest.js';
import { isRolledOut } from '../../model/deployment.js';
import { expectChange, read, readFresh } from '../../model/read.js';
import { eachDeployment, record, type Stage, type View } from '../../model/stage.js';
import { type Build, findBuild } from '../../model/state.js';
import { isDoubted, type Verdicts } from '../../observe/idle.js';
import { isHalfRouted } from '../../observe/version-status.js';
import type { Target } from '../build/target.js';
import { standingWith } from '../intents/manager.js';
import { CLEAR_RAMP, rerouting, temporalDeployment } from '../intents/writes.js';
import { passGate } from './gate.js';
import { isRollback, nextStep, promotion, type RoutingStep, stepsReached } from './steps.js';

/** The worker's deployment in Temporal, and how its spec says to move it. */
export interface Rolling {
  rollout: Rollout;
  endpoint: TemporalEndpoint;
  described: DeploymentDescription;
}

type Held = Stage<WorkerProblem | undefined>;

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

function* take(
  view: View,
  { endpoint, described }: Rolling,
  buildID: string,
  step: RoutingStep,
  cause = view.state.rollout?.cause,
): Held {
  const standing = standingWith(described.manager, view.settings);
  if (standing === 'theirs') {
    // A list of deployments does not show a change of manager.
    yield* read(view, { about: 'deployment', endpoint }, 'resync');
    const message =
      `${described.manager} manages the routing. Release it with "temporal worker deployment manager-identity unset ` +
      `--deployment-name ${temporalDeployment(view).name}", or start Slipway with --take-over-identity.`;
    return { reason: 'ManagedByOther', message };
  }
  if ('until' in step) {
    yield { wakeAt: step.until };
    return undefined;
  }
  const write = rerouting(view, { endpoint, described, claim: standing !== 'ours' }, step.move);
  yield {
    want: { ...write, buildID, reason: `Build ${buildID} ${step.what}.`, cause },
  };
  return undefined;
}

function* advance(view: View, rolling: Rolling, target: Build): Held {
  const { rollout, endpoint, described } = rolling;
  const { buildID } = target;
  const registered = described.versions.some((v) => v.buildID === buildID) && target.status !== 'Created';
  if (!registered || !eachDeployment(view, buildID, isRolledOut)) return undefined;
  const promote = (why: string): Held => take(view, rolling, buildID, promotion(buildID, why));
  if (rollout.strategy !== 'Manual' && isRollback(described, buildID, view.now))
    return yield* promote('it was Current within the last hour, so this is a rollback');

  const held = rollout.gate && (yield* passGate(view, rollout.gate, target, endpoint));
  if (held) return held;
  if (rollout.strategy === 'Manual') return yield* awaitTaskQueue(view, rolling, target);
  if (rollout.strategy === 'AllAtOnce') return yield* promote('it is available and registered');
  const ramps = yield* canRamp(view, rolling, buildID);
  if (ramps === undefined) return undefined;
  if (!ramps) return yield* promote('it is the first build');
  return yield* take(
    view,
    rolling,
    buildID,
    nextStep(rollout.steps ?? [], described.routing, buildID, view.now),
  );
}

/** Keeps the recorded phase and step in line with the ramp. Only whoever paused a rollout resumes it. */
export function* recordProgress({ state }: View, { rollout, described: { routing } }: Rolling): Stage {
  const { target: buildID, rollout: known } = state;
  if (buildID === null || (known?.phase !== 'Waiting' && known?.phase !== 'Ramping')) return;
  const phase = routing.ramping === buildID ? 'Ramping' : 'Waiting';
  const step = stepsReached(rollout.steps ?? [], routing, buildID) || null;
  if (phase !== known.phase || step !== known.step)
    yield record('RolloutChanged', { phase, step, pausedBy: null }, { buildID });
}

/** Moves routing toward the target. Gives what holds it back, unless that is only the target's own readiness. */
export function* planRollout(
  view: View,
  rolling: Rolling,
  { buildID, spec, left }: Target,
  verdicts: Verdicts,
): Held {
  const { rollout, endpoint, described } = rolling;
  const { current, ramping, percentage } = described.routing;
  const routes = rollout.strategy !== 'Manual';
  // Whatever becomes of the target, a build that the spec has left gets no more new work.
  if (routes && ramping !== null && (buildID ? ![ramping, current].includes(buildID) : ramping === left)) {
    const step = { move: CLEAR_RAMP, what: `loses its ramp: the target is ${buildID ?? 'another build'}` };
    return yield* take(view, rolling, ramping, step, left ? view.state.worker?.cause : undefined);
  }
  if (buildID === undefined) return undefined;

  const target = findBuild(view.state, buildID);
  const isUpToDate =
    target?.spec && target.spec.revision === spec?.revision && same(target.spec.endpoint, endpoint);
  if (!isUpToDate || (isDoubted(verdicts, target) && !isHalfRouted(described, buildID))) return undefined;
  if (current !== buildID)
    return view.state.rollout?.phase === 'Paused' ? undefined : yield* advance(view, rolling, target);
  if (!routes || (ramping === null && percentage === 0)) return undefined;
  const what = 'takes all traffic: it is the target and already Current';
  const message = `Build ${buildID} is Current, and the ramp beside it is being cleared.`;
  return (yield* take(view, rolling, buildID, { move: CLEAR_RAMP, what })) ?? { reason: 'Ramping', message };
}
