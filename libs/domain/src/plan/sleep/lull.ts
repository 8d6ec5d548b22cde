import type { Demand, Heartbeat, TemporalEndpoint } from '#contracts';
import { MINUTE, SECOND } from '../../data/time.js';
import { podCount } from '../../model/deployment.js';
import type { Lull } from '../../model/evidence.js';
import { heldUntil } from '../../model/hold.js';
import { read, readSince } from '../../model/read.js';
import { deploymentsOf, reached, type Stage, type View } from '../../model/stage.js';
import type { Build } from '../../model/state.js';
import { isQuiet } from '../../observe/demand.js';
import { LONGEST_PERIOD, OVERDUE } from '../analysis/tasks.js';

// Neither source is enough alone. A queue's statistics miss sticky tasks, and know nothing of an activity once it
// has begun. Heartbeats show both, but may be a minute old.

/** A rate of 0 covers at least this long. */
const QUIET_FOR = 25 * SECOND;
/** Heartbeats are dated by their workers' clocks, which may be this far off. */
const SKEW = 10 * SECOND;
/** No task can pass unseen between two looks. */
const LONGEST_GAP = 20 * SECOND;
const SHORTEST_GAP = 2 * SECOND;

export interface Wait {
  /** Absent while the build has work, or may have. */
  lull?: Lull;
  isOver?: boolean;
  /** Why the lull does not end in sleep, though its time has come. */
  doubt?: string;
}

function isRunning({ runningActivities = 0, runningOthers = 0 }: Heartbeat): boolean {
  return runningActivities + runningOthers > 0;
}

function withQuietQueues(lull: Lull | undefined, { cause }: Build, askedAt: number): Lull {
  const from = askedAt - QUIET_FOR;
  const { since = Math.max(from, cause.at), seenFrom = from, seenUntil = askedAt, tasks } = lull ?? {};
  return { since, tasks, seenFrom: from <= seenUntil ? seenFrom : from, seenUntil: askedAt };
}

/** It starts again with any task that a worker reports to have begun or ended. */
function withHeartbeats(lull: Lull, heartbeats: readonly Heartbeat[], askedAt: number): Lull {
  const tasks = Object.fromEntries(
    heartbeats.map((own) => [
      own.instance,
      `${own.workflowTasks.total + own.activities.total} ${isRunning(own)}`,
    ]),
  );
  const hasWorked = Object.entries(tasks).some(
    ([instance, said]) => said !== (lull.tasks?.[instance] ?? said),
  );
  return { ...lull, tasks, since: hasWorked ? Math.max(lull.since, askedAt) : lull.since };
}

/** Those of processes that still run. Temporal lists one that was killed for minutes. */
function alive(heartbeats: readonly Heartbeat[], askedAt: number): Heartbeat[] {
  return heartbeats.filter(
    ({ sentAt = 0, periodMs = LONGEST_PERIOD }) => askedAt < sentAt + OVERDUE * periodMs + 5 * SECOND,
  );
}

/** Who may run activities and says nothing of them. */
function silenceOf(
  { activityQueues }: Demand,
  heartbeats: readonly Heartbeat[],
  pods: number,
): string | undefined {
  if (activityQueues.length === 0) return undefined;
  const processes = new Set(heartbeats.map(({ process, instance }) => process ?? instance));
  if (processes.size < Math.max(pods, 1)) return 'not all its pods send worker heartbeats';
  const unheard = activityQueues.find((name) => !heartbeats.some(({ taskQueue }) => taskQueue === name));
  return unheard === undefined ? undefined : `no worker heartbeats come from task queue ${unheard}`;
}

/** Follows how long a Draining build that has pods has had no task. */
export function* awaitSleep(
  view: View,
  build: Build,
  endpoint: TemporalEndpoint,
  sleepAfter: number,
): Stage<Wait> {
  const { buildID } = build;
  const gap = Math.min(Math.max(sleepAfter / 4, SHORTEST_GAP), LONGEST_GAP);
  const { value: demand, askedAt = 0 } = yield* read(view, { about: 'demand', endpoint, buildID }, gap);
  if (demand === null) return { doubt: 'Temporal gives no statistics of its task queues' };
  if (!isQuiet(demand)) return {};

  const known = withQuietQueues(view.evidence.lulls?.get(buildID), build, askedAt);
  const endOf = ({ since }: Lull): number => Math.max(since + sleepAfter, heldUntil(build));
  const every = endOf(known) <= view.now ? gap : Math.min(Math.max(sleepAfter / 4, gap), 5 * MINUTE);
  const heard = yield* readSince(view, { about: 'workers', endpoint, buildID }, every, endOf(known));
  const { value: heartbeats = [], askedAt: heardAt = 0 } = heard;
  const lull = heard.value ? withHeartbeats(known, heartbeats, heardAt) : known;
  if (heartbeats.some(isRunning) || !(yield* reached(endOf(lull), view.now)) || heard.isLate) return { lull };

  const reporting = alive(heartbeats, heardAt);
  const pods = deploymentsOf(view, buildID).reduce((sum, live) => sum + podCount(live, 'replicas'), 0);
  const silent = silenceOf(demand, reporting, pods);
  if (silent) return { lull, doubt: `${silent}, so an activity may be running` };
  // What came through the queues after a heartbeat has been seen there. What came by a sticky queue has not, so the
  // heartbeats must be from the end of the lull.
  const earliest = Math.max(lull.seenFrom + SKEW, endOf(lull) - SKEW);
  if (reporting.every(({ sentAt = 0 }) => sentAt >= earliest)) return { lull, isOver: true };
  yield { wakeAt: view.now + LONGEST_GAP / 2 };
  return { lull };
}
