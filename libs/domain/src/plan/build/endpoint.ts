import type { TemporalEndpoint, WorkerProblem } from '#contracts';
import { same } from '../../data/digest.js';
import { placeOf } from '../../model/build-spec.js';
import { isAwaited, read } from '../../model/read.js';
import type { Precondition, Stage, View } from '../../model/stage.js';
import { type Build, effectiveStatus } from '../../model/state.js';

/** Where a build's pods should poll. */
export interface Relocation {
  endpoint: TemporalEndpoint;
  /** Must hold at the moment that the pods are moved. */
  requires?: Precondition;
  problem?: WorkerProblem;
}

/** Moving pods to another server or namespace would leave whatever is pinned to them without a worker. */
function* relocate(
  view: View,
  buildID: string,
  from: TemporalEndpoint,
  to: TemporalEndpoint,
): Stage<Relocation> {
  const { value: count } = yield* read(view, { about: 'pinned', endpoint: from, buildID }, 'resync');
  if (count === 0) return { endpoint: to, requires: { type: 'unpinned', endpoint: from, buildID } };
  const why = count
    ? 'it has running pinned workflows there'
    : 'its pinned workflows there are not counted yet';
  const message =
    `Build ${buildID} stays on ${placeOf(from)}: ${why}. ` +
    `Change the pod template to start a new build on ${placeOf(to)}.`;
  return { endpoint: from, problem: { reason: 'PlanGenerationFailed', message } };
}

/** Follows the endpoint that the worker has `asked` for, as far as is safe. Nothing while a reading is awaited. */
export function* followEndpoint(
  view: View,
  build: Build,
  own: TemporalEndpoint,
  asked: TemporalEndpoint,
  isTarget: boolean,
): Stage<Relocation | undefined> {
  const status = effectiveStatus(build);
  const isSamePlace = placeOf(own) === placeOf(asked);
  // The same Connection with other credentials: the old ones may be about to stop working.
  const rekeyed = same(own.ref, asked.ref) && isSamePlace;
  if (same(own, asked) || !(isTarget || status === 'Current' || rekeyed)) return { endpoint: own };
  if (isTarget && status === 'NotRegistered') return { endpoint: asked };

  const there = yield* read(view, { about: 'deployment', endpoint: asked }, 'idle');
  const here = yield* read(view, { about: 'deployment', endpoint: own }, 'idle');
  if (isAwaited(there) || isAwaited(here)) return undefined;
  // Pods that work are not moved to a connection that does not.
  if (there.problem) return { endpoint: own };
  // Two addresses can be one server. Then both know the build, as created at the same moment.
  const [moved, known] = [there, here].map(({ value }) =>
    value?.versions.find((v) => v.buildID === build.buildID),
  );
  const isSameServer =
    own.temporalNamespace === asked.temporalNamespace &&
    moved &&
    (here.problem ?? known?.createdAt === moved.createdAt);
  if (isSamePlace || isSameServer) return { endpoint: asked };
  return isTarget ? yield* relocate(view, build.buildID, own, asked) : { endpoint: own };
}
