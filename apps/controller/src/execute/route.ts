import type { TemporalOperation } from '#contracts';
import type { TemporalWriter } from '#temporal';
import type { Task } from './task.js';

/** The writes that only a Temporal deployment's manager may make. */
export async function route(
  writer: TemporalWriter,
  { intent, check }: Task,
  operation: Exclude<TemporalOperation, { type: 'startGate' | 'moveWorkflows' }>,
): Promise<void> {
  check();
  if (operation.type === 'deleteTemporalDeployment') return writer.deleteDeployment();
  const token = operation.claim ? await writer.claim(operation.conflictToken) : operation.conflictToken;
  check();
  switch (operation.type) {
    case 'setCurrent':
      return writer.setCurrent(operation.to, token);
    case 'setRamp':
      return writer.setRamp(operation.to, operation.percentage, token);
    case 'releaseManager':
      return writer.release(token);
    case 'deleteVersion':
      return writer.deleteVersion(intent.buildID ?? '', operation.skipDrainage);
  }
}
