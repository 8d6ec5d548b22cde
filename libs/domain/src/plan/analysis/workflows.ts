import { HOUR } from '../../data/time.js';
import { isAwaited, read, readSince } from '../../model/read.js';
import type { Stage, View } from '../../model/stage.js';
import { buildsOf, keeping, knownTally, type Rating, weigh } from './rates.js';
import { type Look, noData, UNREAD } from './scope.js';
import { type Counter, emptyTally, withLook } from './tally.js';

/**
 * The workflows that began in the trial, by Temporal's visibility. Those that still run count as samples: the target's
 * are the younger, and among the ended alone its quick failures would outweigh its slow successes.
 */
export function* rateWorkflows(view: View, rating: Rating): Stage<Look> {
  const { endpoint, trial, interval, dueAt } = rating;
  const { since, baseline } = trial;
  const known = knownTally(view, rating);
  const question = { about: 'workflows', endpoint, buildIDs: buildsOf(rating), since } as const;
  const during = yield* readSince(view, question, interval, dueAt);
  const earlier = { ...question, buildIDs: [baseline ?? ''], since: since - HOUR, until: since };
  const before = baseline === null ? { value: [] } : yield* read(view, earlier, 'seldom');
  if (!during.value || !before.value) {
    const problem = [during, before].some(isAwaited) ? undefined : (during.problem ?? before.problem);
    return { ...(problem ? noData(problem.message) : UNREAD), ...keeping(rating, known) };
  }

  const counters: Counter[] = [
    ...during.value.map(({ total, failed }, index): Counter => {
      const side = index === 0 ? 'target' : 'baseline';
      return { key: side, side, isNew: true, total, failed };
    }),
    ...(known ? [] : before.value).map(({ total, failed }): Counter => ({
      key: 'before',
      side: 'baseline',
      isNew: false,
      total,
      failed,
    })),
  ];
  const tally = withLook(known ?? emptyTally(view.now), counters, view.now);
  return {
    ...weigh(tally, rating, during.value[0]?.ended),
    isOpen: during.isLate,
    ...keeping(rating, tally),
  };
}
