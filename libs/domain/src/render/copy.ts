import {
  Annotations,
  isObject,
  type JsonObject,
  objectAt,
  objectsAt,
  type OwnerReference,
  stringAt,
  workerKey,
} from '#contracts';
import { isEmptyMap, rewrite, shapeOf } from '../data/tree.js';
import { type BuildIdentity, buildLabels, copyName } from '../model/names.js';

export interface CopyContext extends BuildIdentity {
  deploymentName: string;
  temporalNamespace: string;
  /** Metric labels and tokens lose `temporal_`. */
  stripTemporalPrefix: boolean;
}

export function metricLabels(context: Omit<CopyContext, 'deploymentName'>): Record<string, string> {
  const prefix = context.stripTemporalPrefix ? '' : 'temporal_';
  return {
    [`${prefix}worker_deployment_name`]: `${context.namespace}_${context.worker}`,
    [`${prefix}worker_build_id`]: context.buildID,
    [`${prefix}namespace`]: context.temporalNamespace,
  };
}

export function fillTokens(text: string, context: Omit<CopyContext, 'deploymentName'>): string {
  return text.replaceAll(
    /\{\{(\w+)\}\}/g,
    (token, name: string) => stringAt(metricLabels(context), name) ?? token,
  );
}

/** A reference asks for injection unless it names a target. Its other keys are kept. */
export function namesTarget(reference: JsonObject): boolean {
  return ['name', 'kind', 'apiVersion', 'apiGroup'].some((key) => key in reference);
}

function inject(value: JsonObject, shape: string, kind: unknown, context: CopyContext): JsonObject {
  const target = { kind: 'Deployment', name: context.deploymentName };
  if (shape === 'spec.targetRef' || /^spec\.(.*\.)?scaleTargetRef$/.test(shape)) {
    return namesTarget(value) ? value : { apiVersion: 'apps/v1', ...target, ...value };
  }
  switch (shape) {
    case 'spec.scalableRef':
      return namesTarget(value) ? value : { apiGroup: 'apps', ...target, ...value };
    case 'spec.selector':
      return kind === 'Service' && isEmptyMap(value) ? buildLabels(context.worker, context.buildID) : value;
    case 'spec.selector.matchLabels':
    case 'spec.podSelector.matchLabels':
      return isEmptyMap(value) ? buildLabels(context.worker, context.buildID) : value;
    case 'spec.metrics.*.external.metric.selector.matchLabels':
      return { ...value, ...metricLabels(context) };
    case 'spec.metrics.*.external.metricSelector.matchLabels':
      return { ...metricLabels(context), ...value };
    case 'spec.triggers.*':
      return value.type === 'temporal' ? injectTrigger(value, context) : value;
    default:
      return value;
  }
}

export const TRIGGER_KEYS = ['workerDeploymentName', 'workerDeploymentBuildId', 'namespace'] as const;

function injectTrigger(trigger: JsonObject, context: CopyContext): JsonObject {
  const { metadata } = trigger;
  if (!isObject(metadata)) return trigger;
  const values: Record<(typeof TRIGGER_KEYS)[number], string> = {
    workerDeploymentName: workerKey(context.namespace, context.worker),
    workerDeploymentBuildId: context.buildID,
    namespace: context.temporalNamespace,
  };
  const asked = Object.entries(values).filter(([key]) => metadata[key] === '');
  return { ...trigger, metadata: { ...metadata, ...Object.fromEntries(asked) } };
}

export function temporalTriggers(template: JsonObject): [metadata: JsonObject, index: number][] {
  return objectsAt(template, 'spec', 'triggers').flatMap((trigger, index): [JsonObject, number][] =>
    trigger.type === 'temporal' ? [[objectAt(trigger, 'metadata') ?? {}, index]] : [],
  );
}

/** Renders a template's object for one build. Offline, there is no owner. */
export function renderCopy(
  templateName: string,
  body: JsonObject,
  context: CopyContext,
  owner?: OwnerReference,
): JsonObject {
  const rendered = rewrite(body, (value, path) => {
    if (typeof value === 'string') return fillTokens(value, context);
    return isObject(value) && path[0] === 'spec' ? inject(value, shapeOf(path), body.kind, context) : value;
  });
  const metadata = objectAt(rendered, 'metadata');
  return {
    apiVersion: body.apiVersion,
    kind: body.kind,
    ...rendered,
    metadata: {
      ...metadata,
      name: copyName(context.worker, templateName, context.buildID),
      namespace: context.namespace,
      labels: { ...objectAt(metadata, 'labels'), ...buildLabels(context.worker, context.buildID) },
      annotations: { ...objectAt(metadata, 'annotations'), [Annotations.template]: templateName },
      ...(owner && { ownerReferences: [owner] }),
    },
  };
}
