import type { Heartbeat, Outcomes, RateCheck } from '#contracts';
import { isWorse, rateOf } from '../../data/proportions.js';
import { HOUR, MINUTE, SECOND } from '../../data/time.js';
import type { Tally } from '../../model/evidence.js';
import { isAwaited, read, readSince } from '../../model/read.js';
import { reached, type Stage, type View } from '../../model/stage.js';
import { type Look, noData, type Terms, type Trial, UNREAD } from './scope.js';
import { type Counter, emptyTally, samplesOf, withLook } from './tally.js';

interface Rating extends Terms {
  trial: Trial;
  check: RateCheck;
  maxIncrease: number;
}

const UNITS: Record<RateCheck, string> = {
  WorkflowTaskFailures: 'workflow tasks',
  ActivityFailures: 'activities',
  WorkflowFailures: 'workflows',
};

/** No SDK waits longer between two heartbeats. */
const LONGEST_PERIOD = MINUTE;
const NO_HEARTBEATS =
  'Temporal has no heartbeats of its workers; their SDK must send them, and the server must have frontend.WorkerHeartbeatsEnabled.';

const percent = (outcomes: Outcomes): number => Number((100 * rateOf(outcomes)).toFixed(2));

function keyOf({ check, maxIncrease, buildID, trial }: Rating): string {
  return [check, maxIncrease, buildID, trial.baseline, trial.since].join(' ');
}

function buildsOf({ buildID, trial: { baseline } }: Rating): string[] {
  return baseline === null ? [buildID] : [buildID, baseline];
}

function weigh(tally: Tally, { check, maxIncrease, minSamples, trial }: Rating): Look['verdict'] {
  const { target, baseline } = samplesOf(tally, minSamples);
  const figures = {
    value: target.total > 0 ? percent(target) : undefined,
    baseline: percent(baseline),
    samples: target.total,
  };
  if (target.total < minSamples)
    return { result: 'NoData', ...figures, message: `It has run fewer than ${minSamples} ${UNITS[check]}.` };
  if (!isWorse(target, baseline, maxIncrease / 100)) return { result: 'Passing', ...figures };
  const against =
    baseline.total > 0 ? `, against ${figures.baseline}% of ${baseline.total} on ${trial.baseline}` : '';
  const message = `${figures.value}% of ${target.total} ${UNITS[check]} failed${against}.`;
  return { result: 'Failing', ...figures, message };
}

/** Until when the baseline may yet report on the time of the target's failures. An outage would show there too. */
function baselineDueAt(baseline: readonly Heartbeat[], suspicion: NonNullable<Tally['suspicion']>): number {
  const nextOf = ({ sentAt = 0, periodMs = 0 }: Heartbeat): number =>
    sentAt < suspicion.sentAt ? sentAt + 1.25 * periodMs + SECOND : 0;
  // Those times are by the workers' own clocks.
  return Math.min(Math.max(0, ...baseline.map(nextOf)), suspicion.seenAt + 1.25 * LONGEST_PERIOD);
}

/** Tasks, as the workers of both builds count them in their heartbeats. */
export function* rateTasks(view: View, rating: Rating): Stage<Look> {
  const { endpoint, buildID, trial, check, interval, dueAt } = rating;
  const known = view.evidence.tallies.get(keyOf(rating));
  const question = {
    about: 'heartbeats',
    endpoint,
    buildIDs: buildsOf(rating),
    occasion: trial.since,
  } as const;
  const { value: heartbeats, problem, isLate } = yield* readSince(view, question, interval, dueAt);
  const keeping = (tally: Tally | undefined): Pick<Look, 'tallies'> => ({
    tallies: new Map(tally && [[keyOf(rating), tally]]),
  });
  if (!heartbeats) return { ...(problem ? noData(problem.message) : UNREAD), ...keeping(known) };

  const counterOf = (heartbeat: Heartbeat): Counter => {
    const side = heartbeat.buildID === buildID ? 'target' : 'baseline';
    // An old process can turn up late too: Temporal keeps heartbeats in memory only.
    const isNew = known
      ? (heartbeat.startedAt ?? Infinity) > known.firstLookAt - 2 * LONGEST_PERIOD
      : side === 'target' && trial.hasJustBegun;
    const count = check === 'ActivityFailures' ? heartbeat.activities : heartbeat.workflowTasks;
    return { key: heartbeat.instance, side, isNew, ...count };
  };
  const tally = withLook(known ?? emptyTally(view.now), heartbeats.map(counterOf));
  const verdict = weigh(tally, rating);
  const own = heartbeats.filter((heartbeat) => heartbeat.buildID === buildID);
  if (verdict.result !== 'Failing') {
    const silence = verdict.result === 'NoData' && own.length === 0 && { message: NO_HEARTBEATS };
    return {
      verdict: { ...verdict, ...silence },
      isOpen: isLate,
      ...keeping({ ...tally, suspicion: undefined }),
    };
  }

  const sentAt = Math.max(0, ...own.map((heartbeat) => heartbeat.sentAt ?? 0));
  const { suspicion = { sentAt, seenAt: view.now } } = tally;
  const kept = keeping({ ...tally, suspicion });
  const others = heartbeats.filter((heartbeat) => heartbeat.buildID !== buildID);
  const confirmAt = baselineDueAt(others, suspicion);
  if (
    (yield* reached(confirmAt, view.now)) &&
    !(yield* readSince(view, question, interval, confirmAt)).isLate
  )
    return { verdict, isOpen: false, ...kept };
  yield* read(view, question, Math.min(interval / 2, SECOND));
  const message = `It looks worse; waiting for ${trial.baseline} to report on the same time.`;
  return { verdict: { ...verdict, result: 'NoData', message }, isOpen: true, ...kept };
}

/** Workflows that have ended, by Temporal's visibility. Of both builds only those count that began in the trial. */
export function* rateWorkflows(view: View, rating: Rating): Stage<Look> {
  const { endpoint, trial, interval, dueAt } = rating;
  const { since, baseline } = trial;
  const known = view.evidence.tallies.get(keyOf(rating));
  const question = { about: 'workflows', endpoint, buildIDs: buildsOf(rating), since } as const;
  const during = yield* readSince(view, question, interval, dueAt);
  const earlier = { ...question, buildIDs: [baseline ?? ''], since: since - HOUR, until: since };
  const before = baseline === null ? { value: [] } : yield* read(view, earlier, 'seldom');
  if (!during.value || !before.value) {
    const problem = [during, before].some(isAwaited) ? undefined : (during.problem ?? before.problem);
    return {
      ...(problem ? noData(problem.message) : UNREAD),
      tallies: new Map(known && [[keyOf(rating), known]]),
    };
  }
  const tally = withLook(known ?? emptyTally(view.now), [
    ...during.value.map((count, index): Counter => {
      const side = index === 0 ? 'target' : 'baseline';
      return { key: side, side, isNew: true, ...count };
    }),
    ...(known ? [] : before.value).map((count): Counter => ({
      key: 'before',
      side: 'baseline',
      isNew: false,
      ...count,
    })),
  ]);
  return { verdict: weigh(tally, rating), isOpen: during.isLate, tallies: new Map([[keyOf(rating), tally]]) };
}
