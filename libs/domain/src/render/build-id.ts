import { type ConnectionSpec, type JsonObject, objectsAt, stringAt } from '#contracts';
import { digestOf } from '../data/digest.js';
import { memoized } from '../data/memo.js';
import { canonicalPod } from './canonical-pod.js';
import { withoutInjections } from './connection.js';
import { parseImage } from './image.js';
import { withoutServerDefaults } from './server-defaults.js';

const HASH_LENGTH = 8;
const MAX_PREFIX = 63 - 1 - HASH_LENGTH;

const podDigest = memoized((template: JsonObject): string => digestOf(canonicalPod(template)));

/** `configs` has a digest of the content of each `NewVersion` template that the pods reference. */
export function sourceHashOf(template: JsonObject, configs: ReadonlyMap<string, string>): string {
  const pod = podDigest(template);
  return (configs.size === 0 ? pod : digestOf({ pod, configs: Object.fromEntries(configs) })).slice(0, 16);
}

export function buildIdOf(template: JsonObject, sourceHash: string): string {
  const { tag, digest, path } = parseImage(
    stringAt(objectsAt(template, 'spec', 'containers')[0], 'image') ?? '',
  );
  const prefix = (tag || digest || path)
    .replaceAll(/[^\w.-]+/g, '-')
    .replace(/^[_.-]+/, '')
    .slice(0, MAX_PREFIX);
  const hash = sourceHash.slice(0, HASH_LENGTH);
  return prefix ? `${prefix}-${hash}` : hash;
}

/** The same for a worker's pod template and for the live one that a controller made from it, but for the spelling of quantities. */
export function comparablePods(template: JsonObject, connection: ConnectionSpec): JsonObject {
  return withoutServerDefaults(withoutInjections(template, connection));
}

export function adoptedHashOf(template: JsonObject, connection: ConnectionSpec): string {
  return digestOf(canonicalPod(comparablePods(template, connection))).slice(0, 16);
}
