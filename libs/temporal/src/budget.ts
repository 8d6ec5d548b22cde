import { backoff, sleep } from '#platform';

/** At most `calls` in any window, first come, first served. */
export class RateLimit {
  private readonly starts: number[] = [];
  private lastSpare = Promise.resolve();

  constructor(
    private readonly calls: number,
    private readonly windowMs: number,
  ) {}

  async take(): Promise<void> {
    const now = performance.now();
    const oldest = this.starts.length < this.calls ? undefined : this.starts.shift();
    const start = oldest === undefined ? now : Math.max(now, oldest + this.windowMs);
    this.starts.push(start);
    if (start > now) await sleep(start - now);
  }

  /** Takes a call that nobody is waiting for in `take`. Whoever comes there meanwhile goes first. */
  takeSpare(): Promise<void> {
    const freeIn = (): number =>
      this.starts.length < this.calls ? 0 : (this.starts[0] ?? 0) + this.windowMs - performance.now();
    return (this.lastSpare = this.lastSpare.then(async () => {
      while (freeIn() > 0) await sleep(freeIn());
      await this.take();
    }));
  }
}

/** What Slipway may ask of one Temporal namespace. The server's quotas are shared with the users' own calls. */
export class Budget {
  /** The server allows 50 a second. */
  readonly reads = new RateLimit(10, 250);
  /** However many builds sleep, half of the reads are left to rollouts. */
  readonly demands = new RateLimit(5, 250);
  readonly visibility = new RateLimit(2, 1000);
  /** Counts leave half of the visibility calls to the list, on which reaction time depends. */
  readonly counts = new RateLimit(1, 1000);
  private refusals = 0;
  private pausedUntil = 0;

  get pauseMs(): number {
    return Math.max(0, this.pausedUntil - performance.now());
  }

  /** Calls that were in flight together count as one refusal. */
  exhausted(): void {
    if (this.pauseMs === 0) this.pausedUntil = performance.now() + backoff(++this.refusals, 500, 15_000);
  }

  answered(): void {
    if (this.pauseMs === 0) this.refusals = 0;
  }
}
