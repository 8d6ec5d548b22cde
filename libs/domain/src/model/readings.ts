import type {
  DeploymentDescription,
  GateRun,
  QueuePollers,
  TemporalEndpoint,
  VersionDescription,
  WorkerProblem,
} from '#contracts';
import { canonicalJson } from '../data/digest.js';

export type Question = { endpoint: TemporalEndpoint } & (
  | { about: 'deployment' }
  | { about: 'version'; buildID: string }
  /** A new `occasion` makes it a new question. */
  | { about: 'pollers'; buildID: string; occasion?: string }
  | { about: 'pinned'; buildID: string; /** Workflow IDs that do not count. */ except?: string[] }
  | { about: 'gate'; workflowID: string }
);

/** `null` is Temporal's word that there is no such thing. */
export interface Answers {
  deployment: DeploymentDescription | null;
  version: VersionDescription | null;
  pollers: QueuePollers[];
  /** Running pinned workflows. */
  pinned: number;
  gate: GateRun | null;
}

/** A value, or why there is none. It has neither while a reading is awaited. */
export type Answer<Value> =
  { value: Value; problem?: undefined } | { value?: undefined; problem?: WorkerProblem };

/** What Temporal said. Its age runs from when the call was sent: the answer may be as old as that. */
export type Reading = Answer<Answers[Question['about']]> & { askedAt: number };

/** Each poll interval, each resync interval, or after 4, 8 or 120 of those. */
export type Cadence = 'poll' | 'resync' | 'idle' | 'rare' | 'seldom';

export interface Need {
  question: Question;
  /** How often to ask again. Only an answer that differs makes the worker due. */
  every?: Cadence;
  /** A decision is held for want of it: ask now, and reconcile again whatever the answer. */
  missing: boolean;
}

export function questionKey(question: Question): string {
  return canonicalJson(question);
}
