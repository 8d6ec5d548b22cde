import { parseKey } from '#contracts';
import type { LeaderScope } from '../runtime/leader-scope.js';

/** How many workers of one namespace are served at once. More would only lengthen the queues that all share. */
const PLACES = 2;
/** A worker that takes longer is waiting for something slow, which must not hold up its neighbours. */
const PLACE_MS = 250;

interface Lane {
  /** Keys that have waited for an answer. They go before the others. */
  resumed: Set<string>;
  due: Set<string>;
  /** Each with the function that cancels its expiry. */
  places: Map<string, () => void>;
}

/** The order in which due keys are served. Namespaces take turns, and none has more than its few places. */
export class FairQueue {
  private readonly lanes = new Map<string, Lane>();
  /** Those that have had a worker. While there is only one, it has nobody to leave room for. */
  private readonly namespaces = new Set<string>();

  /** `opened` is called when a place runs out. */
  constructor(
    private readonly scope: LeaderScope,
    private readonly opened: () => void,
  ) {}

  get size(): number {
    return [...this.lanes.values()].reduce((sum, { resumed, due }) => sum + resumed.size + due.size, 0);
  }

  join(key: string): void {
    const { namespace, name } = parseKey(key);
    if (name !== '') this.namespaces.add(namespace);
    const { resumed, due } = this.laneOf(key);
    if (!resumed.has(key)) due.add(key);
  }

  resume(key: string): void {
    const { resumed, due } = this.laneOf(key);
    due.delete(key);
    resumed.add(key);
  }

  /** The key has a place until it leaves, and meanwhile goes first whenever it is due again. */
  next(): string | undefined {
    for (const [namespace, lane] of this.lanes) {
      const { resumed, due, places } = lane;
      const placed = [...places.keys()].find((key) => resumed.has(key) || due.has(key));
      const [first] = resumed.size > 0 ? resumed : due;
      const hasRoom = places.size < PLACES || this.namespaces.size < 2;
      const key = placed ?? (hasRoom ? first : undefined);
      if (key === undefined) continue;
      resumed.delete(key);
      due.delete(key);
      if (!placed)
        places.set(
          key,
          this.scope.after(PLACE_MS, () => this.expire(key)),
        );
      this.lanes.delete(namespace);
      this.lanes.set(namespace, lane);
      return key;
    }
    return undefined;
  }

  leave(key: string): void {
    const { resumed, due, places } = this.laneOf(key);
    places.get(key)?.();
    places.delete(key);
    if (resumed.size + due.size + places.size === 0) this.lanes.delete(parseKey(key).namespace);
  }

  private expire(key: string): void {
    this.leave(key);
    this.opened();
  }

  private laneOf(key: string): Lane {
    const { namespace } = parseKey(key);
    const lane = this.lanes.get(namespace) ?? { resumed: new Set(), due: new Set(), places: new Map() };
    this.lanes.set(namespace, lane);
    return lane;
  }
}
