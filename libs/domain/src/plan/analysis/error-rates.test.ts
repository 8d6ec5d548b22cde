import { createCipheriv } from 'node:crypto';
import { expect, test } from 'vitest';
import { isWorse, NONE, plus } from '../../data/proportions.js';
import type { Period } from '../../model/evidence.js';
import { emptyTally, samplesOf, withLook } from './tally.js';

// The figures of docs/checks.md. SLIPWAY_ERROR_RATE_RUNS=20000 gives them, and prints them.

const RUNS = Number(process.env.SLIPWAY_ERROR_RATE_RUNS || 1000);

/** Seeded: the key stream of a fixed key. */
function randomNumbers(): () => number {
  const stream = createCipheriv('aes-128-ctr', Buffer.alloc(16), Buffer.alloc(16));
  let [block, offset] = [Buffer.alloc(0), 0];
  return () => {
    if (offset === block.length) [block, offset] = [stream.update(Buffer.alloc(1 << 16)), 0];
    return block.readUInt32LE((offset += 4) - 4) / 2 ** 32;
  };
}

/** Whether a check with the default terms fails at any of these looks. */
function fails(looks: Iterable<Period>): boolean {
  let tally = emptyTally(0);
  const sums = { target: NONE, baseline: NONE };
  for (const look of looks) {
    const counters = (['target', 'baseline'] as const).map((side) => {
      sums[side] = plus(sums[side], look[side]);
      return { key: side, side, isNew: true, ...sums[side] };
    });
    tally = withLook(tally, counters, 0);
    const { target, baseline } = samplesOf(tally, 20);
    if (target.total >= 20 && isWorse(target, baseline, 0.05)) return true;
  }
  return false;
}

/** The share of runs that fail. Each look brings `sizes` samples of the target and of the baseline. */
function shareFailing(name: string, rates: number[], sizes: number[], looks: number, runs = RUNS): number {
  const random = randomNumbers();
  function draw(side: number) {
    let failed = 0;
    for (let n = 0; n < sizes[side]!; n++) failed += Number(random() < rates[side]!);
    return { total: sizes[side]!, failed };
  }
  function* run() {
    for (let look = 0; look < looks; look++) yield { target: draw(0), baseline: draw(1) };
  }
  const share = Array.from({ length: runs }, () => fails(run())).filter(Boolean).length / runs;
  if (process.env.SLIPWAY_ERROR_RATE_RUNS) console.log(name, rates, sizes, `${(100 * share).toFixed(2)}%`);
  return share;
}

test.each([
  [0, 10],
  [0.01, 10],
  [0.05, 10],
  [0.15, 10],
  [0.3, 10],
  [0.3, 190],
])(
  'at equal rates of %d, with %i baseline samples to 10, three checks abort at most 1 rollout in 100',
  (rate, others) => {
    const runs = rate < 0.15 ? RUNS / 4 : RUNS;
    expect(3 * shareFailing('false', [rate, rate], [10, others], 100, runs)).toBeLessThanOrEqual(0.01);
  },
);

test.each([
  [0, 200],
  [0.01, 200],
  [0.05, 200],
  [0.3, 500],
])(
  '20 points over a baseline of %d are caught 99 times in 100 within %i samples of each build',
  (rate, samples) => {
    for (const size of [10, samples])
      expect(
        shareFailing('caught', [rate + 0.2, rate], [size, size], samples / size, 2 * RUNS),
      ).toBeGreaterThanOrEqual(0.99);
  },
);

const look = (total: number, failed: number, baseTotal: number, baseFailed: number): Period => ({
  target: { total, failed },
  baseline: { total: baseTotal, failed: baseFailed },
});
const times = (count: number, period: Period) => Array.from({ length: count }, () => period);

test('a build that fails everything fails at its first 20 samples, whatever the baseline has', () => {
  for (const [total, failed] of [
    [0, 0],
    [5, 0],
    [20, 0],
    [20, 6],
    [10_000, 3000],
  ] as const)
    expect(fails([look(20, 20, total, failed)])).toBe(true);
});

test('an outage of both builds fails nothing, though the target had far less of the work before it', () => {
  for (const size of [2, 10, 500])
    expect(
      fails([
        ...times(60, look(1, 0, 19, 0)),
        ...times(20, look(size, size, size, size)),
        ...times(20, look(size, 0, size, 0)),
      ]),
    ).toBe(false);
});

test('a target that reports the end of an outage after the baseline has is not blamed for it', () => {
  const outage = times(5, look(100, 100, 100, 100));
  expect(fails([...outage, look(100, 60, 100, 5), ...times(5, look(100, 0, 100, 0))])).toBe(false);
});

test('a bad build is still caught after an outage, and after a long good spell', () => {
  const bad = look(20, 20, 20, 0);
  expect(fails([look(100, 100, 100, 100), bad, bad])).toBe(true);
  expect(fails([...times(200, look(500, 0, 500, 0)), bad])).toBe(true);
});

test.each([
  [20, 15],
  [200, 20],
  [2000, 130],
])(
  'beside %i sound tasks, one poisoned workflow on the target fails it after %i failed tasks',
  (sound, needed) => {
    const withFailures = (failed: number) => fails([look(sound + failed, failed, sound, 0)]);
    expect(Array.from({ length: 200 }, (_none, failed) => failed).find(withFailures)).toBe(needed);
  },
);

test('a poisoned workflow on the baseline lets as many failures pass on the target', () => {
  expect(fails([look(200, 50, 200, 0)])).toBe(true);
  expect(fails([look(200, 50, 250, 50)])).toBe(false);
});
