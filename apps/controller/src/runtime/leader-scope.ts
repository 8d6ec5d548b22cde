import { setMaxListeners } from 'node:events';
import { MAX_TIMER_MS } from '#platform';

/**
 * The lifetime of one spell as the leader. A provider that injects it is made anew at each election, and whatever
 * it starts through it ends with the lease.
 */
export class LeaderScope {
  private readonly ending = new AbortController();
  private readonly timers = new Set<NodeJS.Timeout>();
  readonly signal = this.ending.signal;

  constructor(readonly epoch: number) {
    setMaxListeners(0, this.signal);
  }

  /** Gives the function that cancels it. After the end no timer is set, even by work that was under way. */
  after(ms: number, run: () => void): () => void {
    if (this.signal.aborted || ms === Infinity) return () => undefined;
    const timer = setTimeout(
      () => {
        this.timers.delete(timer);
        run();
      },
      Math.min(Math.max(ms, 0), MAX_TIMER_MS),
    );
    this.timers.add(timer);
    return () => {
      clearTimeout(timer);
      this.timers.delete(timer);
    };
  }

  end(): void {
    this.ending.abort();
    for (const timer of this.timers) clearTimeout(timer);
  }
}
