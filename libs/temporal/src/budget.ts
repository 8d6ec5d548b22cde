import { backoff, sleep } from '#platform';

/** At most `calls` in any window, first come, first served. */
export class RateLimit {
  private readonly starts: number[] = [];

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
}

/** What Slipway may ask of one Temporal namespace. The server's quotas are shared with the users' own calls. */
export class Budget {
  /** The server allows 50 a second. */
  readonly reads = new RateLimit(10, 250);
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
