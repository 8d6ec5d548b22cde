import type { CommandStatus, KubeObject } from '#contracts';
import { kubeTime } from '../data/time.js';
import type { View } from '../model/stage.js';
import { isFinished } from '../plan/commands/commands.js';

/** `Done` comes once routing has been tried and the mark is on the Deployment, so that it outlives the database. */
export function commandStatus({ state }: View, command: KubeObject): CommandStatus | undefined {
  const handled = state.commands.find(({ uid }) => uid === command.metadata.uid);
  if (!handled || isFinished(command)) return undefined;
  const { phase, message, at } = handled;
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
