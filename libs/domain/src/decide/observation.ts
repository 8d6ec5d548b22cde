import type {
  ConnectionRef,
  DeploymentDescription,
  GateRun,
  JsonObject,
  KubeObject,
  Link,
  Mode,
  QueuePollers,
  TypeMeta,
  VersionDescription,
  WorkerProblem,
} from '#contracts';
import type { KindSupport } from '../templates/examine.js';
import type { ConfigMapLookup } from '../values/content.js';

export type BaseKind = 'PodTemplate' | 'ServiceTemplate';

export interface Settings {
  mode: Mode;
  /** The controller's own namespace. */
  namespace: string;
  identity: string;
  takeOver: readonly string[];
  maxVersions: number;
  allowedKinds: readonly string[];
  stripTemporalPrefix: boolean;
  baseNames: Record<BaseKind, string>;
  /** A missing base template is made from the built-in default. */
  createsBases: boolean;
}

export type Question = { link: Link } & (
  | { about: 'deployment' }
  | { about: 'version'; buildID: string }
  /** A new `occasion` makes it a new question. */
  | { about: 'pollers'; buildID: string; occasion?: string }
  | { about: 'pinned'; buildIDs: string[]; /** Workflow IDs that do not count. */ except?: string[] }
  | { about: 'gate'; workflowID: string }
);

/** `null` is Temporal's word that there is no such thing. */
export interface Answers {
  deployment: DeploymentDescription | null;
  version: VersionDescription | null;
  pollers: QueuePollers[];
  /** Running pinned workflows, for each build that was asked about. */
  pinned: number[];
  gate: GateRun | null;
}

export type Answer<Value> =
  { value: Value; problem?: undefined } | { value?: undefined; problem: WorkerProblem };
export type AnswerTo<Q extends Question> = Answer<Answers[Q['about']]>;

/**
 * `now` wants an answer of the last moments. The others take the last answer, and say how often to ask again:
 * each poll interval, each resync interval, or after 4, 8 or 120 of those.
 */
export type Freshness = 'now' | 'brisk' | 'resync' | 'idle' | 'rare' | 'seldom';

/**
 * One worker's world at one moment. The rules ask for what they need through the lookups, and so decide what is
 * read. A lookup that has to wait throws; the observer then waits and decides again from the start.
 */
export interface Observation {
  namespace: string;
  name: string;
  settings: Settings;
  worker: KubeObject | undefined;
  templates: readonly KubeObject[];
  /** Whatever carries the worker's label, whoever owns it. */
  deployments: readonly KubeObject[];
  copies: readonly KubeObject[];
  /** A build of another worker has this name. */
  isAnothersDeployment(name: string): boolean;
  /** The HPAs that KEDA runs for a Deployment. */
  kedaAutoscalers(deploymentName: string): readonly KubeObject[];
  /** An error when the kind is not available to this install. */
  connection(ref: ConnectionRef): KubeObject | undefined | Error;
  base(kind: BaseKind): KubeObject | undefined;
  support(this: void, type: TypeMeta): KindSupport;
  configMap: ConfigMapLookup;
  body(digest: string): JsonObject;
  ask<Q extends Question>(question: Q, freshness: Freshness): AnswerTo<Q>;
  /** Never waits: without an answer it gives nothing, and the worker is looked at again once there is one. */
  peek<Q extends Question>(question: Q, freshness: Freshness): AnswerTo<Q> | undefined;
}
