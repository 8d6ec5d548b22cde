import {
  type Actor,
  FIELD_MANAGER,
  isObject,
  type JsonObject,
  type KubeObject,
  type ManagedFieldsEntry,
  objectAt,
  OFFICIAL_FIELD_MANAGER,
  type Path,
  type Written,
} from '#contracts';
import { digestOf } from '../data/digest.js';
import { memoized } from '../data/memo.js';

function entriesOf(object: KubeObject): ManagedFieldsEntry[] {
  return object.metadata.managedFields?.filter((entry) => entry.subresource !== 'status') ?? [];
}

function isOurs(entry: ManagedFieldsEntry): boolean {
  return entry.manager === FIELD_MANAGER && entry.operation === 'Apply';
}

/** The fields that Slipway's last apply set and nobody has changed since. */
export function appliedFields(object: KubeObject): JsonObject | undefined {
  return entriesOf(object).find(isOurs)?.fieldsV1;
}

/**
 * The API server takes a field out of Slipway's set when another changes or removes it, and never for a
 * default or for a field that others add. A change of this digest is therefore exactly what drift means.
 */
export const fieldsDigest = memoized((object: KubeObject): string =>
  digestOf(appliedFields(object) ?? {}).slice(0, 16),
);

export function writtenOf(object: KubeObject): Written {
  const { uid, resourceVersion } = object.metadata;
  return { uid, resourceVersion, fields: fieldsDigest(object) };
}

function owns(fields: JsonObject | undefined, path: Path): boolean {
  const [step, ...rest] = path;
  if (fields === undefined || typeof step !== 'string') return fields !== undefined;
  const isLeaf = Object.keys(fields).length === 0;
  return isLeaf || owns(objectAt(fields, `f:${step}`), rest);
}

/** The field manager that last wrote at one of these paths, as far as the object tells. */
export function lastWriter(object: KubeObject, ...paths: Path[]): Actor {
  const writers = entriesOf(object)
    .filter((entry) => !isOurs(entry) && paths.some((path) => owns(entry.fieldsV1, path)))
    .toSorted((a, b) => (a.time ?? '').localeCompare(b.time ?? ''));
  return { source: 'kubernetes', name: writers.at(-1)?.manager ?? null };
}

function union(a: JsonObject, b: JsonObject): JsonObject {
  const shared = Object.entries(b).map(([key, fields]): [string, unknown] => {
    const other = a[key];
    return [key, isObject(other) && isObject(fields) ? union(other, fields) : fields];
  });
  return { ...a, ...Object.fromEntries(shared) };
}

/** The official controller applies copies under its own name, and creates Deployments under its binary's. */
function isPredecessor(object: KubeObject, entry: ManagedFieldsEntry): boolean {
  if (isOurs(entry) || entry.subresource) return false;
  const created = object.kind === 'Deployment' && objectAt(entry.fieldsV1, 'f:spec', 'f:selector');
  return entry.manager === OFFICIAL_FIELD_MANAGER || Boolean(created);
}

/**
 * The object's `managedFields` with what the official controller set made Slipway's, so that a field which
 * a later apply drops is removed. `undefined` when there is nothing to inherit.
 */
export function inheritedFields(object: KubeObject, apiVersion: string): ManagedFieldsEntry[] | undefined {
  const entries = object.metadata.managedFields ?? [];
  if (!entries.some((entry) => isPredecessor(object, entry))) return undefined;
  const merged = entries.filter((entry) => isOurs(entry) || isPredecessor(object, entry));
  const fieldsV1 = merged.reduce<JsonObject>((all, entry) => union(all, entry.fieldsV1 ?? {}), {});
  return [
    { manager: FIELD_MANAGER, operation: 'Apply', apiVersion, fieldsType: 'FieldsV1', fieldsV1 },
    ...entries.filter((entry) => !merged.includes(entry)),
  ];
}
