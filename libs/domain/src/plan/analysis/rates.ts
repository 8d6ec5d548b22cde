import type { Outcomes, RateCheck } from '#contracts';
import { isWorse, rateOf } from '../../data/proportions.js';
import type { Tally } from '../../model/evidence.js';
import type { View } from '../../model/stage.js';
import type { Look, Terms, Trial } from './scope.js';
import { samplesOf } from './tally.js';

// What the checks of failure rates share.

export interface Rating extends Terms {
  trial: Trial;
  check: RateCheck;
  /** `maxIncrease`, as a fraction. */
  margin: number;
}

const UNITS: Record<RateCheck, string> = {
  WorkflowTaskFailures: 'workflow tasks',
  ActivityFailures: 'activities',
  WorkflowFailures: 'workflows',
};

const percent = (outcomes: Outcomes): number => Number((100 * rateOf(outcomes)).toFixed(2));

function keyOf({ check, margin, buildID, trial }: Rating): string {
  return [check, margin, buildID, trial.baseline, trial.since].join(' ');
}

export function knownTally({ evidence }: View, rating: Rating): Tally | undefined {
  return evidence.tallies.get(keyOf(rating));
}

export function keeping(rating: Rating, tally: Tally | undefined): Pick<Look, 'tallies'> {
  return { tallies: new Map(tally && [[keyOf(rating), tally]]) };
}

export function buildsOf({ buildID, trial: { baseline } }: Rating): string[] {
  return baseline === null ? [buildID] : [buildID, baseline];
}

/** To pass, `ended` of the target's samples must have had the chance to fail. */
export function weigh(tally: Tally, rating: Rating, ended = Infinity): Pick<Look, 'verdict' | 'holds'> {
  const { check, margin, minSamples, trial } = rating;
  const { target, baseline } = samplesOf(tally, minSamples);
  const figures = {
    value: target.total > 0 ? percent(target) : undefined,
    baseline: percent(baseline),
    samples: target.total,
  };
  const worse = isWorse(target, baseline, margin);
  if (worse && target.total >= minSamples) {
    const against =
      baseline.total > 0 ? `, against ${figures.baseline}% of ${baseline.total} on ${trial.baseline}` : '';
    const message = `${figures.value}% of ${target.total} ${UNITS[check]} failed${against}.`;
    return { verdict: { result: 'Failing', ...figures, message } };
  }
  if (Math.min(target.total, ended) >= minSamples) return { verdict: { result: 'Passing', ...figures } };
  const message = `It has finished fewer than ${minSamples} ${UNITS[check]}${worse ? ', and far too many of those have failed' : ''}.`;
  return { verdict: { result: 'NoData', ...figures, message }, holds: worse ? 'unless Proceed' : undefined };
}
