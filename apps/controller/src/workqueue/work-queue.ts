import { Injectable } from '@nestjs/common';
import { backoff } from '#platform';
import { LeaderScope } from '../runtime/leader-scope.js';
import { FairQueue } from './fair-queue.js';

export type Result =
  /** Done, until something changes or this much time has passed. While an executor has its writes, it is `underWay`. */
  | { after: number; underWay?: boolean }
  /** To be taken up again, ahead of others, once this settles. Waiting takes no one's place. */
  | { once: Promise<unknown> };

export interface Handler {
  handle(key: string): Promise<Result>;
  failed(key: string, error: unknown): void;
}

const CONCURRENCY = 8;

/** Runs each due key once at a time, and a few keys at once. Keys wait until it is started. */
@Injectable()
export class WorkQueue {
  private readonly waiting: FairQueue;
  private readonly known = new Set<string>();
  private readonly running = new Set<string>();
  private readonly dueAgain = new Set<string>();
  private readonly timers = new Map<string, () => void>();
  private readonly failures = new Map<string, number>();
  private handler: Handler | undefined;
  private concurrency = 0;

  constructor(private readonly scope: LeaderScope) {
    this.waiting = new FairQueue(scope, () => this.fill());
  }

  get size(): number {
    return this.waiting.size;
  }

  start(handler: Handler, concurrency = CONCURRENCY): void {
    this.handler = handler;
    this.concurrency = concurrency;
    this.fill();
  }

  add(key: string): void {
    this.known.add(key);
    if (this.running.has(key)) {
      this.dueAgain.add(key);
    } else {
      this.waiting.join(key);
      // Changes that arrive together are decided together.
      queueMicrotask(() => this.fill());
    }
  }

  /** Every key that has been added and not forgotten. */
  addAll(): void {
    for (const key of this.known) this.add(key);
  }

  forget(key: string): void {
    this.known.delete(key);
  }

  /** What the key was waiting for has come, so it goes ahead of the others. */
  resume(key: string): void {
    if (this.running.has(key)) return this.add(key);
    this.waiting.resume(key);
    queueMicrotask(() => this.fill());
  }

  private fill(): void {
    while (this.handler && this.running.size < this.concurrency && !this.scope.signal.aborted) {
      const key = this.waiting.next();
      if (key === undefined) return;
      void this.run(this.handler, key);
    }
  }

  private async run(handler: Handler, key: string): Promise<void> {
    this.known.add(key);
    this.running.add(key);
    this.later(key, Infinity);
    let underWay = false;
    try {
      const result = await handler.handle(key);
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
    if (!underWay) this.waiting.leave(key);
    if (this.dueAgain.delete(key)) this.add(key);
    this.fill();
  }

  private retry(key: string, error: unknown): void {
    if (this.scope.signal.aborted) return;
    const failures = (this.failures.get(key) ?? 0) + 1;
    this.failures.set(key, failures);
    this.handler?.failed(key, error);
    this.later(key, backoff(failures, 250, 30_000));
  }

  private later(key: string, ms: number): void {
    this.timers.get(key)?.();
    if (ms === Infinity) this.timers.delete(key);
    else
      this.timers.set(
        key,
        this.scope.after(ms, () => this.add(key)),
      );
  }
}
