import type {
  Actor,
  Change,
  Envelope,
  EventData,
  EventType,
  Fact,
  Intent,
  JsonObject,
  KubeObject,
  TemporalEndpoint,
} from '#contracts';
import { bodyDigest } from '../data/digest.js';
import { DEFAULT_GROUP } from './build-spec.js';
import type { LiveBuilds } from './deployment.js';
import type { BuildIdentity } from './names.js';
import type { Need } from './readings.js';
import type { Snapshot } from './snapshot.js';
import { findBuild, type WorkerState } from './state.js';

/** What a stage is given: the snapshot, and the state with the events of the stages before it folded in. */
export interface View extends Readonly<Snapshot> {
  readonly state: WorkerState;
  readonly live: LiveBuilds;
  readonly now: number;
}

/** It must hold each time that a write is dispatched. Until it does, the write waits. */
export type Precondition =
  | { type: 'idle'; buildID: string }
  | { type: 'quiet'; endpoint: TemporalEndpoint; buildID: string }
  | { type: 'unpinned'; endpoint: TemporalEndpoint; buildID: string }
  | { type: 'routing'; endpoint: TemporalEndpoint; conflictToken: string }
  | { type: 'after'; time: number };

/** A write that should happen. It becomes an intent unless one for the same write is open. */
export interface Want extends Pick<Intent, 'operation' | 'resource' | 'reason'> {
  buildID: string | null;
  template?: string | null;
  /** What the operation refers to by digest. */
  body?: JsonObject;
  /** An event, someone's change that is no event, or a change to the resource that the write undoes. */
  cause: { actor: Actor; version?: number; drift?: 'edited' | 'deleted' } | undefined;
  /** Worked out only for a new intent. */
  diff?: () => Change[];
  requires?: Precondition;
}

export type Circumstances = Partial<Omit<Envelope, 'version'>>;

export type Output =
  | { event: Fact & Circumstances }
  | { body: JsonObject }
  | { want: Want }
  | { need: Need }
  | { wakeAt: number };

/** One step of `reconcile`. It yields what it finds, as data, and can neither read that back nor wait for anything. */
export type Stage<Result = void> = Generator<Output, Result, void>;

export function record<Type extends EventType>(
  type: Type,
  data: EventData<Type>,
  circumstances?: Circumstances,
): Output {
  return { event: { ...({ type, data } as Fact), ...circumstances } };
}

/** True once the time has come. Until then, asks to be woken at it. */
export function* reached(time: number, now: number): Stage<boolean> {
  if (time > now) yield { wakeAt: time };
  return time <= now;
}

/** Gives the digest by which an event can refer to the body. */
export function* stored(body: JsonObject): Stage<string> {
  yield { body };
  return bodyDigest(body);
}

export function bodyOf({ bodies }: View, digest: string): JsonObject {
  const body = bodies.get(digest);
  if (!body) throw new Error(`the snapshot has no body ${digest}`);
  return body;
}

export function identify({ namespace, name }: View, buildID: string): BuildIdentity {
  return { namespace, worker: name, buildID };
}

/** The worker's own Deployments of a build. */
export function deploymentsOf({ live }: View, buildID: string): KubeObject[] {
  return [...(live.get(buildID)?.values() ?? [])];
}

export function deploymentOf({ live }: View, buildID: string, group = DEFAULT_GROUP): KubeObject | undefined {
  return live.get(buildID)?.get(group);
}

/** Each Deployment that the build should have is there, and passes the test. */
export function eachDeployment(view: View, buildID: string, test: (live: KubeObject) => boolean): boolean {
  const wanted = findBuild(view.state, buildID)?.spec?.deployments;
  if (!wanted) return false;
  return wanted.every(({ group }) => {
    const live = deploymentOf(view, buildID, group);
    return live !== undefined && test(live);
  });
}
