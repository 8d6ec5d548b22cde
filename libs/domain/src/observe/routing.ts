import type { Actor, DeploymentDescription, Routing, TemporalEndpoint } from '#contracts';
import { same } from '../data/digest.js';
import { SLIPWAY, TEMPORAL } from '../model/cause.js';
import { read } from '../model/read.js';
import type { Answer } from '../model/readings.js';
import type { Settings } from '../model/snapshot.js';
import { record, type Stage, type View } from '../model/stage.js';

/** Whoever last changed the routing. Temporal knows Slipway only as one identity among others. */
export function routerOf({ lastModifier }: DeploymentDescription, { identity }: Settings): Actor {
  return lastModifier === identity ? SLIPWAY : { ...TEMPORAL, name: lastModifier || null };
}

export function routedAt({ currentChangedAt, rampingChangedAt, percentageChangedAt }: Routing): number {
  return Math.max(currentChangedAt ?? 0, rampingChangedAt ?? 0, percentageChangedAt ?? 0);
}

export function* observeRouting(
  view: View,
  endpoint: TemporalEndpoint | undefined,
): Stage<Answer<DeploymentDescription | null>> {
  const answer = endpoint && (yield* read(view, { about: 'deployment', endpoint }, 'idle'));
  if (!answer?.value) return answer ?? {};
  const { routing, manager } = answer.value;
  const facts = {
    current: routing.current,
    ramping: routing.ramping,
    percentage: routing.percentage,
    manager,
  };
  const before = view.state.routing ?? { current: null, ramping: null, percentage: 0, manager: '' };
  if (!same(facts, before)) {
    const moved = routedAt(routing) > 0 && !same({ ...facts, manager: '' }, { ...before, manager: '' });
    const occurredAt = moved ? Math.min(routedAt(routing), view.now) : view.now;
    yield record('RoutingChanged', facts, { occurredAt, actor: routerOf(answer.value, view.settings) });
  }
  return answer;
}
