import type { CheckResult, Explanation } from '#contracts';
import { paragraphs, textLines } from './output.js';
import { type Column, table } from './table.js';

const CHECKS: Column<CheckResult>[] = [
  ['CHECK', (c) => c.name],
  ['RESULT', (c) => c.result, true],
  ['VALUE', (c) => c.value?.toString()],
  ['BASELINE', (c) => c.baseline?.toString()],
  ['SAMPLES', (c) => c.samples?.toString()],
  ['NOTE', (c) => c.message ?? ' '],
];

/** What a worker that is not done waits for, and how its checks stand. */
export function describeProgress({ readiness, rollout }: Pick<Explanation, 'readiness' | 'rollout'>): string {
  if (!readiness || readiness.ready) return '';
  return paragraphs(
    textLines(readiness.message ? [readiness.message] : []),
    rollout?.checks ? table(rollout.checks, CHECKS) : '',
  );
}
