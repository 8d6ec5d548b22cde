import { type Actor, CommandSpec, describeErrors, fieldErrors, type KubeObject, stringAt } from '#contracts';
import { HOUR, MINUTE, parseTime } from '../../data/time.js';
import { brakeOf } from '../../model/brake.js';
import { lastWriter } from '../../model/managed-fields.js';
import { reached, record, type Stage, type View } from '../../model/stage.js';
import { COMMANDS_REMEMBERED } from '../../model/state.js';
import { deleting } from '../intents/writes.js';
import type { Routed } from '../rollout/routing.js';
import { ACTIONS, rejected, type Ruling } from './actions.js';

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
  const unfinished = commands.filter((command) => !isFinished(command)).toSorted(byCreation);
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

function* rule(view: View, command: KubeObject, routed: Routed | undefined): Stage<Ruling | undefined> {
  const { state, settings, name, now } = view;
  const { data: spec, error } = CommandSpec.safeParse(command.spec);
  if (!spec) return rejected(describeErrors(fieldErrors(error, 'spec')));
  if (settings.mode === 'companion')
    return rejected("Slipway runs in companion mode, where rollouts are the official controller's.");
  if (!state.worker || state.worker.deletion)
    return rejected(`WorkerDeployment ${name} ${state.worker ? 'is being deleted' : 'does not exist'}.`);
  // The spec may have moved on from a Current build that is still being watched.
  const abortsWatched =
    spec.action === 'Abort' &&
    spec.buildID === state.routing?.current &&
    state.builds.some(({ standby }) => standby);
  if ((spec.buildID !== state.target && !abortsWatched) || !state.rollout)
    return rejected(
      `Build ${spec.buildID} is not the target of ${name}, which is ${state.target ?? 'not known yet'}.`,
    );
  // It is never too late to stop.
  if (spec.action !== 'Pause' && spec.action !== 'Abort' && now - createdAt(command) > EXPIRES_AFTER)
    return rejected('It has expired: it was first seen more than 10 minutes after it was made.');
  const order = {
    ...spec,
    actor: requesterOf(command),
    createdAt: createdAt(command),
    progress: state.rollout,
    brake: brakeOf(state, spec.buildID),
    routed,
  };
  return yield* ACTIONS[spec.action](view, order);
}

/** Its effect and the record that it was handled are one append, so it takes effect once. False while it must wait. */
export function* decideCommand(view: View, command: KubeObject, routed?: Routed): Stage<boolean> {
  const ruling = yield* rule(view, command, routed);
  if (!ruling) return false;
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
