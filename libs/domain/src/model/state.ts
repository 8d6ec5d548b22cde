import {
  type BaseFacts,
  type BatchResult,
  type Brake,
  type CheckResult,
  type CommandFacts,
  type Failure,
  type GateFacts,
  type Intent,
  kindKey,
  type MoveFacts,
  type Readiness,
  type ResourceRef,
  type RolloutFacts,
  type RoutingFacts,
  type TemplateFacts,
  type VersionStatus,
  type Warning,
  type WorkerFacts,
  type Written,
} from '#contracts';
import type { Spell } from '../data/spells.js';
import type { BuildSpec } from './build-spec.js';
import type { Cause } from './cause.js';
import type { Contention } from './contention.js';

// The fold of one stream. It is plain JSON, and lists stand in for maps because the keys are users' text.

/** Raise this when the shape below, `evolve` or `place` changes: stored folds of another version are made anew. */
export const STATE_VERSION = 5;

export interface Build {
  buildID: string;
  /** Unknown for an adopted build until Temporal has answered. */
  status: VersionStatus | null;
  since: number;
  /** Its status is from before a gap in the history, and anything may have happened to it since. */
  stale: boolean;
  /** Absent only in a fold to a moment before Slipway first saw the build. */
  spec: BuildSpec | null;
  /** What its Deployments are being changed to. */
  nextSpec: BuildSpec | null;
  /** The names of the Deployments that Slipway has made or found, and not deleted. */
  deployed: string[];
  /** The version at which it last wrote or found one of them. */
  writtenIn: number;
  /** The replicas of its Deployments as last set or seen, and the raise by hand that gave them, if one did. */
  sizes: { deployment: string; replicas: number; raised: Cause | null }[];
  /** The content of each of its ConfigMaps, by template. */
  configs: { template: string; body: string }[];
  serviceBase: BaseFacts | null;
  /** Drained or superseded, yet with running pinned workflows. */
  pinned: boolean;
  pinnedUntil: number | null;
  /** Routing may have to return to it. */
  standby: boolean;
  asleep: boolean;
  /** It keeps a pod until then, whatever it does. */
  awakeUntil: number;
  /** The pinned workflows that the deletion of its worker leaves behind, once that has been said. */
  stranded: { workflows: number | null } | null;
  sunsetSince: number | null;
  abandoned: boolean;
  gates: GateFacts[];
  gateObservedAt: number;
  cause: Cause;
}

/** The way of the target to Current. */
export interface RolloutState extends RolloutFacts {
  /** The change of spec or the Retry that began it, or the change of routing that undid it. */
  cause: Cause;
  /** The deadline runs from here. */
  startedAt: number;
  /** A person has ended the present step or, with `full`, all of them. */
  promotion: { full: boolean; cause: Cause } | null;
  awaitsApproval: boolean;
  wasWatched: boolean;
  /** These hold a step's clock. */
  pauses: Spell[];
  /** Any time spent waiting for a person, which holds the deadline's. */
  waits: Spell[];
  /** As they stood when a result last changed. */
  checks: CheckResult[];
}

export interface BuildBrake extends Brake {
  buildID: string;
  cause: Cause;
}

/** A command that has had its effect. Once its status says so, it is no longer needed. */
export interface HandledCommand extends Pick<CommandFacts, 'uid' | 'phase' | 'message' | 'counts'> {
  at: number;
}

export const COMMANDS_REMEMBERED = 100;

/** A `MoveWorkflows` that is under way. Of its `failures`, only the first few are kept. */
export interface WorkflowMove extends MoveFacts, BatchResult {
  buildID: string;
  cause: Cause;
  failed: number;
  /** Where the list of workflows goes on: `null` at its start, and `false` past its end. */
  cursor: string | null | false;
}

export interface Template extends TemplateFacts {
  cause: Cause;
}

