import type { JsonObject, KubeObject, Mode } from '#contracts';
import type { Evidence } from './evidence.js';
import type { BuildFigures } from './figures.js';
import type { Reading } from './readings.js';
import type { WorkerState } from './state.js';
import type { ExaminedTemplate } from './template.js';

export type BaseKind = 'PodTemplate' | 'ServiceTemplate';

export const BASE_KINDS: readonly BaseKind[] = ['PodTemplate', 'ServiceTemplate'];

export interface Settings {
  mode: Mode;
  /** A companion may take statuses from what the official controller writes, and ask Temporal nothing. */
  statusSource: 'temporal' | 'kubernetes';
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

/** The failed tries of one open intent. Repeats of a failure are not events, so they are counted beside the log. */
export interface Attempt {
  intent: number;
  count: number;
  at: number;
}

/** One worker's world at one moment, as plain data. */
export interface Snapshot {
  namespace: string;
  name: string;
  settings: Settings;
  worker: KubeObject | undefined;
  templates: readonly ExaminedTemplate[];
  commands: readonly KubeObject[];
  /** Whatever carries the worker's label, whoever owns it. */
  deployments: readonly KubeObject[];
  copies: readonly KubeObject[];
  /** The kinds in use that cannot be watched, as `kindKey` names them. */
  unwatchedKinds: readonly string[];
  /** Other workers' Deployments that have a name which one of this worker's could want. */
  takenNames: readonly string[];
  /** The HPAs that KEDA runs for the worker's Deployments. */
  kedaAutoscalers: readonly KubeObject[];
  /** The one that the worker names, or why its kind is not available to this install. */
  connection: { object?: KubeObject; unsupported?: string };
  bases: Partial<Record<BaseKind, KubeObject>>;
  /** By digest: all that `bodiesOf` names. */
  bodies: ReadonlyMap<string, JsonObject>;
  /** By `questionKey`. */
  readings: ReadonlyMap<string, Reading>;
  /** As the last decision left it. */
  evidence: Evidence;
  /** As they are stored. */
  figures: readonly BuildFigures[];
  attempts: readonly Attempt[];
}

/** The digests of the bodies that reconciling this state can read. */
export function bodiesOf({ builds, intents }: WorkerState): string[] {
  return [
    ...builds.flatMap(({ spec, nextSpec, configs, serviceBase }) => [
      ...[spec, nextSpec]
        .flatMap((each) => each?.deployments ?? [])
        .flatMap(({ podTemplate, settings }) => [podTemplate, settings]),
      ...configs.map(({ body }) => body),
      ...(serviceBase ? [serviceBase.body] : []),
    ]),
    ...intents.flatMap(({ operation }) => ('body' in operation ? operation.body : [])),
  ];
}
