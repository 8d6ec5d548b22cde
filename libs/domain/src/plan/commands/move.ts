import { filterProblem, type KubeObject, numberAt, stringAt } from '#contracts';
import { isAborted } from '../../model/brake.js';
import { placeOf } from '../../model/build-spec.js';
import { availableSince } from '../../model/deployment.js';
import { eachDeployment, record, type Stage, type View } from '../../model/stage.js';
import { type Build, findBuild } from '../../model/state.js';
import { isPolling } from '../rollout/routing.js';
import { rejected, type Request, type Ruling } from './ruling.js';

/** Why workflows must not be given to this build, as far as the cluster and the history tell. */
export function unfitness(view: View, buildID: string): string | undefined {
  const build = findBuild(view.state, buildID);
  if (!build) return `${view.name} has no build ${buildID}.`;
  if (isAborted(view.state, buildID)) return `Build ${buildID} is aborted.`;
  const isLeaving =
    build.asleep || build.abandoned || (build.sunsetSince !== null && build.awakeUntil <= view.now);
  const hasPods = eachDeployment(view, buildID, (live) => availableSince(live) !== undefined);
  return hasPods && !isLeaving
    ? undefined
    : `Build ${buildID} has no pollers: it has no ready pods, or is losing them.`;
}

/** The count in the status of a move that has begun. It outlives the database. */
export function reportedMoves(command: KubeObject | undefined): number | undefined {
  return numberAt(command, 'status', 'moved');
}

/** A restored backup knows less of a move than its status does. */
export function* catchUpMoves({ state, commands }: View): Stage {
  for (const { uid, name, reason, to, query, limit, dryRun, buildID, cause, moved: known } of state.moves) {
    const moved = reportedMoves(commands.find(({ metadata }) => metadata.uid === uid)) ?? 0;
    const facts = { uid, name, reason, to, query, limit, dryRun, moved };
    if (moved > known) yield record('MoveStarted', facts, { buildID, actor: cause.actor });
  }
}

/** Starts a move, which goes on while later commands are decided. It gives nothing while a reading is awaited. */
export function* startMove(
  view: View,
  request: Request,
  from: Build,
  command: KubeObject,
): Stage<Ruling | 'started' | undefined> {
  const { buildID, actor, reason = null, limit = null, dryRun = false } = request;
  const query = request.query?.trim() ?? null;
  // It may come from a variable that was never set, and must not then select every workflow.
  if (query === '') return rejected('The query is blank. Leave it out to move all workflows.');
  const problem = query && filterProblem(query);
  if (problem) return rejected(`The query ${problem}.`);

  const to = request.toBuildID ?? stringAt(command, 'status', 'toBuildID') ?? view.state.routing?.current;
  if (!to) return rejected(`${view.name} has no Current build. Name the build to move to.`);
  if (to === buildID) return rejected(`Build ${buildID} is the one to move to, too.`);
  const unfit = unfitness(view, to);
  const endpoint = findBuild(view.state, to)?.spec?.endpoint;
  if (unfit !== undefined || !endpoint) return rejected(unfit ?? `Build ${to} is not known yet.`);
  if (from.spec?.endpoint.temporalNamespace !== endpoint.temporalNamespace)
    return rejected(`Build ${to} polls ${placeOf(endpoint)}, and the workflows of ${buildID} are not there.`);
  const polls = yield* isPolling(view, { endpoint }, to);
  if (polls === undefined) return undefined;
  if (!polls) return rejected(`Build ${to} has no pollers that Temporal knows of.`);

  const { uid, name } = command.metadata;
  const moved = reportedMoves(command) ?? 0;
  yield record('MoveStarted', { uid, name, reason, to, query, limit, dryRun, moved }, { buildID, actor });
  return 'started';
}
