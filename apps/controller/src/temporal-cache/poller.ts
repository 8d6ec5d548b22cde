import type { DeploymentDescription, TemporalEndpoint } from '#contracts';
import { placeOf, same } from '#domain';
import { backoff, FaultLog, type Logger, sleep } from '#platform';
import type { DeploymentHint } from '#temporal';

export interface PollerHost {
  list(key: string, endpoint: TemporalEndpoint): Promise<Map<string, DeploymentHint>>;
  /** The worker as last described through this endpoint. */
  described(key: string, endpoint: TemporalEndpoint): DeploymentDescription | null | undefined;
  /** The worker should be described again. */
  hint(key: string): void;
}

interface Member {
  endpoint: TemporalEndpoint;
  /** What the last list showed of it. */
  listed?: string;
}

/** A server that is slow to list is left this many times as long for its other work. */
const REST_FACTOR = 3;
const LONGEST_REST_MS = 5000;

function agrees(
  hint: DeploymentHint | undefined,
  described: DeploymentDescription | null | undefined,
): boolean {
  if (!hint || !described) return !hint && described === null;
  const { latest } = hint;
  const known = described.versions.find(({ buildID }) => buildID === latest?.buildID);
  return same(hint.routing, described.routing) && latest?.status === known?.status;
}

/** One list for each Temporal namespace in each poll interval finds routing changes for all its workers. */
export class Poller {
  private readonly places = new Map<string, Map<string, Member>>();

  constructor(
    private readonly host: PollerHost,
    private readonly intervalMs: number,
    private readonly logger: Logger,
    private readonly signal: AbortSignal,
  ) {}

  /** The worker has builds behind these endpoints and no others. */
  follow(key: string, endpoints: readonly TemporalEndpoint[]): void {
    const wanted = new Map(endpoints.map((endpoint) => [placeOf(endpoint), endpoint]));
    for (const [place, members] of this.places) if (!wanted.has(place)) members.delete(key);
    for (const [place, endpoint] of wanted) {
      const members = this.places.get(place) ?? new Map<string, Member>();
      members.set(key, { ...members.get(key), endpoint });
      if (this.places.has(place)) continue;
      this.places.set(place, members);
      void this.poll(place, members);
    }
  }

  private async poll(place: string, members: Map<string, Member>): Promise<void> {
    const log = new FaultLog(this.logger, `cannot list the deployments of ${place}`);
    for (let failures = 0; members.size > 0 && !this.signal.aborted;) {
      const startedAt = performance.now();
      try {
        this.compare(members, await this.list(members, failures), log.fault !== undefined);
        log.recovered();
        failures = 0;
      } catch (error) {
        // Each worker finds out for itself whether it is affected, and says so in its status.
        if (failures++ === 0) for (const key of members.keys()) this.host.hint(key);
        log.failed(error);
      }
      const took = performance.now() - startedAt;
      const rest = Math.max(this.intervalMs - took, Math.min(took * REST_FACTOR, LONGEST_REST_MS));
      await sleep(failures > 0 ? backoff(failures, this.intervalMs, LONGEST_REST_MS) : rest, this.signal);
    }
    this.places.delete(place);
  }

  /** With the credentials of a worker that Temporal answers, and after a failure with those of the next. */
  private list(members: Map<string, Member>, failures: number): Promise<Map<string, DeploymentHint>> {
    const answered = [...members].filter(
      ([key, { endpoint }]) => this.host.described(key, endpoint) !== undefined,
    );
    const candidates = answered.length > 0 ? answered : [...members];
    const [key, member] = candidates[failures % candidates.length] ?? [];
    return key && member
      ? this.host.list(key, member.endpoint)
      : Promise.resolve(new Map<string, DeploymentHint>());
  }

  private compare(
    members: Map<string, Member>,
    hints: Map<string, DeploymentHint>,
    afterOutage: boolean,
  ): void {
    for (const [key, member] of members) {
      const hint = hints.get(key);
      const listed = JSON.stringify(hint && [hint.routing, hint.latest?.buildID, hint.latest?.status]) ?? '';
      const isNew = afterOutage || listed !== member.listed;
      member.listed = listed;
      if (isNew && !agrees(hint, this.host.described(key, member.endpoint))) this.host.hint(key);
    }
  }
}