/** An object that Slipway applied for a build, beside the Deployment. It may have changed or gone since. */
export interface Copy {
  resource: ResourceRef;
  /** `null` for the build's own Service. */
  template: string | null;
  buildID: string;
  body: string;
  written: Written;
  appliedAt: number;
  deleting: boolean;
  contention: Contention | null;
  /** The removal of its build or its template. */
  outlived?: Cause;
}

export interface OpenIntent extends Omit<Intent, 'diff'> {
  /** The stream version of its `ActionIntended`. */
  id: number;
  buildID: string | null;
  at: number;
  failure: Failure | null;
}

export interface WorkerState {
  version: number;
  /** The latest time of occurrence among the events so far. */
  latestAt: number;
  /** The length that the stream had before its last gap, as a status in the cluster told. */
  gapUpTo: number;
  /** Absent before the worker is created and after it is gone. */
  worker: (WorkerFacts & { cause: Cause; deletion: 'running' | 'orphaning' | 'released' | null }) | null;
  /** Of a deletion under `onDelete: Drain`. */
  drain: 'running' | 'ended' | null;
  /** The last change to the worker's counts of replicas, or to its autoscalers. */
  resized: Cause | null;
  target: string | null;
  rollout: RolloutState | null;
  /** The last build that the spec left while it was being watched. */
  leftInWatch: string | null;
  brakes: BuildBrake[];
  commands: HandledCommand[];
  moves: WorkflowMove[];
  routing: RoutingFacts | null;
  readiness: Readiness | null;
  builds: Build[];
  templates: Template[];
  copies: Copy[];
  intents: OpenIntent[];
  warnings: Warning[];
}

export const INITIAL_STATE: WorkerState = {
  version: 0,
  latestAt: 0,
  gapUpTo: 0,
  worker: null,
  drain: null,
  resized: null,
  target: null,
  rollout: null,
  leftInWatch: null,
  brakes: [],
  commands: [],
  moves: [],
  routing: null,
  readiness: null,
  builds: [],
  templates: [],
  copies: [],
  intents: [],
  warnings: [],
};

export function findBuild(state: WorkerState, buildID: string | null | undefined): Build | undefined {
  return state.builds.find((build) => build.buildID === buildID);
}

/** Of the target. */
export function hasRunningGate(state: WorkerState): boolean {
  return findBuild(state, state.target)?.gates.some(({ status }) => status === 'Running') ?? false;
}

export function isAbout(resource: ResourceRef): (other: { resource: ResourceRef }) => boolean {
  return (other) => other.resource.name === resource.name && kindKey(other.resource) === kindKey(resource);
}

export function intentFor(state: WorkerState, resource: ResourceRef): OpenIntent | undefined {
  return state.intents.find(isAbout(resource));
}

/** The status by which a build is placed and scaled, if it is known. */
export function effectiveStatus(build: Build): VersionStatus | null {
  if (build.stale) return null;
  if (build.standby) return 'Current';
  return trueStatus(build);
}

/** What it is in Temporal, or Draining where pinned workflows say otherwise. */
export function trueStatus({ pinned, status }: Build): VersionStatus | null {
  return pinned ? 'Draining' : status;
}

export function isRouted(status: VersionStatus | null): boolean {
  return status === 'Current' || status === 'Ramping';
}

/** Temporal sends the build work, or says that it still has some. */
export function hasWork(status: VersionStatus | null): boolean {
  return isRouted(status) || status === 'Draining';
}

/** What is bringing the build back into use, if nothing has been written to its Deployments for that yet. */
export function revivalOf(
  { target, rollout }: WorkerState,
  { buildID, writtenIn, standby, cause }: Build,
): Cause | undefined {
  if (standby) return cause.version > writtenIn ? cause : undefined;
  const isUnderWay = rollout && buildID === target && rollout.phase !== 'Complete';
  return isUnderWay && rollout.cause.version > writtenIn ? rollout.cause : undefined;
}
