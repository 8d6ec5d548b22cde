import { setTimeout as sleep } from 'node:timers/promises';

export function percentile(samples: readonly number[], share: number): number {
  const sorted = samples.toSorted((a, b) => a - b);
  return sorted[Math.max(Math.ceil(sorted.length * share) - 1, 0)] ?? Number.NaN;
}

export function spread(samples: readonly number[]): string {
  const at = (share: number): string => percentile(samples, share).toFixed(0);
  return `p50 ${at(0.5)} ms, p95 ${at(0.95)} ms (${samples.length} samples)`;
}

export const seconds = (ms: number): string => `${(ms / 1000).toFixed(1)} s`;

/** Such as `3 writes (2 patch pods, 1 create events)`. */
export function tally(items: readonly string[], noun: string): string {
  const counts = new Map<string, number>();
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1);
  const parts = [...counts].map(([item, count]) => `${count} ${item}`);
  return `${items.length} ${noun}${parts.length > 0 ? ` (${parts.join(', ')})` : ''}`;
}

/** Results are rows of a Markdown table on standard output. */
export function result(measure: string, figure: string): void {
  process.stdout.write(`| ${measure} | ${figure} |\n`);
}

export function progress(text: string): void {
  process.stderr.write(`${new Date().toISOString().slice(11, 19)} ${text}\n`);
}

export async function timed(work: () => Promise<unknown>): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** A counter's growth per second. Some take a while to read, so each is divided by its own time. */
export async function rateOver(ms: number, read: () => Promise<number>): Promise<number> {
  const [before, since] = [await read(), performance.now()];
  await sleep(ms);
  return (((await read()) - before) * 1000) / (performance.now() - since);
}
