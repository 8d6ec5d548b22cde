import { MINUTE, SECOND } from '../../data/time.js';
import type { Attempt } from '../../model/snapshot.js';
import type { OpenIntent } from '../../model/state.js';

function schedule({ operation, failure }: OpenIntent, urgent: boolean): [first: number, last: number] {
  if (urgent) return [SECOND / 2, 10 * SECOND];
  if (failure?.code === 'Unavailable') return [SECOND / 2, 15 * SECOND];
  if (operation.type === 'deleteVersion') return [10 * SECOND, 30 * MINUTE];
  // Checking whether a name has come free is only a read.
  if (failure?.code === 'Conflict') return [SECOND, 5 * SECOND];
  return failure?.code === 'Invalid' ? [MINUTE, 30 * MINUTE] : [SECOND, 5 * MINUTE];
}

/** When an intent may next be tried. `urgent` is for the deletion of a worker, which someone is waiting for. */
export function retryAt(intent: OpenIntent, attempt: Attempt | undefined, urgent: boolean): number {
  if (!attempt) return 0;
  const [first, last] = schedule(intent, urgent);
  return attempt.at + Math.min(first * 2 ** (attempt.count - 1), last);
}
