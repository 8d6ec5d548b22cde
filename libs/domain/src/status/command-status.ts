import type { CommandStatus, KubeObject } from '#contracts';
import { kubeTime } from '../data/time.js';
import type { View } from '../model/stage.js';
import type { WorkflowMove } from '../model/state.js';
import { describeMove, obstacleOf } from '../plan/commands/batches.js';
import { isFinished } from '../plan/commands/commands.js';

function progressOf(view: View, move: WorkflowMove): CommandStatus {
  const { to, moved, failed } = move;
  const obstacle = obstacleOf(view, move);
  const message = `${describeMove(move)} ${obstacle ? `It waits, and is tried again: ${obstacle}` : 'It goes on.'}`;
  return { phase: 'Pending', message, toBuildID: to, moved, failed };
}

/** `Done` comes once routing has been tried and the mark is on the Deployment, so that it outlives the database. */
export function commandStatus(view: View, command: KubeObject): CommandStatus | undefined {
  const { state } = view;
  if (isFinished(command)) return undefined;
  const move = state.moves.find(({ uid }) => uid === command.metadata.uid);
  if (move) return move.dryRun ? undefined : progressOf(view, move);
  const handled = state.commands.find(({ uid }) => uid === command.metadata.uid);
  if (!handled) return undefined;
  const { phase, message, counts, at } = handled;
  if (counts) return { phase, message, ...counts, finishedAt: kubeTime(at) };
  const writes = state.intents.filter(
    ({ operation: { type }, failure }) =>
      type === 'adopt' || (!failure && (type === 'setRamp' || type === 'setCurrent')),
  );
  if (phase === 'Rejected' || writes.length === 0) return { phase, message, finishedAt: kubeTime(at) };
  const failure = writes.find((write) => write.failure)?.failure;
  return failure
    ? { phase: 'Pending', message: `${message} Its Deployment cannot be marked: ${failure.message}` }
    : undefined;
}
