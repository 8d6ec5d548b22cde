import type { Heartbeat } from '#contracts';
import { isWorse, plus, rateOf } from '../../data/proportions.js';
import { MINUTE, SECOND } from '../../data/time.js';
import type { Tally } from '../../model/evidence.js';
import { read, readSince } from '../../model/read.js';
import { reached, type Stage, type View } from '../../model/stage.js';
import { buildsOf, keeping, knownTally, type Rating, weigh } from './rates.js';
import { type Look, noData, UNREAD } from './scope.js';
import { type Counter, emptyTally, samplesOf, withLook } from './tally.js';

type Suspicion = NonNullable<Tally['suspicion']>;

/** No SDK waits longer between two heartbeats. */
export const LONGEST_PERIOD = MINUTE;
/** A heartbeat is overdue after this many of its periods. */
export const OVERDUE = 1.25;

function counterOf(
  { buildID, check, trial }: Rating,
  known: Tally | undefined,
  heartbeat: Heartbeat,
): Counter {
  const { instance: key, startedAt = Infinity, sentAt = Infinity, periodMs = 0 } = heartbeat;
  const side = heartbeat.buildID === buildID ? 'target' : 'baseline';
  // An old process can turn up late too: Temporal keeps heartbeats in memory only.
  const isNew = known
    ? startedAt > known.firstLookAt - 2 * LONGEST_PERIOD
    : side === 'target' && trial.hasJustBegun;
  // The first heartbeat after a Retry still tells of the time before it.
  const isForgiven = side === 'target' && trial.forgives && sentAt - periodMs < trial.since;
  const count = check === 'ActivityFailures' ? heartbeat.activities : heartbeat.workflowTasks;
  return { key, side, isNew, isForgiven, ...count };
}

/** Why a target without enough samples must not go on as if it were merely idle. */
function concernOf(
  tally: Tally,
  rating: Rating,
  own: readonly Heartbeat[],
): { message: string; holds?: Look['holds'] } | undefined {
  const { check, trial, minSamples, margin } = rating;
  const { target, baseline } = samplesOf(tally, minSamples);
  if (own.length === 0) {
    const needs = 'their SDK must send them, and the server must have frontend.WorkerHeartbeatsEnabled';
    return { message: `Temporal has no heartbeats of its workers; ${needs}.` };
  }
  // Those failures may have been an outage, which is no ground to abort. But a new leader must not wave them through.
  if (
    !trial.forgives &&
    tally.unseen.total > 0 &&
    isWorse(plus(tally.unseen, target), samplesOf(tally, Infinity).baseline, margin)
  )
    return {
      message: 'Its workers report many failures from before this leader first looked.',
      holds: 'always',
    };
  const hangs = target.total === 0 && own.some(({ runningActivities = 0 }) => runningActivities > 0);
  if (check === 'ActivityFailures' && hangs && baseline.total >= minSamples)
    return { message: 'Its activities start, and none has finished.', holds: 'unless Proceed' };
  return undefined;
}

/** When the target's failures can no longer turn out to be an outage that the baseline shares. */
function confirmedAt(
  tally: Tally,
  rating: Rating,
  others: readonly Heartbeat[],
  suspicion: Suspicion,
): number {
  const nextOf = ({ sentAt = 0, periodMs = 0 }: Heartbeat): number =>
    sentAt < suspicion.sentAt ? sentAt + OVERDUE * periodMs + SECOND : 0;
  // Those times are by the workers' own clocks.
  const heardAt = Math.min(Math.max(0, ...others.map(nextOf)), suspicion.seenAt + OVERDUE * LONGEST_PERIOD);
  if (!tally.shift) return heardAt;

  // An outage that fills one heartbeat of the target can be spread over two of the baseline, at half the rate.
  const { target, baseline } = samplesOf(tally, rating.minSamples);
  const explained = {
    ...baseline,
    failed: 2 * Math.max(tally.shift.peak, rateOf(baseline)) * baseline.total,
  };
  const period = Math.min(Math.max(0, ...others.map(({ periodMs = 0 }) => periodMs)), LONGEST_PERIOD);
  return isWorse(target, explained, rating.margin)
    ? heardAt
    : Math.max(heardAt, tally.shift.at + 2 * OVERDUE * period);
}

/** Tasks, as the workers of both builds count them in their heartbeats. */
export function* rateTasks(view: View, rating: Rating): Stage<Look> {
  const { endpoint, buildID, trial, interval, dueAt } = rating;
  const { now } = view;
  const known = knownTally(view, rating);
  const question = {
    about: 'heartbeats',
    endpoint,
    buildIDs: buildsOf(rating),
    occasion: trial.since,
  } as const;
  const { value: heartbeats, problem, isLate } = yield* readSince(view, question, interval, dueAt);
  if (!heartbeats) return { ...(problem ? noData(problem.message) : UNREAD), ...keeping(rating, known) };

  const counters = heartbeats.map((heartbeat) => counterOf(rating, known, heartbeat));
  const tally = withLook(known ?? emptyTally(now), counters, now);
  const { verdict, holds } = weigh(tally, rating);
  const own = heartbeats.filter((heartbeat) => heartbeat.buildID === buildID);
  if (verdict.result !== 'Failing') {
    const concern = verdict.result === 'NoData' ? concernOf(tally, rating, own) : undefined;
    return {
      verdict: concern ? { ...verdict, message: concern.message } : verdict,
      holds: concern?.holds ?? holds,
      isOpen: isLate,
      ...keeping(rating, { ...tally, suspicion: undefined }),
    };
  }

  const { suspicion = { sentAt: Math.max(0, ...own.map(({ sentAt = 0 }) => sentAt)), seenAt: now } } = tally;
  const kept = keeping(rating, { ...tally, suspicion });
  const others = heartbeats.filter((heartbeat) => heartbeat.buildID !== buildID);
  const at = confirmedAt(tally, rating, others, suspicion);
  if ((yield* reached(at, now)) && !(yield* readSince(view, question, interval, at)).isLate)
    return { verdict, isOpen: false, ...kept };
  yield* read(view, question, Math.min(interval / 2, SECOND));
  const message = `It looks worse; waiting for ${trial.baseline} to report on the same time.`;
  return { verdict: { ...verdict, result: 'NoData', message }, isOpen: true, isConfirming: true, ...kept };
}
