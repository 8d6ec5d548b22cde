import { parseKey } from '#contracts';
import { backoff, MAX_TIMER_MS } from '#platform';

export type Result =
  /** Done, until something changes or this much time has passed. */
  | { after: number }
  /** To be taken up again, ahead of others, once this settles. Waiting takes no one's place. */
  | { once: Promise<unknown> };

/** Runs each due key once at a time, a few keys at once, taking namespaces in turn so that none can crowd out another. */
export class DueKeys {
  private readonly waiting = new Map<string, Set<string>>();
  private readonly resumed = new Set<string>();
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
    return [...this.waiting.values()].reduce((sum, keys) => sum + keys.size, this.resumed.size);
  }

  add(key: string): void {
    if (this.running.has(key)) {
      this.dueAgain.add(key);
    } else if (!this.resumed.has(key)) {
      const { namespace } = parseKey(key);
      this.waiting.set(namespace, (this.waiting.get(namespace) ?? new Set<string>()).add(key));
      // Changes that arrive together are decided together.
      queueMicrotask(() => this.fill());
    }
  }

  private next(): string | undefined {
    const [resumed] = this.resumed;
    if (resumed !== undefined) {
      this.resumed.delete(resumed);
      return resumed;
    }
    const [[namespace, keys] = []] = this.waiting;
    const [key] = keys ?? [];
    if (namespace === undefined || !keys || key === undefined) return undefined;
    keys.delete(key);
    this.waiting.delete(namespace);
    if (keys.size > 0) this.waiting.set(namespace, keys);
    return key;
  }

  private fill(): void {
    while (this.running.size < this.concurrency && !this.signal.aborted) {
      const key = this.next();
      if (key === undefined) return;
      void this.run(key);
    }
  }

  private async run(key: string): Promise<void> {
    this.running.add(key);
    clearTimeout(this.timers.get(key));
    this.timers.delete(key);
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
      }
    } catch (error) {
      this.retry(key, error);
    }
    this.running.delete(key);
    if (this.dueAgain.delete(key)) this.add(key);
    this.fill();
  }

  private resume(key: string): void {
    if (this.running.has(key) || this.waiting.get(parseKey(key).namespace)?.has(key)) return this.add(key);
    this.resumed.add(key);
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
