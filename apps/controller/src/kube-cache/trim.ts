import { LRUCache } from 'lru-cache';
import { type JsonObject, type KubeObject, without } from '#contracts';

const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** Field sets are the larger part of most objects, and the same for all copies of a template. */
const fieldSets = new LRUCache<string, JsonObject>({ max: 1000 });

function shared(fields: JsonObject): JsonObject {
  const key = JSON.stringify(fields);
  const known = fieldSets.get(key);
  if (!known) fieldSets.set(key, fields);
  return known ?? fields;
}

/** An object without what no rule reads. */
export function trim(object: KubeObject): KubeObject {
  const { annotations, managedFields } = object.metadata;
  const metadata = {
    ...object.metadata,
    annotations: annotations && (without(annotations, LAST_APPLIED) as Record<string, string>),
    managedFields: managedFields
      ?.filter(({ subresource }) => subresource !== 'status')
      .map((entry) => ({ ...entry, fieldsV1: entry.fieldsV1 && shared(entry.fieldsV1) })),
  };
  return { ...object, metadata };
}
