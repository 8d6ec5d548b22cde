import type { Outcomes } from '#contracts';
import { contrast, minus, NONE, plus, rateOf } from '../../data/proportions.js';
import type { Period, Tally } from '../../model/evidence.js';

/** A running count, such as one process's. */
export interface Counter extends Outcomes {
  key: string;
  side: keyof Period;
  /** When it is first seen, all that it has counted is of this trial. Otherwise only what it counts from then on. */
  isNew: boolean;
  /** What it has counted so far is not to be judged. */
  isForgiven?: boolean;
}

const MOST_PERIODS = 32;
/** A log-likelihood ratio. The bar rises with the number of looks, so that a long rollout meets no more false shifts. */
const SHIFT_CONTRAST = 9;
const LEAST_SHIFT = 0.02;
const LEAST_SHIFT_SAMPLES = 5;
const STEADY_SAMPLES = 20;

const NOTHING: Period = { target: NONE, baseline: NONE };

export function emptyTally(now: number): Tally {
  return { counters: new Map(), periods: [], before: NONE, unseen: NONE, looks: 0, firstLookAt: now };
}

function joined(a: Period, b: Period): Period {
  return { target: plus(a.target, b.target), baseline: plus(a.baseline, b.baseline) };
}

/** The baseline's samples of the same period or, where those are too few, with those from before. */
function baselineOf({ baseline }: Period, before: Outcomes, enough: number): Outcomes {
  return baseline.total >= enough ? baseline : plus(baseline, before);
}

export function samplesOf({ periods, before }: Tally, minSamples: number): Period {
  const all = periods.reduce(joined, NOTHING);
  return { target: all.target, baseline: baselineOf(all, before, minSamples) };
}

interface Shift {
  /** The index of the first period at the new rate. */
  cut: number;
  rose: boolean;
  /** The higher of the two rates. */
  peak: number;
}

/** The point that best splits one build's samples into two rates, if any does beyond doubt. */
function findShift({ periods, before, looks }: Tally, side: keyof Period): Shift | undefined {
  const all = periods.reduce(joined, NOTHING);
  let [strongest, recent] = [SHIFT_CONTRAST + Math.log(looks), NONE];
  let found: Shift | undefined;
  for (let cut = periods.length - 1; cut >= 0; cut--) {
    recent = plus(recent, (periods[cut] ?? NOTHING)[side]);
    const own = minus(all[side], recent);
    const earlier = side === 'baseline' && own.total < STEADY_SAMPLES ? plus(own, before) : own;
    const change = rateOf(recent) - rateOf(earlier);
    if (recent.total < LEAST_SHIFT_SAMPLES || Math.abs(change) < LEAST_SHIFT) continue;
    const strength = contrast(recent, earlier);
    const peak = Math.max(rateOf(recent), rateOf(earlier));
    if (strength > strongest) [strongest, found] = [strength, { cut, rose: change > 0, peak }];
  }
  return found;
}

/**
 * Rates can be compared only over a time in which they were steady. The target's share of the work grows, so an
 * outage would weigh more in its samples than in the baseline's; and a good hour would hide a bad minute.
 */
function sinceLastShift(tally: Tally, now: number): Tally {
  const outside = findShift(tally, 'baseline');
  if (outside) {
    const [first = NOTHING, ...rest] = tally.periods.slice(outside.cut);
    // The target may have reported earlier than the baseline, when the outage was not yet over.
    const target = outside.rose || outside.cut === 0 ? first.target : NONE;
    const shift = { at: now, peak: outside.peak };
    return { ...tally, periods: [{ ...first, target }, ...rest], before: NONE, shift, suspicion: undefined };
  }
  const own = findShift(tally, 'target');
  if (!own?.rose) return tally;
  const { baseline } = tally.periods.slice(0, own.cut).reduce(joined, NOTHING);
  return { ...tally, periods: tally.periods.slice(own.cut), before: plus(tally.before, baseline) };
}

/** Adds what the counters have counted since the last look. The same look twice adds nothing. */
export function withLook(tally: Tally, seen: readonly Counter[], now: number): Tally {
  const counters = new Map(tally.counters);
  const period = { ...NOTHING };
  let { before, unseen } = tally;
  for (const { key, side, isNew, isForgiven, ...count } of seen) {
    const last = counters.get(key) ?? (isNew ? NONE : undefined);
    counters.set(key, count);
    if (isForgiven) continue;
    if (!last && side === 'baseline') before = plus(before, count);
    if (!last && side === 'target') unseen = plus(unseen, count);
    // A count that has fallen has begun again, at a time that nobody knows.
    if (last && count.total >= last.total && count.failed >= last.failed)
      period[side] = plus(period[side], minus(count, last));
  }
  if (Object.values(period).every(({ total, failed }) => total + failed === 0))
    return { ...tally, counters, before, unseen };
  const periods = [...tally.periods, period];
  if (periods.length > MOST_PERIODS) periods.splice(0, 2, periods.slice(0, 2).reduce(joined));
  return sinceLastShift({ ...tally, counters, before, unseen, periods, looks: tally.looks + 1 }, now);
}
