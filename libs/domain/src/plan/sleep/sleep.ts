import { type Actor, type Demand, type TemporalEndpoint } from '#contracts';
import { isWanted } from '../../model/brake.js';
import { TEMPORAL } from '../../model/cause.js';
import { replicasOf } from '../../model/deployment.js';
import type { Lull } from '../../model/evidence.js';
import { HELD_FOR, heldUntil } from '../../model/hold.js';
import { isAwaited, read } from '../../model/read.js';
import type { Answer } from '../../model/readings.js';
import { reportedVersions } from '../../model/reported.js';
import { deploymentsOf, type Output, record, type Stage, type View } from '../../model/stage.js';
import { type Build, effectiveStatus, isRouted } from '../../model/state.js';
import { sleepAfterOf, type Worker } from '../../model/worker.js';
import { confirmQuiet, isQuiet } from '../../observe/demand.js';
import { isDoubted, type Verdicts } from '../../observe/idle.js';
import { awaitSleep, type Wait } from './lull.js';

/** `isUndecided`: it stays as it is, until a reading says whether it should have pods. */
export type Rest = Wait & { isUndecided?: boolean };

/** By Build ID. */
export type Rests = ReadonlyMap<string, Rest>;

const IN_DOUBT = 'Temporal cannot say whether tasks wait for it';

function maySleep({ state }: View, build: Build): boolean {
  const isInUse = isWanted(state, build.buildID) || state.moves.some(({ to }) => to === build.buildID);
  return effectiveStatus(build) === 'Draining' && !isInUse && !build.abandoned;
}

function hasPods(view: View, { buildID }: Build): boolean {
  return deploymentsOf(view, buildID).some((live) => replicasOf(live) > 0);
}

export function waking(
  buildID: string,
  reason: string,
  { actor, until }: { actor?: Actor; until?: number } = {},
): Output {
  return record(
    'BuildWoke',
    { reason, until: until ? new Date(until).toISOString() : null },
    { buildID, actor },
  );
}

function reasonToWake({ value: demand, problem }: Answer<Demand | null>): string | undefined {
  if (problem ?? demand === null) return IN_DOUBT;
  if (demand?.backlog) return 'tasks wait for it';
  return demand?.recent ? 'a query or a task has come for it' : undefined;
}

/** Why it wakes, whatever Temporal says. */
function orderToWake(view: View, build: Build, worker: Worker | undefined): Output | undefined {
  const { state, evidence } = view;
  const { buildID, cause, sizes } = build;
  if (isWanted(state, buildID) || isRouted(effectiveStatus(build))) {
    const { actor } = (buildID === state.target && state.rollout?.cause) || cause;
    return waking(buildID, 'it is in use again', { actor });
  }
  if (worker?.sleepAfter === null)
    return waking(buildID, 'the worker no longer has sleepAfter', { actor: state.worker?.cause.actor });
  if (!hasPods(view, build)) return undefined;
  const raise = sizes.find(({ raised }) => raised)?.raised;
  if (raise) return waking(buildID, 'it was raised by hand', { actor: raise.actor, until: heldUntil(build) });
  // Only the leader that saw it idle takes its pods. To any other, they may be at work.
  return evidence.lulls?.has(buildID) ? undefined : waking(buildID, 'it has pods');
}

function* whileAsleep(view: View, build: Build, endpoint: TemporalEndpoint, sleepAfter: number): Stage<Rest> {
  const { buildID, cause } = build;
  const { lull, isOver } = hasPods(view, build) ? yield* awaitSleep(view, build, endpoint, sleepAfter) : {};
  const reason =
    reasonToWake(yield* read(view, { about: 'demand', endpoint, buildID }, 'wake')) ??
    (lull && lull.since > cause.at ? 'its workers report a task' : undefined);
  if (!reason) return { lull, isUndecided: hasPods(view, build) && !isOver };
  // Nothing else gives pods to a build that has drained in its sleep, or whose status is not known.
  const until = effectiveStatus(build) === 'Draining' ? undefined : view.now + HELD_FOR;
  yield waking(buildID, reason, { actor: TEMPORAL, until });
  return {};
}

function* whileAwake(
  view: View,
  build: Build,
  endpoint: TemporalEndpoint,
  sleepAfter: number,
  doubted: boolean,
): Stage<Rest> {
  const { buildID } = build;
  if (hasPods(view, build)) {
    const wait = yield* awaitSleep(view, build, endpoint, sleepAfter);
    if (wait.isOver && !doubted && (yield* confirmQuiet(view, endpoint, buildID)))
      yield record('BuildSlept', { reason: 'it has had no task for its sleepAfter' }, { buildID });
    return wait;
  }
  // Someone has stopped its pods, or the history of its sleep is lost.
  if (doubted || !view.live.has(buildID) || heldUntil(build) > view.now) return {};
  const demand = yield* read(view, { about: 'demand', endpoint, buildID }, 'wake');
  if (isQuiet(demand.value))
    yield record('BuildSlept', { reason: 'it has neither pods nor tasks' }, { buildID });
  return { isUndecided: isAwaited(demand) };
}

/** Its history is lost and Temporal is silent, so only the worker's status tells that its 0 pods may be sleep. */
function mayBeAsleep(view: View, verdicts: Verdicts, build: Build): boolean {
  const { buildID } = build;
  const isUnknown = effectiveStatus(build) === null && verdicts.get(buildID) === 'doubted';
  return (
    isUnknown &&
    view.live.has(buildID) &&
    !hasPods(view, build) &&
    heldUntil(build) <= view.now &&
    reportedVersions(view.worker).some((own) => own.buildID === buildID && own.status === 'Draining')
  );
}

/** Records which builds fall asleep and which wake. `worker` is absent while its spec is invalid: then none falls asleep. */
export function* planSleep(view: View, verdicts: Verdicts, worker: Worker | undefined): Stage<Rests> {
  const rests = new Map<string, Rest>();
  for (const build of view.state.builds) {
    const { buildID, spec, asleep } = build;
    if (!spec) continue;
    const order = asleep ? orderToWake(view, build, worker) : undefined;
    const sleepAfter = worker?.sleepAfter ?? 0;
    if (order) yield order;
    else if (asleep) rests.set(buildID, yield* whileAsleep(view, build, spec.endpoint, sleepAfter));
    else if (sleepAfterOf(view.worker) && mayBeAsleep(view, verdicts, build))
      yield waking(buildID, IN_DOUBT, { actor: TEMPORAL, until: view.now + HELD_FOR });
    else if (sleepAfter > 0 && maySleep(view, build))
      rests.set(
        buildID,
        yield* whileAwake(view, build, spec.endpoint, sleepAfter, isDoubted(verdicts, build)),
      );
  }
  return rests;
}

export function withUndecided(verdicts: Verdicts, rests: Rests): Verdicts {
  const undecided = [...rests].filter(([, rest]) => rest.isUndecided);
  return new Map([...verdicts, ...undecided.map(([buildID]) => [buildID, 'awaited'] as const)]);
}

export function lullsOf(rests: Rests): Map<string, Lull> {
  return new Map([...rests].flatMap(([buildID, { lull }]) => (lull ? [[buildID, lull]] : [])));
}
