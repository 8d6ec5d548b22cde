import pLimit from 'p-limit';
import type { BatchResult, OperationOf } from '#contracts';
import { TemporalError, type TemporalErrorKind, type WorkflowMover } from '#temporal';
import type { Task } from './task.js';

const AT_ONCE = 5;
const MAX_MESSAGE = 200;
const REFUSALS: TemporalErrorKind[] = ['refused', 'invalid', 'unauthorized'];
/** After this, a workflow that keeps failing in a way that might pass no longer holds up those behind it. */
const PATIENCE_MS = 20_000;

/** Can be repeated: a run that an earlier try has moved counts as moved. */
export async function moveWorkflows(
  mover: WorkflowMover,
  { intent, check }: Task,
  { runIDs, to }: OperationOf<'moveWorkflows'>,
): Promise<BatchResult> {
  const isLastTry = intent.failure !== null && Date.now() > intent.at + PATIENCE_MS;
  const failures: BatchResult['failures'] = [];
  const passing: unknown[] = [];
  const runs = await mover.find(runIDs);
  const moves = await pLimit(AT_ONCE).map(runs, async (run) => {
    try {
      return passing.length === 0 && (await mover.move(run, intent.buildID ?? '', to, check));
    } catch (error) {
      if (
        error instanceof TemporalError &&
        (isLastTry ? error.kind !== 'exhausted' : REFUSALS.includes(error.kind))
      ) {
        const message = error.message.replaceAll(run.workflowID, '<ID>').slice(0, MAX_MESSAGE).toWellFormed();
        failures.push({ runID: run.runID, message });
      } else passing.push(error);
      return false;
    }
  });
  if (passing.length > 0) throw passing[0];
  const moved = moves.filter(Boolean).length;
  return { moved, failures, gone: runIDs.length - moved - failures.length };
}
