import {
  type Actor,
  CommandSpec,
  describeErrors,
  fieldErrors,
  type KubeObject,
  type RolloutAction,
  stringAt,
} from '#contracts';
import { HOUR, MINUTE, parseTime } from '../../data/time.js';
import { brakeOf } from '../../model/brake.js';
import { lastWriter } from '../../model/managed-fields.js';
import { reached, record, type Stage, type View } from '../../model/stage.js';
import { COMMANDS_REMEMBERED, findBuild } from '../../model/state.js';
import { deleting } from '../intents/writes.js';
import type { Routed } from '../rollout/routing.js';
import { ACTIONS } from './actions.js';
import { reportedMoves, startMove } from './move.js';
import { rejected, type Request, type Ruling } from './ruling.js';
import { wake } from './wake.js';

const EXPIRES_AFTER = 10 * MINUTE;
const KEPT_FOR = 24 * HOUR;

export function isFinished(command: KubeObject): boolean {
  return ['Done', 'Rejected'].includes(stringAt(command, 'status', 'phase') ?? '');
}

function createdAt({ metadata }: KubeObject): number {
  return parseTime(metadata.creationTimestamp) ?? 0;
}

/** Within one second, resource versions tell the order. */
export function byCreation(a: KubeObject, b: KubeObject): number {
  return (
    createdAt(a) - createdAt(b) || Number(a.metadata.resourceVersion) - Number(b.metadata.resourceVersion)
  );
}

/** Those that have yet to be decided, oldest first. So few that the state remembers each until its status is written. */
export function openCommands({ commands, state }: View): KubeObject[] {
  const isMoving = ({ metadata }: KubeObject): boolean => state.moves.some(({ uid }) => uid === metadata.uid);
  const unfinished = commands
    .filter((command) => !isFinished(command) && !isMoving(command))
    .toSorted(byCreation);
  const open = unfinished.filter(({ metadata }) => !state.commands.some(({ uid }) => uid === metadata.uid));
  return unfinished.length > open.length + COMMANDS_REMEMBERED / 4
    ? []
    : open.slice(0, COMMANDS_REMEMBERED / 4);
}

/** The admission policy vouches for `requestedBy`. A field manager is whatever its client says. */
function requesterOf(command: KubeObject): Actor {
  const { name: manager } = lastWriter(command, ['spec']);
  return {
    source: 'kubernetes',
    name: stringAt(command, 'spec', 'requestedBy') || (manager && `unverified:${manager}`),
  };
}

function* steer(
  view: View,
  action: RolloutAction,
  request: Request,
  routed?: Routed,
): Stage<Ruling | undefined> {
  const { state, name } = view;
  const { buildID } = request;
  // The spec may have moved on from a Current build that is still being watched.
  const abortsWatched =
    action === 'Abort' && buildID === state.routing?.current && state.builds.some(({ standby }) => standby);
  if ((buildID !== state.target && !abortsWatched) || !state.rollout)
    return rejected(
      `Build ${buildID} is not the target of ${name}, which is ${state.target ?? 'not known yet'}.`,
    );
  return yield* ACTIONS[action](view, {
    ...request,
    progress: state.rollout,
    brake: brakeOf(state, buildID),
    routed,
  });
}

function* rule(view: View, command: KubeObject, routed?: Routed): Stage<Ruling | 'started' | undefined> {
  const { state, settings, name, now } = view;
  const { data: spec, error } = CommandSpec.safeParse(command.spec);
  if (!spec) return rejected(describeErrors(fieldErrors(error, 'spec')));
  const { action, buildID } = spec;
  if (settings.mode === 'companion')
    return rejected("Slipway runs in companion mode, where rollouts are the official controller's.");
  const isForOldBuild = action === 'Wake' || action === 'MoveWorkflows';
  if (!state.worker || (state.worker.deletion && !(isForOldBuild && state.drain === 'running')))
    return rejected(`WorkerDeployment ${name} ${state.worker ? 'is being deleted' : 'does not exist'}.`);
  // It is never too late to stop, or to go on with what has begun.
  const expires = action !== 'Pause' && action !== 'Abort' && reportedMoves(command) === undefined;
  if (expires && now - createdAt(command) > EXPIRES_AFTER)
    return rejected('It has expired: it was first seen more than 10 minutes after it was made.');

  const request = { ...spec, actor: requesterOf(command), createdAt: createdAt(command) };
  if (!isForOldBuild) return yield* steer(view, action, request, routed);
  const build = findBuild(state, buildID);
  if (!build) return rejected(`${name} has no build ${buildID}.`);
  return yield* action === 'Wake' ? wake(view, request, build) : startMove(view, request, build, command);
}

/** Its effect and the record that it was handled are one append, so it takes effect once. False while it must wait. */
export function* decideCommand(view: View, command: KubeObject, routed?: Routed): Stage<boolean> {
  const ruling = yield* rule(view, command, routed);
  if (!ruling || ruling === 'started') return ruling === 'started';
  const { uid, name } = command.metadata;
  const { action = '', full = false, reason = null, buildID = null } = command.spec as Partial<CommandSpec>;
  const facts = { uid, name, action, full, reason, ...ruling };
  yield record('CommandHandled', facts, { buildID, actor: requesterOf(command) });
  return true;
}

export function* expireCommands({ commands, now }: View): Stage {
  for (const command of commands.filter(isFinished)) {
    const finishedAt = parseTime(stringAt(command, 'status', 'finishedAt')) ?? createdAt(command);
    if (command.metadata.deletionTimestamp || !(yield* reached(finishedAt + KEPT_FOR, now))) continue;
    const reason = 'The command ended 24 hours ago. The history keeps it.';
    yield { want: { ...deleting(command), buildID: null, reason, cause: undefined } };
  }
}
