import type { VersionStatus } from './names.js';

// What Temporal says of a worker, in plain data. Times are milliseconds since the epoch.

export interface VersionSummary {
  buildID: string;
  /** Absent when the server gives none. */
  status?: VersionStatus;
  drainage?: 'Draining' | 'Drained';
  drainageChangedAt?: number;
  createdAt?: number;
  firstActivatedAt?: number;
  /** When it last became current. */
  lastCurrentAt?: number;
  lastDeactivatedAt?: number;
}

export interface Routing {
  current: string | null;
  currentChangedAt?: number;
  ramping: string | null;
  percentage: number;
  rampingChangedAt?: number;
  percentageChangedAt?: number;
}

export interface DeploymentDescription {
  routing: Routing;
  versions: VersionSummary[];
  manager: string;
  lastModifier: string;
  /** Base64. */
  conflictToken: string;
}

export interface TaskQueue {
  name: string;
  type: 'workflow' | 'activity' | 'nexus';
}

export interface VersionDescription extends VersionSummary {
  taskQueues: TaskQueue[];
}

export interface QueuePollers {
  queue: TaskQueue;
  /** The build that was asked about polls this queue. */
  versioned: boolean;
  unversioned: boolean;
}

export const WORKFLOW_STATUSES = [
  'Running',
  'Completed',
  'Failed',
  'Canceled',
  'Terminated',
  'TimedOut',
] as const;

export interface GateRun {
  runID: string;
  status: (typeof WORKFLOW_STATUSES)[number];
  /** The retry annotation under which the run was started. */
  retry: string | null;
}

/** Of tasks or workflows. `total` includes `failed`. */
export interface Outcomes {
  total: number;
  failed: number;
}

/** `total` counts those that still run, too. */
export interface WorkflowOutcomes extends Outcomes {
  ended: number;
}

/** The last that one worker process has said of itself. Its counts run from its start, and its times are its own. */
export interface Heartbeat {
  instance: string;
  buildID: string;
  startedAt?: number;
  sentAt?: number;
  /** The time since the one before. */
  periodMs?: number;
  workflowTasks: Outcomes;
  activities: Outcomes;
  runningActivities?: number;
  /** Local activities and Nexus operations. */
  runningOthers?: number;
  /** The workers of one process share it. */
  process?: string;
  taskQueue?: string;
}

/** Whether a version's task queues hold tasks, or have had any in about the last 30 s. Sticky queues do not count. */
export interface Demand {
  backlog: boolean;
  recent: boolean;
  /** Those on which it polls for activities, which can run for long without a word. */
  activityQueues: string[];
}

/** The open workflows that are pinned to a version. */
export interface Census {
  count: number;
  oldestStartedAt?: number;
  /** The most frequent first. Rare ones may be left out. */
  types: { name: string; count: number }[];
  /** The visibility query that lists them. */
  query: string;
}

/** Temporal's words on a filter that it will never take. */
export interface Refusal {
  refused: string;
}
