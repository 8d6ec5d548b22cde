import type {
  Census,
  Demand,
  DeploymentDescription,
  GateRun,
  Heartbeat,
  KubeObject,
  QueuePollers,
  Refusal,
  TemporalEndpoint,
  VersionDescription,
  WorkerProblem,
  WorkflowOutcomes,
} from '#contracts';
import { canonicalJson } from '../data/digest.js';

export type TemporalQuestion = { endpoint: TemporalEndpoint } & (
  | { about: 'deployment' }
  | { about: 'version'; buildID: string }
  /** A new `occasion` makes it a new question. */
  | { about: 'pollers'; buildID: string; occasion?: string }
  | { about: 'pinned'; buildID: string; /** Workflow IDs that do not count. */ except?: string[] }
  | { about: 'gate'; workflowID: string }
  | { about: 'heartbeats'; buildIDs: string[]; occasion: number }
  /** The workflows that were started in this time. */
  | { about: 'workflows'; buildIDs: string[]; since: number; until?: number }
  | { about: 'census' | 'demand' | 'workers'; buildID: string }
  /** The pinned workflows that a command's filter selects: their number, or the page of them `after` a cursor. */
  | { about: 'matches'; buildID: string; filter: string | null; occasion: string }
  | {
      about: 'batch';
      buildID: string;
      filter: string | null;
      occasion: string;
      size: number;
      after: string | null;
    }
);

export type Question =
  | TemporalQuestion
  | { about: 'pods'; buildID: string }
  | { about: 'metric'; query: string; occasion?: number };

/** Why a source other than Temporal gave no answer. */
export interface Silence {
  silent: string;
}

/** `null` is Temporal's word that there is no such thing. */
export interface Answers {
  deployment: DeploymentDescription | null;
  version: VersionDescription | null;
  pollers: QueuePollers[];
  /** Running pinned workflows. */
  pinned: number;
  gate: GateRun | null;
  heartbeats: Heartbeat[];
  /** For each build, in the order of the question. */
  workflows: WorkflowOutcomes[];
  census: Census | null;
  demand: Demand | null;
  /** One build's heartbeats, asked for when the budget has room. */
  workers: Heartbeat[];
  matches: { count: number } | Refusal;
  batch: { runIDs: string[]; next: string | null } | Refusal;
  /** `mountFailure` is the kubelet's last word on a pod that is stuck before its containers. */
  pods: { items: KubeObject[]; mountFailure?: string } | Silence;
  /** One value for each series. */
  metric: { values: number[] } | Silence;
}

/** A value, or why there is none. It has neither while a reading is awaited. */
export type Answer<Value> =
  { value: Value; problem?: undefined } | { value?: undefined; problem?: WorkerProblem };

/** What a source said. Its age runs from when the call was sent: the answer may be as old as that. */
export type Reading = Answer<Answers[Question['about']]> & { askedAt: number };

/** Each poll, wake poll or resync interval, after 4, 8 or 120 resync intervals, or after so many milliseconds. */
export type Cadence = 'poll' | 'wake' | 'resync' | 'idle' | 'rare' | 'seldom' | number;

export interface Need {
  question: Question;
  /** How often to ask again. Only an answer that differs makes the worker due. */
  every?: Cadence;
  /** A decision is held for want of it: ask now, and reconcile again whatever the answer. */
  missing: boolean;
}

/** A write to Temporal, or a change of its routing, may outdate the answer. */
export function isAboutRouting({ about }: Question): boolean {
  return about === 'deployment' || about === 'version' || about === 'gate';
}

export function questionKey(question: Question): string {
  return canonicalJson(question);
}
