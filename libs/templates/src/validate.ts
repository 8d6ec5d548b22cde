import {
  type FieldError,
  groupOf,
  isObject,
  type JsonObject,
  kindKey,
  Kinds,
  objectAt,
  type TemplateSpec,
  type TypeMeta,
  valueAt,
} from '#contracts';
import {
  isConfigMap,
  isEmptyMap,
  LIMITS,
  namesTarget,
  nestsDeeperThan,
  shapeOf,
  temporalTriggers,
  TRIGGER_KEYS,
  typeOf,
  walk,
} from '#domain';

/** An entry is `Kind`, in any group, or `Kind.group`. Case does not matter, as with the official controller. */
export function isAllowedKind(type: TypeMeta, allowed: readonly string[]): boolean {
  const spellings = [type.kind, kindKey(type), `${type.kind}.${groupOf(type.apiVersion) || 'core'}`];
  return allowed.some((entry) => spellings.some((name) => name.toLowerCase() === entry.toLowerCase()));
}

function error(message: string, ...path: PropertyKey[]): FieldError {
  return { path: ['spec', 'template', ...path], message };
}

function* sizeErrors(template: JsonObject): Generator<FieldError> {
  if (nestsDeeperThan(template, LIMITS.nesting)) {
    yield error(`nests deeper than the limit of ${LIMITS.nesting} levels`);
  } else if (!isConfigMap(typeOf(template))) {
    const bytes = Buffer.byteLength(JSON.stringify(template));
    if (bytes > LIMITS.templateBytes)
      yield error(`has ${bytes} bytes, over the limit of ${LIMITS.templateBytes}`);
  }
}

function* typeErrors(spec: TemplateSpec, allowed: readonly string[] | null): Generator<FieldError> {
  const type = typeOf(spec.template);
  if (!type.apiVersion) yield error('is required', 'apiVersion');
  else if (!/^([a-z0-9][a-z0-9.-]*\/)?[a-z0-9]+$/.test(type.apiVersion)) {
    yield error('must be a version or group/version', 'apiVersion');
  }
  if (!type.kind) yield error('is required', 'kind');
  else if (kindKey(type) === kindKey(Kinds.Secret)) yield error('a template cannot be a Secret', 'kind');
  else if (type.apiVersion && allowed && !isAllowedKind(type, allowed)) {
    const name = kindKey(type).replace(/\.$/, '');
    yield error(`${name} is not allowed; add it to the controller's --allowed-kinds`, 'kind');
  }
  for (const field of ['valuesFrom', 'updatePolicy'] as const) {
    if (spec[field] !== undefined && !isConfigMap(type)) {
      yield { path: ['spec', field], message: 'is only for ConfigMap templates' };
    }
  }
}

const RESERVED_METADATA = [
  'name',
  'generateName',
  'namespace',
  'ownerReferences',
  'finalizers',
  'uid',
  'resourceVersion',
  'managedFields',
];

function* metadataErrors(template: JsonObject): Generator<FieldError> {
  for (const field of RESERVED_METADATA) {
    const value = valueAt(template, 'metadata', field) ?? '';
    if (value !== '') yield error('is set by Slipway; leave it out', 'metadata', field);
  }
  const stringMaps = [
    ['metadata', 'labels'],
    ['metadata', 'annotations'],
  ];
  if (isConfigMap(typeOf(template))) stringMaps.push(['data'], ['binaryData']);
  for (const path of [['metadata'], ...stringMaps]) {
    if (!isObject(valueAt(template, ...path) ?? {})) yield error('must be a map', ...path);
  }
  for (const path of stringMaps) {
    for (const [key, value] of Object.entries(objectAt(template, ...path) ?? {})) {
      if (typeof value !== 'string') yield error('must be a string; put it in quotes', ...path, key);
    }
  }
}

const INJECTED = 'is injected for each build';
const METRIC_LABEL = /^temporal_(worker_deployment_name|worker_build_id|namespace)$/;

function* injectionErrors(template: JsonObject): Generator<FieldError> {
  if (valueAt(template, 'spec', 'minReplicas') === 0) {
    yield error('must not be 0: a build without pods gives no metric to scale up on', 'spec', 'minReplicas');
  }
  for (const [value, path] of walk(objectAt(template, 'spec'), ['spec'])) {
    const shape = shapeOf(path);
    if (path.at(-1) === 'scaleTargetRef' || shape === 'spec.targetRef') {
      if (!isObject(value) || namesTarget(value)) yield error(`${INJECTED}; set it to {}`, ...path);
    } else if (shape === 'spec.selector.matchLabels') {
      if (!isEmptyMap(value)) yield error(`${INJECTED}; set it to {}`, ...path);
    } else if (shape.startsWith('spec.metrics.*.external.metric.selector.matchLabels.')) {
      if (METRIC_LABEL.test(String(path.at(-1)))) yield error(`${INJECTED}; leave it out`, ...path);
    }
  }
  for (const [metadata, index] of temporalTriggers(template)) {
    for (const key of TRIGGER_KEYS.filter((name) => (metadata[name] ?? '') !== '')) {
      yield error(`${INJECTED}; set it to ""`, 'spec', 'triggers', index, 'metadata', key);
    }
  }
}

/** What the CRD's schema cannot say of `spec.template`. With `allowed` null, every kind but Secret may be used. */
export function validateTemplate(spec: TemplateSpec, allowed: readonly string[] | null): FieldError[] {
  const tooBig = [...sizeErrors(spec.template)];
  if (tooBig.length > 0) return tooBig;
  return [...typeErrors(spec, allowed), ...metadataErrors(spec.template), ...injectionErrors(spec.template)];
}
