import { setTimeout as sleep } from 'node:timers/promises';

export interface EventuallyOptions {
  /** Names the condition in the error. */
  what?: string;
  timeoutMs?: number;
  intervalMs?: number;
  /** Ends the wait early, with the signal's reason. */
  signal?: AbortSignal;
}

const PATIENCE_MS = 60_000;

/** Short waits end promptly, and long ones leave the cores to what they wait for. */
const pauseAfter = (waitedMs: number): number => Math.min(50 + waitedMs / 8, 500);

/**
 * Retries `check` until it neither throws nor returns `false`, and gives its result.
 * `undefined` counts as success, so that a block of assertions is a valid check.
 */
export async function eventually<T>(
  check: () => T | Promise<T>,
  { what, timeoutMs = PATIENCE_MS, intervalMs, signal }: EventuallyOptions = {},
): Promise<Exclude<T, false>> {
  // Made before the first await, so that its stack shows the caller.
  const failure = new Error();
  const expiry = new AbortController();
  const expired = sleep(timeoutMs, undefined, { signal: expiry.signal }).then(
    () => expiry.abort(),
    () => {},
  );
  const startedAt = performance.now();
  let last: unknown = 'the check never returned';
  try {
    while (!expiry.signal.aborted) {
      signal?.throwIfAborted();
      try {
        const result = await Promise.race([check(), expired]);
        if (expiry.signal.aborted) break;
        if (result !== false) return result as Exclude<T, false>;
        last = 'the check returned false';
      } catch (error) {
        last = error;
      }
      await sleep(intervalMs ?? pauseAfter(performance.now() - startedAt));
    }
  } finally {
    expiry.abort();
  }
  const reason = last instanceof Error ? last.message : String(last);
  failure.message = `Waited ${timeoutMs} ms${what ? ` for ${what}` : ''}: ${reason}`;
  if (last instanceof Error) failure.cause = last;
  throw failure;
}
