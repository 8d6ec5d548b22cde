import { z } from 'zod';
import { ResourceRef } from '../kubernetes.js';
import { CheckResult } from '../resources/analysis.js';
import { describeErrors, fieldErrors } from '../resources/common.js';
import { Change, Digest, Failure, Intent, Written } from './action.js';
import {
  Actor,
  BaseFacts,
  GateFacts,
  Readiness,
  RecordedSpec,
  RoutingFacts,
  Status,
  TemplateFacts,
  TemplateKind,
  Warning,
  WorkerFacts,
} from './facts.js';
import { BatchResult, MoveFacts } from './move.js';
import { Brake, CommandFacts, RolloutFacts, Stop } from './rollout.js';

/** An intent is known by the stream version of its `ActionIntended`. */
const intent = z.int();
const reason = z.string();

export const EVENT_DATA = {
  WorkerObserved: WorkerFacts,
  WorkerDeletionStarted: z.object({ orphan: z.boolean() }),
  /** Under `onDelete: Drain`, the deletion waits between these two for pinned work to end. */
  DrainStarted: z.object({}),
  DrainEnded: z.object({ reason }),
  /** The deletion leaves so many pinned workflows without a worker; `null` if they could not be counted. */
  WorkflowsStranded: z.object({ workflows: z.int().nullable() }),
  /** Nothing is left to clean up, so the finalizer may go. */
  WorkerReleased: z.object({}),
  WorkerDeleted: z.object({}),
  HistoryGapDetected: z.object({ reason, expectedEvents: z.int() }),
  ReadinessChanged: Readiness,
  TargetChanged: z.object({ from: z.string().nullable(), to: z.string() }),
  RoutingChanged: RoutingFacts,
  /** A rollout begins with `TargetChanged` and ends with a `RoutingChanged`. This is what happens between. */
  RolloutChanged: RolloutFacts,
  /** A check has another result, or these are the last of a rollout. */
  ChecksJudged: z.object({ checks: z.array(CheckResult) }),
  RolloutPaused: Stop,
  RolloutAborted: Stop,
  RolloutResumed: Stop.pick({ message: true }),
  RolloutRetried: Stop.pick({ message: true, routedAt: true }),
  /** The present step is to end or, with `full`, all of them. */
  PromotionRequested: z.object({ full: z.boolean() }),
  /** A Deployment tells of a pause, an abort or their end that the history lacks. */
  BrakeFound: Brake,
  CommandHandled: CommandFacts,
  /** A move ends with its `CommandHandled`. */
  MoveStarted: MoveFacts,
  WorkflowsMoved: BatchResult.extend({ command: z.string(), next: z.string().nullable() }),

  BuildRecorded: z.object({ origin: z.enum(['created', 'updated', 'adopted']), recipe: RecordedSpec }),
  /** The Deployment is about to change. The new spec counts once the Deployment shows it. */
  BuildChangePlanned: z.object({ recipe: RecordedSpec }),
  /** Someone has changed the live pod template, which is the build's from now on. */
  DeploymentEdited: z.object({ deployment: z.string(), podTemplate: Digest, diff: z.array(Change) }),
  ConfigRecorded: z.object({ template: z.string(), body: Digest }),
  ServiceBaseRecorded: BaseFacts,
  VersionStatusChanged: z.object({ from: Status.nullable(), to: Status.nullable() }),
  /** After a gap in the history, Temporal reports the status that the build had before it. */
  BuildConfirmed: z.object({}),
  PinnedWorkFound: z.object({ workflows: z.int() }),
  PinnedWorkEnded: z.object({}),
  SunsetStarted: z.object({ reason, since: z.string() }),
  SunsetCancelled: z.object({ reason }),
  BuildSlept: z.object({ reason }),
  /** It keeps a pod `until` then, whatever it does. */
  BuildWoke: z.object({ reason, until: z.string().nullable() }),
  BuildAbandoned: z.object({}),
  /** Routing may have to return to the build, so it is kept at strength. */
  StandbyChanged: z.object({ standby: z.boolean() }),
  GateObserved: GateFacts,
  /** Of an old build: the count that it rests at or, with `raised`, one that someone has given it since. */
  ReplicasObserved: z.object({ deployment: z.string(), replicas: z.int(), raised: z.boolean() }),

  TemplateObserved: TemplateFacts,
  TemplateRemoved: z.object({ name: z.string(), kind: TemplateKind }),
  WarningRaised: Warning,
  WarningCleared: Warning,
  DriftDetected: z.object({ resource: ResourceRef, change: z.enum(['edited', 'deleted']) }),
  CopyGone: z.object({ resource: ResourceRef }),

  ActionIntended: Intent,
  /** `written` is absent when nothing is left in the cluster. */
  ActionSucceeded: z.object({ intent, written: Written.nullable() }),
  /** The intent stays open and is tried again, unless the failure is `final`. */
  ActionFailed: z.object({ intent, failure: Failure, final: z.boolean() }),
  ActionSuperseded: z.object({ intent, reason }),
} as const;

export type EventType = keyof typeof EVENT_DATA;
export type EventData<Type extends EventType> = z.infer<(typeof EVENT_DATA)[Type]>;
export const EVENT_TYPES = Object.keys(EVENT_DATA) as EventType[];

export type Fact = { [Type in EventType]: { type: Type; data: EventData<Type> } }[EventType];

export interface Envelope {
  /** The place in its stream, from 1. */
  version: number;
  buildID: string | null;
  /** Milliseconds since the epoch, by the source's own clock where it has one. */
  occurredAt: number;
  actor: Actor;
}

export type DomainEvent = Fact & Envelope;

type Upcast = (data: unknown) => unknown;

/** To change a shape, add the step from the one before: entry `n` lifts schema version `n + 1`. */
const UPCASTS: Partial<Record<EventType, Upcast[]>> = {};

export function schemaVersionOf(type: EventType): number {
  return 1 + (UPCASTS[type]?.length ?? 0);
}

export class UnreadableEvent extends Error {}

/** Validates what was stored and lifts it to today's shape. */
export function readFact(type: string, schemaVersion: number, stored: unknown): Fact {
  if (!Object.hasOwn(EVENT_DATA, type)) throw new UnreadableEvent(`unknown event type ${type}`);
  const known = type as EventType;
  if (schemaVersion < 1 || schemaVersion > schemaVersionOf(known)) {
    throw new UnreadableEvent(`unknown schema version ${schemaVersion} of ${type}`);
  }
  const lifted = (UPCASTS[known] ?? []).slice(schemaVersion - 1).reduce((data, lift) => lift(data), stored);
  const parsed = EVENT_DATA[known].safeParse(lifted);
  if (!parsed.success) {
    throw new UnreadableEvent(`${type}: ${describeErrors(fieldErrors(parsed.error, 'data'))}`);
  }
  return { type: known, data: parsed.data } as Fact;
}

export function readActor(stored: unknown): Actor {
  const parsed = Actor.safeParse(stored);
  if (!parsed.success) throw new UnreadableEvent(describeErrors(fieldErrors(parsed.error, 'actor')));
  return parsed.data;
}
