import type { Actor, Envelope } from '#contracts';

export const SLIPWAY: Actor = { source: 'slipway', name: null };
export const TEMPORAL: Actor = { source: 'temporal', name: null };
/** Kubernetes does not say who deleted an object. */
export const UNKNOWN_WRITER: Actor = { source: 'kubernetes', name: null };

/** The event that made something so, for the intents that follow from it. */
export interface Cause {
  version: number;
  actor: Actor;
  at: number;
}

export function causeOf({ version, actor, occurredAt }: Envelope): Cause {
  return { version, actor, at: occurredAt };
}

export function latestCause(...causes: (Cause | null | undefined)[]): Cause | undefined {
  return causes.reduce<Cause | undefined>((a, b) => (b && (!a || b.version > a.version) ? b : a), undefined);
}
