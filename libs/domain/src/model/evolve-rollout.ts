import type { DomainEvent } from '#contracts';
import { toggled } from '../data/spells.js';
import { brakeOf } from './brake.js';
import { type Cause, causeOf } from './cause.js';
import { hasRunningGate, type RolloutState, type WorkerState } from './state.js';

function begun({ routing }: WorkerState, buildID: string | null, cause: Cause): RolloutState {
  return {
    phase: routing?.current === buildID ? 'Complete' : 'Waiting',
    step: null,
    cause,
    startedAt: cause.at,
    promotion: null,
    awaitsApproval: false,
    wasWatched: false,
    pauses: [],
    waits: [],
    checks: [],
  };
}

function rerouted(state: WorkerState, rollout: RolloutState, event: DomainEvent): RolloutState {
  const isCurrent = state.routing?.current === state.target;
  if (isCurrent === (rollout.phase === 'Complete' || rollout.phase === 'Watching')) return rollout;
  if (isCurrent) return { ...rollout, phase: 'Complete', step: null, promotion: null, awaitsApproval: false };
  const undone = { ...begun(state, state.target, causeOf(event)), checks: rollout.checks };
  return event.actor.source === 'slipway' ? { ...undone, cause: rollout.cause } : undone;
}

function progressed(state: WorkerState, rollout: RolloutState, event: DomainEvent): RolloutState {
  const isManual = state.worker?.strategy === 'Manual';
  switch (event.type) {
    case 'RoutingChanged':
      return rerouted(state, rollout, event);
    case 'ReadinessChanged': {
      const reasons = isManual ? ['WaitingForPromotion', 'Ramping'] : ['WaitingForApproval'];
      // Under Manual, the wait for a gate has the same reason as that for a person.
      const isGated = isManual && hasRunningGate(state);
      return reasons.includes(event.data.reason) && !isGated ? { ...rollout, awaitsApproval: true } : rollout;
    }
    default:
      if (event.buildID !== state.target) return rollout;
  }
  switch (event.type) {
    case 'BuildRecorded':
      return event.data.origin === 'created' ? { ...rollout, startedAt: event.occurredAt } : rollout;
    case 'RolloutChanged':
      return {
        ...rollout,
        ...event.data,
        promotion: rollout.promotion?.full ? rollout.promotion : null,
        awaitsApproval: isManual && rollout.awaitsApproval,
        wasWatched: event.data.phase === 'Complete',
      };
    case 'ChecksJudged':
      return { ...rollout, ...event.data };
    case 'PromotionRequested':
      return { ...rollout, promotion: { ...event.data, cause: causeOf(event) }, awaitsApproval: false };
    case 'RolloutPaused':
    case 'RolloutAborted':
      return { ...rollout, promotion: null, checks: event.data.checks };
    case 'RolloutResumed':
      // A deadline that has passed would stop it again at once.
      return brakeOf(state, state.target)?.reason === 'DeadlineExceeded'
        ? { ...rollout, startedAt: event.occurredAt }
        : rollout;
    case 'RolloutRetried':
      return begun(state, state.target, causeOf(event));
    default:
      return rollout;
  }
}

function rolloutAfter(before: WorkerState, after: WorkerState, event: DomainEvent): RolloutState | null {
  const { rollout } = before;
  switch (event.type) {
    case 'TargetChanged':
      return begun(after, after.target, causeOf(event));
    case 'DrainStarted':
    case 'WorkerDeleted':
    case 'HistoryGapDetected':
      return null;
    case 'WorkerObserved':
      // A build that waited under Manual is moved by the edit that ends that.
      return rollout && event.data.strategy !== before.worker?.strategy
        ? { ...rollout, cause: causeOf(event), awaitsApproval: false }
        : rollout;
    default:
      return rollout && progressed({ ...after, brakes: before.brakes }, rollout, event);
  }
}

/** `after` has the event folded into all but the rollout. */
export function evolveRollout(
  before: WorkerState,
  after: WorkerState,
  event: DomainEvent,
): RolloutState | null {
  const rollout = rolloutAfter(before, after, event);
  if (!rollout) return null;
  const brake = brakeOf(after, after.target);
  const isPaused = brake?.state === 'Paused';
  const needsPerson = isPaused || rollout.awaitsApproval || after.readiness?.reason === 'GateFailed';
  return {
    ...rollout,
    pauses: toggled(rollout.pauses, isPaused, brake?.at ?? event.occurredAt),
    waits: toggled(rollout.waits, needsPerson, event.occurredAt),
  };
}
