import type { Demand, TemporalEndpoint } from '#contracts';
import { readFresh } from '../model/read.js';
import type { Stage, View } from '../model/stage.js';
import { routedStatus } from './version-status.js';

/** Temporal has said that no task waits, and that none has come lately. */
export function isQuiet(demand: Demand | null | undefined): demand is Demand {
  return Boolean(demand && !demand.backlog && !demand.recent);
}

/** The check that comes just before a sleeping build loses its pods. */
export function* confirmQuiet(view: View, endpoint: TemporalEndpoint, buildID: string): Stage<boolean> {
  // This one is rationed, so it goes first and the description is the latest.
  const demand = yield* readFresh(view, { about: 'demand', endpoint, buildID });
  if (!isQuiet(demand.value)) return false;
  const { value: described } = yield* readFresh(view, { about: 'deployment', endpoint }, demand.askedAt);
  return described ? routedStatus(described.routing, buildID) === undefined : false;
}
