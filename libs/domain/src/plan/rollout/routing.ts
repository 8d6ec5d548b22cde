import type { DeploymentDescription, Rollout, TemporalEndpoint, WorkerProblem } from '#contracts';
import type { Cause } from '../../model/cause.js';
import { expectChange, read, readFresh } from '../../model/read.js';
import type { Stage, View } from '../../model/stage.js';
import { standingWith } from '../intents/manager.js';
import { type Move, releasing, rerouting, temporalDeployment } from '../intents/writes.js';

/** The worker's deployment in Temporal. */
export interface Routed {
  endpoint: TemporalEndpoint;
  described: DeploymentDescription;
}

/** With how the worker's spec says to move it. */
export interface Rolling extends Routed {
  rollout: Rollout;
}

/** A write, with what it does to the build in words. */
export interface RoutingStep {
  buildID: string;
  move: Move;
  what: string;
  cause: Cause | undefined;
}

export type Held = Stage<WorkerProblem | undefined>;

/** Not under Manual, nor while the spec cannot be read. */
export function ownsRouting({ state }: View): boolean {
  return (state.worker?.strategy ?? 'Manual') !== 'Manual';
}

export function* otherManager(view: View, { endpoint, described }: Routed): Held {
  if (standingWith(described.manager, view.settings) !== 'theirs') return undefined;
  // A list of deployments does not show a change of manager.
  yield* read(view, { about: 'deployment', endpoint }, 'resync');
  const message =
    `${described.manager} manages the routing. Release it with "temporal worker deployment manager-identity unset ` +
    `--deployment-name ${temporalDeployment(view).name}", or start Slipway with --take-over-identity.`;
  return { reason: 'ManagedByOther', message };
}

/** Anyone may route a deployment that has no manager, so under Manual that is how it stays. */
export function* take(view: View, routed: Routed, { buildID, move, what, cause }: RoutingStep): Held {
  const held = yield* otherManager(view, routed);
  if (held) return held;
  const standing = standingWith(routed.described.manager, view.settings);
  const claim = standing === 'replaceable' || (standing === 'free' && ownsRouting(view));
  const write = rerouting(view, { ...routed, claim }, move);
  yield { want: { ...write, buildID, reason: `Build ${buildID} ${what}.`, cause } };
  return undefined;
}

/** Under Manual, gives the routing back. True while that is still to be done. */
export function* releaseManager(view: View, routed: Routed): Stage<boolean> {
  const { worker } = view.state;
  if (worker?.strategy !== 'Manual' || standingWith(routed.described.manager, view.settings) !== 'ours')
    return false;
  const reason = "The worker is Manual, so Temporal's own tools may route it.";
  yield { want: { ...releasing(view, routed), buildID: null, reason, cause: worker.cause } };
  return true;
}

/** Whether the build polls just now. There is no answer while that is being asked. */
export function* isPolling(
  view: View,
  { endpoint }: Pick<Routed, 'endpoint'>,
  buildID: string,
): Stage<boolean | undefined> {
  const question = { about: 'pollers', endpoint, buildID } as const;
  const { value: queues, problem } = yield* readFresh(view, question);
  if (!queues) return problem && false;
  if (queues.some(({ versioned }) => versioned)) return true;
  yield* expectChange(view, question);
  return false;
}
