import type { CheckResult, Outcomes } from '#contracts';

// What the checks and the wait for sleep have gathered. The leader keeps it between passes and stores none of it: a new leader looks afresh.

/** What both builds did between two looks. */
export interface Period {
  target: Outcomes;
  baseline: Outcomes;
}

/** The samples of one rate check. */
export interface Tally {
  /** Where each running count stood at the last look. */
  counters: ReadonlyMap<string, Outcomes>;
  /** Since either build's rate last shifted, oldest first. */
  periods: readonly Period[];
  /** What the baseline did before those. */
  before: Outcomes;
  /** What the target had done before the first look, which is not judged. */
  unseen: Outcomes;
  /** When the baseline's rate last shifted, and the higher of the two rates. */
  shift?: { at: number; peak: number };
  /** How many looks have brought samples. */
  looks: number;
  firstLookAt: number;
  /** The time of the target's heartbeat that made it look worse, and when that was seen. */
  suspicion?: { sentAt: number; seenAt: number };
}

/** A time in which a Draining build has had no task. */
export interface Lull {
  /** No task is known since then. */
  since: number;
  /** From when to when its queues have been seen without a task, and without a gap. */
  seenFrom: number;
  seenUntil: number;
  /** What each of its workers last said of its tasks. */
  tasks?: Record<string, string>;
}

export interface Evidence {
  /** Each key names a check and the stretch of the rollout that it is about. */
  tallies: ReadonlyMap<string, Tally>;
  /** Likewise: the restarts that each container had when it was first seen. */
  restarts: ReadonlyMap<string, ReadonlyMap<string, number>>;
  /** The last results, with the version of the event that began their rollout. */
  latest?: LatestChecks;
  /** By Build ID. */
  lulls?: ReadonlyMap<string, Lull>;
}

export interface LatestChecks {
  rollout: number;
  checks: CheckResult[];
}

export const NO_EVIDENCE: Evidence = { tallies: new Map(), restarts: new Map() };

/** With the samples of another build's checks. */
export function besides(own: Evidence, other: Evidence = NO_EVIDENCE): Evidence {
  return {
    ...own,
    tallies: new Map([...own.tallies, ...other.tallies]),
    restarts: new Map([...own.restarts, ...other.restarts]),
  };
}
