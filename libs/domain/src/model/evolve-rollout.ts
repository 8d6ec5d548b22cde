import type { DomainEvent } from '#contracts';
import { causeOf } from './cause.js';
import type { RolloutState, WorkerState } from './state.js';

/** `state` is from before the event. */
export function evolveRollout(state: WorkerState, event: DomainEvent): RolloutState | null {
  const { rollout, routing, target, worker } = state;
  const cause = causeOf(event);
  const settled = { step: null, pausedBy: null };
  switch (event.type) {
    case 'TargetChanged':
      return { ...settled, phase: routing?.current === event.data.to ? 'Complete' : 'Waiting', cause };
    case 'RolloutChanged':
      return rollout && { ...rollout, ...event.data };
    case 'RoutingChanged': {
      const phase = event.data.current === target ? 'Complete' : 'Waiting';
      if (!rollout || (phase === 'Waiting' && rollout.phase !== 'Complete')) return rollout;
      const isUndone = rollout.phase === 'Complete' && event.actor.source !== 'slipway';
      return { ...settled, phase, cause: isUndone ? cause : rollout.cause };
    }
    case 'WorkerObserved':
      // A build that waited under Manual is moved by the edit that ends that.
      return rollout && event.data.strategy !== worker?.strategy ? { ...rollout, cause } : rollout;
    case 'WorkerDeleted':
    case 'HistoryGapDetected':
      return null;
    default:
      return rollout;
  }
}
