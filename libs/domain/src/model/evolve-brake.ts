import type { Brake, DomainEvent } from '#contracts';
import { brakeOf, hasFailed } from './brake.js';
import { causeOf } from './cause.js';
import type { BuildBrake, WorkerState } from './state.js';

/** A brake outlives its build, since the spec may ask for that build again. */
const MOST_REMEMBERED = 200;

function brakeAfter(before: Brake | undefined, event: DomainEvent): Brake | undefined {
  // Its time orders it against the mark on the Deployment, so it rises even when the clock does not.
  const at = Math.max(event.occurredAt, (before?.at ?? 0) + 1);
  const { routedAt = 0, forgivenAt = 0, retriedAfter = 0 } = before ?? {};
  const kept = { reason: 'Command', actor: event.actor, at, routedAt, forgivenAt, retriedAfter } as const;
  switch (event.type) {
    case 'RolloutPaused':
    case 'RolloutAborted': {
      const { checks: _checks, ...stop } = event.data;
      return { ...kept, ...stop, state: event.type === 'RolloutPaused' ? 'Paused' : 'Aborted' };
    }
    case 'RolloutResumed':
      return { ...kept, ...event.data, state: 'Released', forgivenAt: hasFailed(before) ? at : forgivenAt };
    case 'RolloutRetried':
      return { ...kept, ...event.data, state: 'Released', forgivenAt: at, retriedAfter: event.data.routedAt };
    case 'BrakeFound':
      return event.data;
    default:
      return undefined;
  }
}

export function evolveBrakes(state: WorkerState, event: DomainEvent): BuildBrake[] {
  if (event.type === 'WorkerDeleted') return [];
  const { buildID } = event;
  const brake = brakeAfter(brakeOf(state, buildID), event);
  if (!brake || buildID === null) return state.brakes;
  const others = state.brakes.filter((other) => other.buildID !== buildID);
  return [...others, { ...brake, buildID, cause: causeOf(event) }].slice(-MOST_REMEMBERED);
}
