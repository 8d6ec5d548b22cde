import { MINUTE, SECOND } from '../data/time.js';

/** How hard another party has lately been undoing a copy. */
export interface Contention {
  score: number;
  at: number;
}

// A person who tries things out deletes a copy more often than they edit it, so a delete counts for less.
const WEIGHT = { edited: 3, deleted: 1 } as const;
const FIGHT_SCORE = 30;
const CALM = 30 * SECOND;

/** How long to leave a copy as the other party has it. Zero until they have undone it ten times running. */
export function repairDelay(contention: Contention): number {
  if (contention.score < FIGHT_SCORE) return 0;
  return Math.min(2 * SECOND * 2 ** ((contention.score - FIGHT_SCORE) / WEIGHT.edited), 5 * MINUTE);
}

/** When a copy that stays as applied no longer counts as fought over. */
export function calmAt(contention: Contention): number {
  return contention.at + repairDelay(contention) + CALM;
}

export function contended(before: Contention | null, change: keyof typeof WEIGHT, at: number): Contention {
  // Drift that is left standing for the delay is recorded only when it is repaired, hence the delay in `calmAt`.
  const carried = before && at < calmAt(before) ? before.score : 0;
  return { score: carried + WEIGHT[change], at };
}
