import { isObject, type JsonObject, objectAt, objectsAt, valueAt, without } from '#contracts';
import { withoutServerDefaults } from './server-defaults.js';

/** Kubernetes' merge keys. A list without one is replaced whole. */
const MERGE_KEYS = new Map<string, (item: unknown) => unknown>([
  ...[
    'containers',
    'initContainers',
    'env',
    'volumes',
    'imagePullSecrets',
    'resourceClaims',
    'schedulingGates',
    'claims',
  ].map((field) => [field, (item: unknown) => valueAt(item, 'name')] as const),
  ['volumeMounts', (item) => valueAt(item, 'mountPath')],
  ['volumeDevices', (item) => valueAt(item, 'devicePath')],
  ['hostAliases', (item) => valueAt(item, 'ip')],
  ['topologySpreadConstraints', (item) => valueAt(item, 'topologyKey')],
  ['ports', (item) => valueAt(item, 'containerPort') ?? valueAt(item, 'port')],
]);

/** Half of one and half of another would be neither: two probe handlers, or two sources for a volume. */
const REPLACED_WHOLE = new Set([
  'livenessProbe',
  'readinessProbe',
  'startupProbe',
  'postStart',
  'preStop',
  'affinity',
  'env',
  'volumes',
]);

function mergeLists(base: unknown[], own: unknown[], field: string): unknown[] {
  const keyOf = MERGE_KEYS.get(field);
  if (!keyOf) return own;
  const inherited = base.flatMap((item) => {
    const overrides = own.filter((other) => keyOf(other) === keyOf(item));
    return overrides.length === 0 ? [item] : overrides.map((other) => merge(item, other, field));
  });
  return [...inherited, ...own.filter((item) => !base.some((other) => keyOf(other) === keyOf(item)))];
}

function merge(base: unknown, own: unknown, field: string): unknown {
  if (Array.isArray(base) && Array.isArray(own)) return mergeLists(base, own, field);
  return isObject(base) && isObject(own) && !REPLACED_WHOLE.has(field) ? mergeMaps(base, own) : own;
}

/** Lays `own` over `base`. */
export function mergeMaps(base: JsonObject, own: JsonObject): JsonObject {
  const merged = Object.entries(own).map(
    ([key, value]) => [key, merge(valueAt(base, key), value, key)] as const,
  );
  return { ...base, ...Object.fromEntries(merged) };
}

/** Puts a base pod template, as the API server returns it, under a worker's own. */
export function overBase(storedBase: JsonObject, own: JsonObject): JsonObject {
  const base = withoutServerDefaults(storedBase);
  const offered = objectsAt(base, 'spec', 'containers');
  const containers = objectsAt(own, 'spec', 'containers').map((container, index) => {
    const defaults = offered.find(({ name }) => name === 'worker') ?? {};
    const first = index === 0 ? without(defaults, 'name', 'image', 'imagePullPolicy', 'command', 'args') : {};
    const namesake = offered.find(({ name }) => name === container.name && name !== 'worker') ?? {};
    return mergeMaps(mergeMaps(first, namesake), container);
  });
  const added = offered.filter(({ name }) => name !== 'worker' && !containers.some((c) => c.name === name));
  const merged = mergeMaps(base, own);
  return { ...merged, spec: { ...objectAt(merged, 'spec'), containers: [...containers, ...added] } };
}

/** The built-in bases add nothing to a pod, and make a headless Service. */
export const DEFAULT_BASES = {
  // A PodTemplate must name an image, which is never used.
  PodTemplate: { spec: { containers: [{ name: 'worker', image: 'unused' }] } },
  ServiceTemplate: { spec: { clusterIP: 'None' } },
} as const;
