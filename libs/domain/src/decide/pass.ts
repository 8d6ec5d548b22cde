import {
  type Actor,
  type Change,
  type DomainEvent,
  type EventData,
  type EventType,
  type Intent,
  type JsonObject,
  type KubeObject,
  objectAt,
  objectsAt,
  stringAt,
} from '#contracts';
import { digestOf } from '../data/digest.js';
import { memoized } from '../data/memo.js';
import { walk } from '../data/tree.js';
import type { BuildIdentity } from '../render/names.js';
import { evolve } from '../state/evolve.js';
import { type Build, type Cause, causeOf, findBuild, type WorkerState } from '../state/state.js';
import { deploymentsByBuild } from '../versions/live.js';
import type { Observation, Question } from './observation.js';

export const SLIPWAY: Actor = { source: 'slipway', name: null };
export const TEMPORAL: Actor = { source: 'temporal', name: null };

/** A write that should happen. It becomes an intent unless one for the same write is open. */
export interface Want extends Pick<Intent, 'operation' | 'resource' | 'reason'> {
  buildID: string | null;
  template?: string | null;
  cause: Cause | undefined;
  diff?: () => Change[];
  /** Asked each time that the write is about to be made. Until it holds, the write waits. */
  confirm?: () => boolean;
  /** The write undoes what another did to a copy. */
  drift?: { change: 'edited' | 'deleted'; actor: Actor };
}

export interface Circumstances {
  buildID?: string | null;
  occurredAt?: number;
  actor?: Actor;
}

const bodyDigest = memoized<JsonObject, string>(digestOf);

/** The worksheet of one decision. Each rule sees the state with the events of the rules before it folded in. */
export class Pass {
  readonly events: DomainEvent[] = [];
  readonly wants: Want[] = [];
  /** Builds whose last known status could not be confirmed. Nothing is taken from them. */
  readonly doubted = new Set<string>();
  /** Builds that Temporal gives no work, each with the question that counts its pinned workflows. */
  readonly idleBuilds = new Map<string, Question & { about: 'pinned' }>();
  wakeAt = Infinity;
  private readonly deployments: ReadonlyMap<string, KubeObject>;
  private readonly bodies = new Map<string, JsonObject>();

  constructor(
    public state: WorkerState,
    readonly seen: Observation,
    readonly now: number,
  ) {
    this.deployments = deploymentsByBuild(seen);
  }

  emit<Type extends EventType>(type: Type, data: EventData<Type>, circumstances: Circumstances = {}): Cause {
    const { buildID = null, occurredAt = this.now, actor = SLIPWAY } = circumstances;
    const version = this.state.version + 1;
    const event = { type, data, version, buildID, occurredAt, actor } as DomainEvent;
    this.events.push(event);
    this.state = evolve(this.state, event);
    return causeOf(event);
  }

  want(want: Want): void {
    this.wants.push(want);
  }

  /** True once the time has come. Until then, asks to be woken at it. */
  reached(time: number): boolean {
    if (time > this.now) this.wakeAt = Math.min(this.wakeAt, time);
    return time <= this.now;
  }

  digest(body: JsonObject): string {
    const digest = bodyDigest(body);
    this.bodies.set(digest, body);
    return digest;
  }

  body(digest: string): JsonObject {
    return this.bodies.get(digest) ?? this.seen.body(digest);
  }

  /** The bodies of this pass that its events refer to. */
  newBodies(): Map<string, JsonObject> {
    const mentioned = new Set([...walk(this.events.map(({ data }) => data))].map(([value]) => value));
    return new Map([...this.bodies].filter(([digest]) => mentioned.has(digest)));
  }

  build(buildID: string | null | undefined): Build | undefined {
    return findBuild(this.state, buildID);
  }

  /** The worker's own Deployment of a build. */
  deployment(buildID: string): KubeObject | undefined {
    return this.deployments.get(buildID);
  }

  liveBuilds(): [buildID: string, deployment: KubeObject][] {
    return [...this.deployments];
  }

  /** The target that the worker's own status names, whichever controller wrote it. */
  reportedTarget(): string | undefined {
    return stringAt(this.seen.worker, 'status', 'targetVersion', 'buildID');
  }

  /** Every version that the worker's own status names. */
  reportedVersions(): JsonObject[] {
    const status = objectAt(this.seen.worker, 'status');
    const named = [objectAt(status, 'targetVersion'), objectAt(status, 'currentVersion')];
    return [...named.filter((version) => version !== undefined), ...objectsAt(status, 'deprecatedVersions')];
  }

  identify(buildID: string): BuildIdentity {
    return { namespace: this.seen.namespace, worker: this.seen.name, buildID };
  }
}
