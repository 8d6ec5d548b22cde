import { isDestructive, type OpenIntent } from '#domain';
import { type Claim, CLAIM_MS, type EventStore } from '#store';

/** The write is not made. Its intent stays as it is, and the leader looks at it again. */
export class DispatchExpired extends Error {}

/** How old the leader's check for pinned work may be when pods are taken away. */
const DESTRUCTIVE_MS = 5000;

/** Keeps a claim alive, and knows by this process's own clock when it may have been lost. */
export class ClaimHold {
  private readonly timer: NodeJS.Timeout;
  private readonly dispatchedAt: number;
  private heldUntil: number;

  /** `askedAt` is from before the claim was asked for, so that the time left is never overrated. */
  constructor(store: EventStore, key: string, claim: Claim, askedAt: number) {
    this.heldUntil = askedAt + CLAIM_MS;
    this.dispatchedAt = askedAt - claim.dispatchedAgoMs;
    this.timer = setInterval(() => {
      const at = performance.now();
      store.extendClaim(key, claim.turn).then(
        (held) => (this.heldUntil = held ? at + CLAIM_MS : 0),
        () => undefined,
      );
    }, CLAIM_MS / 4);
  }

  /** Called just before each write, since the process may have been frozen in any `await` before it. */
  check(intent: OpenIntent): void {
    const now = performance.now();
    if (now > this.heldUntil || (isDestructive(intent) && now > this.dispatchedAt + DESTRUCTIVE_MS))
      throw new DispatchExpired();
  }

  release(): void {
    clearInterval(this.timer);
  }
}
