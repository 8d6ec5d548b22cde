import { setTimeout as delay } from 'node:timers/promises';

/** Node runs a timer at once if it is set for longer than this. */
export const MAX_TIMER_MS = 2 ** 31 - 1;

/** Waits, or returns at once when the signal aborts. */
export async function sleep(ms: number, signal?: AbortSignal): Promise<void> {
  await delay(ms, undefined, { signal }).catch(() => undefined);
}

/** Doubles from `first` up to `last`, less up to a quarter so that many waiters do not return together. */
export function backoff(failures: number, first: number, last: number): number {
  return Math.min(first * 2 ** Math.max(failures - 1, 0), last) * (1 - Math.random() / 4);
}

/** For calls that have no deadline of their own. The call itself goes on. */
export async function within<T>(ms: number, call: Promise<T>): Promise<T> {
  let timer: NodeJS.Timeout | undefined;
  const expired = new Promise<never>((_resolve, reject) => {
    timer = setTimeout(() => reject(new Error(`no answer within ${ms / 1000} s`)), ms);
  });
  try {
    return await Promise.race([call, expired]);
  } finally {
    clearTimeout(timer);
  }
}
