import type { DeploymentDescription, Link, Rollout, WorkerProblem } from '#contracts';
import type { Pass } from '../decide/pass.js';
import { temporalDeployment } from '../decide/writes.js';
import { type Build, latestCause } from '../state/state.js';
import { isRolledOut } from '../versions/live.js';
import { passGate } from './gate.js';
import { standingWith } from './manager.js';
import { routing } from './route.js';
import { isRollback, nextStep, type RoutingStep } from './routing.js';

export interface Rolling {
  rollout: Rollout;
  target: Build;
  link: Link;
  described: DeploymentDescription;
}

/** With no current build, what is not ramped goes to unversioned workers. Without those it would go nowhere. */
function canRampFromUnversioned(pass: Pass, { target, link, described }: Rolling): boolean | undefined {
  if (described.routing.ramping === target.buildID) return true;
  const question = { about: 'pollers' as const, link, buildID: target.buildID };
  const { value: queues } = pass.seen.ask(question, 'now');
  if (queues?.length) return queues.every(({ unversioned }) => unversioned);
  // A deployment lists a version before that version knows its first task queue.
  pass.seen.ask(question, 'brisk');
  return undefined;
}

/** An operator who is told that a build waits for promotion must find it whole in Temporal. */
function awaitTaskQueue(pass: Pass, { target, link }: Rolling): WorkerProblem | undefined {
  if (target.status !== 'Inactive') return undefined;
  const question = { about: 'version' as const, link, buildID: target.buildID };
  const { value: version, problem } = pass.seen.ask(question, 'seldom');
  if (problem || version?.taskQueues.length) return problem;
  pass.seen.ask(question, 'brisk');
  return {
    reason: 'WaitingForPollers',
    message: `Build ${target.buildID} has polled, and Temporal is registering its first task queue.`,
  };
}

function stepOf(pass: Pass, rolling: Rolling): RoutingStep | undefined {
  const { rollout, target, described } = rolling;
  if (rollout.strategy === 'AllAtOnce') return { move: 'promote', why: 'it is available and registered' };
  const ramps = described.routing.current !== null || canRampFromUnversioned(pass, rolling);
  if (ramps === undefined) return undefined;
  return ramps
    ? nextStep(rollout.steps ?? [], described.routing, target.buildID, pass.now)
    : { move: 'promote', why: 'it is the first build' };
}

function take(pass: Pass, rolling: Rolling, step: RoutingStep | undefined): WorkerProblem | undefined {
  const { target, link, described } = rolling;
  const { buildID } = target;
  if (!step) return undefined;
  const standing = standingWith(described.manager, pass.seen.settings);
  if (standing === 'theirs') {
    // A list of deployments does not show a change of manager.
    pass.seen.ask({ about: 'deployment', link }, 'resync');
    const message =
      `${described.manager} manages the routing. Release it with "temporal worker deployment manager-identity unset ` +
      `--deployment-name ${temporalDeployment(pass).name}", or start Slipway with --take-over-identity.`;
    return { reason: 'ManagedByOther', message };
  }
  if (step.move === 'pause') {
    pass.reached(step.until);
    return undefined;
  }
  const [move, outcome] =
    step.move === 'promote'
      ? ([{ type: 'setCurrent', to: buildID }, 'becomes Current'] as const)
      : step.move === 'ramp'
        ? ([
            { type: 'setRamp', to: buildID, percentage: step.percentage },
            `ramps to ${step.percentage}%`,
          ] as const)
        : ([{ type: 'setRamp', to: null, percentage: 0 }, 'takes all traffic'] as const);
  pass.want({
    ...routing(pass, link, described, move, standing !== 'ours'),
    buildID,
    reason: `Build ${buildID} ${outcome}: ${step.why}.`,
    cause: latestCause(pass.state.worker?.cause, target.cause),
  });
  return undefined;
}

/** Moves routing toward the target. Gives what holds it back, unless that is only the target's own readiness. */
export function rollOut(pass: Pass, rolling: Rolling): WorkerProblem | undefined {
  const { rollout, target, link, described } = rolling;
  const { buildID } = target;
  const manual = rollout.strategy === 'Manual';
  if (described.routing.current === buildID) {
    const { ramping, percentage } = described.routing;
    if (manual || (ramping === null && percentage === 0)) return undefined;
    const refused = take(pass, rolling, { move: 'clear-ramp', why: 'it is the target and already Current' });
    const message = `Build ${buildID} is Current, and the ramp beside it is being cleared.`;
    return refused ?? { reason: 'Ramping', message };
  }
  const registered =
    described.versions.some((version) => version.buildID === buildID) && target.status !== 'Created';
  if (!registered || !isRolledOut(pass.deployment(buildID))) return undefined;
  if (!manual && isRollback(described, buildID, pass.now)) {
    return take(pass, rolling, {
      move: 'promote',
      why: 'it was Current within the last hour, so this is a rollback',
    });
  }
  const held = rollout.gate && passGate(pass, rollout.gate, target, link);
  return held ?? (manual ? awaitTaskQueue(pass, rolling) : take(pass, rolling, stepOf(pass, rolling)));
}
