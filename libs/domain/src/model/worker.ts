import {
  type ConnectionRef,
  connectionRefOf,
  type FieldError,
  fieldErrors,
  type JsonObject,
  type KubeObject,
  objectsAt,
  ObservedWorkerSpec,
  millisOf,
  parseDuration,
  Rollout,
  stringAt,
  valueAt,
  without,
  WorkerSpec,
} from '#contracts';
import { same } from '../data/digest.js';
import { memoized } from '../data/memo.js';
import { nestsDeeperThan, withoutNulls } from '../data/tree.js';
import { LIMITS } from './limits.js';

/** What both modes need of a worker. Delays are in milliseconds. */
export interface WorkerBasics {
  connectionRef: ConnectionRef;
  temporalNamespace: string;
  scaledownDelay: number;
  deleteDelay: number;
}

/** A valid worker's spec, the same for both of its spellings. */
export interface Worker extends WorkerBasics {
  podTemplate: JsonObject;
  settings: JsonObject;
  customBuildID: string | null;
  replicas: number | null;
  drainingReplicas: number | null;
  sleepAfter: number | null;
  rollout: Rollout;
  service: JsonObject | null;
}

export type Read<T> = { value: T; errors?: undefined } | { value?: undefined; errors: FieldError[] };

const SPEC_DEFAULTS: JsonObject = {
  minReadySeconds: 0,
  progressDeadlineSeconds: 600,
  revisionHistoryLimit: 10,
  paused: false,
  strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '25%', maxUnavailable: '25%' } },
};

/** What a build keeps of a Deployment beside its pod template. Spelling out a default changes nothing. */
export function settingsOf(labels: JsonObject, spec: JsonObject): JsonObject {
  const chosen = Object.entries(without(spec, 'template', 'selector', 'replicas')).filter(
    ([key, value]) => value !== undefined && !same(value, SPEC_DEFAULTS[key]),
  );
  return { labels, spec: Object.fromEntries(chosen) };
}

function basicsOf({ workerOptions, sunset }: ObservedWorkerSpec): WorkerBasics {
  return {
    connectionRef: connectionRefOf(workerOptions.connectionRef),
    temporalNamespace: workerOptions.temporalNamespace,
    scaledownDelay: millisOf(sunset.scaledownDelay),
    deleteDelay: millisOf(sunset.deleteDelay),
  };
}

export const readWorkerBasics = memoized((object: KubeObject): Read<WorkerBasics> => {
  const parsed = ObservedWorkerSpec.safeParse(object.spec);
  return parsed.success ? { value: basicsOf(parsed.data) } : { errors: fieldErrors(parsed.error, 'spec') };
});

/** What guards a rollout goes on doing so while the rest of the spec is invalid. */
export const readRollout = memoized(
  (object: KubeObject): Rollout | undefined => Rollout.safeParse(valueAt(object.spec, 'rollout')).data,
);

/** A build that has slept is woken and kept awake while the rest of the spec is invalid. */
export function sleepAfterOf(object: KubeObject | undefined): number | null {
  return parseDuration(stringAt(object, 'spec', 'drainingDeployment', 'sleepAfter') ?? '') ?? null;
}

function* nameErrors(name: string, spec: WorkerSpec): Generator<FieldError> {
  const path = ['metadata', 'name'];
  if (name.length > 63) yield { path, message: 'cannot be more than 63 characters' };
  if (name.includes('.')) yield { path, message: 'cannot contain a dot' };
  if (spec.service && !/^[a-z]/.test(name)) {
    yield { path, message: 'must start with a letter, since spec.service names Services after the worker' };
  }
}

/** The API server judges the rest of a pod template, when it is given the Deployment. */
function* podErrors(template: JsonObject, path: string[]): Generator<FieldError> {
  const containers = objectsAt(template, 'spec', 'containers');
  if (containers.length === 0) yield { path: [...path, 'spec', 'containers'], message: 'is required' };
  for (const [index, container] of containers.entries()) {
    for (const field of ['name', 'image'].filter((key) => !stringAt(container, key))) {
      yield { path: [...path, 'spec', 'containers', index, field], message: 'is required' };
    }
  }
}

export const readWorker = memoized((object: KubeObject): Read<Worker> => {
  if (nestsDeeperThan(object.spec, LIMITS.nesting)) {
    return {
      errors: [{ path: ['spec'], message: `nests deeper than the limit of ${LIMITS.nesting} levels` }],
    };
  }
  const parsed = WorkerSpec.safeParse(object.spec);
  if (!parsed.success) return { errors: fieldErrors(parsed.error, 'spec') };
  const spec = parsed.data;
  const { template = {}, replicas, minReadySeconds, progressDeadlineSeconds } = spec;
  const deployment = spec.deployment ?? { template, replicas, minReadySeconds, progressDeadlineSeconds };
  const errors = [
    ...nameErrors(object.metadata.name, spec),
    ...podErrors(
      deployment.template,
      spec.deployment ? ['spec', 'deployment', 'template'] : ['spec', 'template'],
    ),
  ];
  if (errors.length > 0) return { errors };
  return {
    value: {
      ...basicsOf(spec),
      podTemplate: withoutNulls(deployment.template),
      settings: settingsOf(spec.deploymentLabels ?? {}, withoutNulls(deployment)),
      customBuildID: spec.workerOptions.unsafeCustomBuildID ?? null,
      replicas: deployment.replicas ?? null,
      drainingReplicas: spec.drainingDeployment?.replicas ?? null,
      sleepAfter: sleepAfterOf(object),
      rollout: spec.rollout,
      service: spec.service ?? null,
    },
  };
});
