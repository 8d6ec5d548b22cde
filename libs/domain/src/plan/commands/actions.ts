import type { Actor, RolloutAction, Stop } from '#contracts';
import { SECOND } from '../../data/time.js';
import { commandLine } from '../../model/advice.js';
import { hasFailed } from '../../model/brake.js';
import { availableSince } from '../../model/deployment.js';
import { eachDeployment, type Output, record, type Stage, type View } from '../../model/stage.js';
import { type BuildBrake, hasRunningGate, type RolloutState } from '../../model/state.js';
import { routedAt } from '../../observe/routing.js';
import { stepBeganAt } from '../rollout/progress.js';
import { isPolling, otherManager, type Routed } from '../rollout/routing.js';
import { predecessorOf } from '../rollout/succession.js';
import { done, rejected, type Request, type Ruling, saidBy } from './ruling.js';

/** A command that is for the build of the present rollout. */
export interface Order extends Request {
  progress: RolloutState;
  brake: BuildBrake | undefined;
  /** Absent while Temporal cannot be read, or knows no build of the worker. */
  routed: Routed | undefined;
}

/** It gives no ruling while a reading is awaited. */
type Action = (view: View, order: Order) => Stage<Ruling | undefined>;

const wasAborted = (view: View, { buildID }: Order): Ruling =>
  rejected(`Build ${buildID} is aborted. ${commandLine(view, 'retry')} starts it again.`);

function byOrder({ buildID, actor }: Order): { buildID: string; actor: Actor } {
  return { buildID, actor };
}

function stopBy({ state, now, evidence: { latest } }: View, order: Order): Stop {
  const { buildID, progress, routed } = order;
  const { checks } = latest?.rollout === progress.cause.version ? latest : progress;
  return {
    reason: 'Command',
    message: saidBy(order),
    checks: buildID === state.target ? checks : [],
    routedAt: routed ? routedAt(routed.described.routing) : now,
  };
}

const resumed = (order: Order): Output =>
  record('RolloutResumed', { message: saidBy(order) }, byOrder(order));

function* pause(view: View, order: Order): Stage<Ruling> {
  const { buildID, brake, progress } = order;
  if (brake?.state === 'Aborted') return wasAborted(view, order);
  if (brake?.state === 'Paused') return done(`Build ${buildID} was paused already.`);
  if (progress.phase === 'Complete')
    return rejected(
      `The rollout of build ${buildID} is complete. ${commandLine(view, 'abort')} goes back from it.`,
    );
  yield record('RolloutPaused', stopBy(view, order), byOrder(order));
  return done(`Build ${buildID} is paused.`);
}

function* resume(view: View, order: Order): Stage<Ruling> {
  const { buildID, brake } = order;
  if (brake?.state === 'Aborted') return wasAborted(view, order);
  if (brake?.state !== 'Paused') return rejected(`Build ${buildID} is not paused.`);
  yield resumed(order);
  return done(`Build ${buildID} goes on.`);
}

function* abort(view: View, order: Order): Stage<Ruling> {
  const { buildID, brake, routed } = order;
  if (brake?.state === 'Aborted') return done(`Build ${buildID} was aborted already.`);
  const isCurrent = routed?.described.routing.current === buildID;
  const wayBack = isCurrent ? predecessorOf(view.state, routed.described) : undefined;
  if (isCurrent && !wayBack) {
    const why = 'there is no earlier build to return to: that is gone, stopped, or was rolled back from';
    return rejected(`Build ${buildID} is Current, and ${why}. Deploy another.`);
  }
  yield record('RolloutAborted', stopBy(view, order), byOrder(order));
  const { current, ramping } = view.state.routing ?? {};
  const isRouted = buildID === current || buildID === ramping;
  const obstacle = routed ? (yield* otherManager(view, routed))?.message : 'Temporal cannot be read.';
  if (isRouted && obstacle) return done(`Build ${buildID} is aborted, but still takes work. ${obstacle}`);
  return done(
    `Build ${buildID} is aborted.${wayBack ? ` Routing returns to ${wayBack} once that is at strength.` : ''}`,
  );
}

function* retry(view: View, order: Order): Stage<Ruling> {
  const { buildID, brake } = order;
  if (brake?.state !== 'Aborted' && !hasFailed(brake) && view.state.readiness?.reason !== 'GateFailed')
    return rejected(`Build ${buildID} is not aborted, and neither a gate nor a check of it has failed.`);
  const { message, routedAt: after } = stopBy(view, order);
  yield record('RolloutRetried', { message, routedAt: after }, byOrder(order));
  return done(`Build ${buildID} starts again.`);
}

/** Why a Promote of one step has no step to end. */
function lackOfStep({ buildID, progress, createdAt }: Order, { described }: Routed): string | undefined {
  if (progress.step === null)
    return `Build ${buildID} has begun no step. A full Promote passes over all of them.`;
  // Kubernetes rounds times down to the second.
  const isForEarlier = progress.step > 1 && createdAt + SECOND < stepBeganAt(described.routing);
  return isForEarlier ? `Step ${progress.step} began after this command was made.` : undefined;
}

function* promote(view: View, order: Order): Stage<Ruling | undefined> {
  const { buildID, brake, progress, routed } = order;
  const { worker, readiness } = view.state;
  if (brake?.state === 'Aborted') return wasAborted(view, order);
  if (progress.phase === 'Complete') return rejected(`Build ${buildID} is Current already.`);
  if (progress.phase === 'Watching') {
    if (brake?.state === 'Paused') yield resumed(order);
    yield record('RolloutChanged', { phase: 'Complete', step: null }, byOrder(order));
    return done(`Build ${buildID} is no longer watched.`);
  }
  if (readiness?.reason === 'GateFailed' || readiness?.reason === 'InvalidSpec')
    return rejected(`Build ${buildID} cannot be promoted while the worker shows ${readiness.reason}.`);
  const hasPods = eachDeployment(view, buildID, (live) => availableSince(live) !== undefined);
  const polls = routed !== undefined && hasPods && (yield* isPolling(view, routed, buildID));
  if (polls === undefined) return undefined;
  if (!routed || !polls) return rejected(`Build ${buildID} has no pollers that Temporal knows of.`);

  const full = order.full === true || worker?.strategy !== 'Progressive';
  const obstacle =
    (yield* otherManager(view, routed))?.message ?? (full ? undefined : lackOfStep(order, routed));
  if (obstacle) return rejected(obstacle);
  if (brake?.state === 'Paused') yield resumed(order);
  if (!progress.promotion?.full) yield record('PromotionRequested', { full }, byOrder(order));
  const when = hasRunningGate(view.state) && progress.step === null ? ' once its gate has passed' : '';
  return done(
    full ? `Build ${buildID} is promoted${when}.` : `Step ${progress.step} of build ${buildID} is ended.`,
  );
}

export const ACTIONS: Record<RolloutAction, Action> = {
  Pause: pause,
  Resume: resume,
  Promote: promote,
  Abort: abort,
  Retry: retry,
};
