import { backoff, MAX_TIMER_MS } from '#platform';
import { Line } from './line.js';

export type Result =
  /** Done, until something changes or this much time has passed. While an actor has its writes, it is `underWay`. */
  | { after: number; underWay?: boolean }
  /** To be taken up again, ahead of others, once this settles. Waiting takes no one's place. */
  | { once: Promise<unknown> };

/** Runs each due key once at a time, and a few keys at once. */
export class DueKeys {
  private readonly line = new Line(() => this.fill());
  private readonly running = new Set<string>();
  private readonly dueAgain = new Set<string>();
  private readonly timers = new Map<string, NodeJS.Timeout>();
  private readonly failures = new Map<string, number>();

  constructor(
    private readonly handle: (key: string) => Promise<Result>,
    private readonly failed: (key: string, error: unknown) => void,
    private readonly concurrency: number,
    private readonly signal: AbortSignal,
  ) {
    signal.addEventListener('abort', () => this.timers.forEach((timer) => clearTimeout(timer)), {
      once: true,
    });
  }

  get size(): number {
    return this.line.size;
  }

  add(key: string): void {
    if (this.running.has(key)) {
      this.dueAgain.add(key);
    } else {
      this.line.join(key);
      // Changes that arrive together are decided together.
      queueMicrotask(() => this.fill());
    }
  }

  private fill(): void {
    while (this.running.size < this.concurrency && !this.signal.aborted) {
      const key = this.line.next();
      if (key === undefined) return;
      void this.run(key);
    }
  }

  private async run(key: string): Promise<void> {
    this.running.add(key);
    clearTimeout(this.timers.get(key));
    this.timers.delete(key);
    let underWay = false;
    try {
      const result = await this.handle(key);
      if ('once' in result) {
        result.once.then(
          () => this.resume(key),
          (error: unknown) => this.retry(key, error),
        );
      } else {
        this.failures.delete(key);
        this.later(key, result.after);
        underWay = result.underWay === true;
      }
    } catch (error) {
      this.retry(key, error);
    }
    this.running.delete(key);
    if (!underWay) this.line.leave(key);
    if (this.dueAgain.delete(key)) this.add(key);
    this.fill();
  }

  private resume(key: string): void {
    if (this.running.has(key)) return this.add(key);
    this.line.resume(key);
    this.fill();
  }

  private retry(key: string, error: unknown): void {
    if (this.signal.aborted) return;
    const failures = (this.failures.get(key) ?? 0) + 1;
    this.failures.set(key, failures);
    this.failed(key, error);
    this.later(key, backoff(failures, 250, 30_000));
  }

  private later(key: string, ms: number): void {
    if (ms === Infinity || this.signal.aborted) return;
    clearTimeout(this.timers.get(key));
    this.timers.set(
      key,
      setTimeout(() => this.add(key), Math.min(Math.max(ms, 0), MAX_TIMER_MS)),
    );
  }
}
