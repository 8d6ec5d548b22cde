import type { Outcomes } from '#contracts';

// The statistics of two failure rates. docs/checks.md gives the error rates that these constants come to.

export const NONE: Outcomes = { total: 0, failed: 0 };

/** The differences that the test is tuned to find: mostly modest ones, and now and then a build that fails everything. */
const LIKELY_DIFFERENCES = [
  { spread: 0.13, weight: 0.9 },
  { spread: 0.7, weight: 0.1 },
];
/** Between equal rates, the ratio reaches this with a chance of about its inverse, however often it is looked at. */
const STRONG_RATIO = 150;
const STANDARD_ERRORS = 2.1;
/** A rate of exactly 0 would be refuted by one failure. */
const LEAST_RATE = 0.001;

export function plus(a: Outcomes, b: Outcomes): Outcomes {
  return { total: a.total + b.total, failed: a.failed + b.failed };
}

export function minus(a: Outcomes, b: Outcomes): Outcomes {
  return { total: a.total - b.total, failed: a.failed - b.failed };
}

export function rateOf({ total, failed }: Outcomes): number {
  return total > 0 ? Math.min(failed / total, 1) : 0;
}

/** The log of how much better its own rate explains the outcomes than `supposed` does. */
function surprise(outcomes: Outcomes, supposed: number): number {
  const term = (p: number, q: number): number => (p > 0 && q > 0 ? p * Math.log(p / q) : 0);
  const rate = rateOf(outcomes);
  return outcomes.total * (term(rate, supposed) + term(1 - rate, 1 - supposed));
}

/** The log-likelihood ratio of two rates against one for both. */
export function contrast(a: Outcomes, b: Outcomes): number {
  const pooled = rateOf(plus(a, b));
  return surprise(a, pooled) + surprise(b, pooled);
}

function varianceOf(outcomes: Outcomes, rate = rateOf(outcomes)): number {
  return outcomes.total > 0 ? (rate * (1 - rate)) / outcomes.total : 0;
}

/** The mixture sequential probability ratio test, one-sided. `variance` is of the difference, were there none. */
function isStrong(logRatio: number, variance: number): boolean {
  const ratios = LIKELY_DIFFERENCES.map(({ spread, weight }) => {
    const information = spread ** 2 / variance;
    return (2 * weight * Math.exp((logRatio * information) / (1 + information))) / Math.sqrt(1 + information);
  });
  return ratios.reduce((sum, ratio) => sum + ratio) >= STRONG_RATIO;
}

/**
 * There is strong evidence that the target fails more often, and it does so by clearly more than `margin`.
 * A baseline without samples counts as a rate of 0.
 */
export function isWorse(target: Outcomes, baseline: Outcomes, margin: number): boolean {
  const excess = rateOf(target) - rateOf(baseline) - margin;
  if (excess <= STANDARD_ERRORS * Math.sqrt(varianceOf(target) + varianceOf(baseline))) return false;
  if (baseline.total === 0) {
    const allowed = Math.max(margin, LEAST_RATE);
    return isStrong(surprise(target, allowed), varianceOf(target, allowed));
  }
  const pooled = rateOf(plus(target, baseline));
  return isStrong(contrast(target, baseline), varianceOf(target, pooled) + varianceOf(baseline, pooled));
}
