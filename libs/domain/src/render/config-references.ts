import type { JsonObject, Path } from '#contracts';
import { memoized } from '../data/memo.js';
import { rewrite, walk } from '../data/tree.js';

const PREFIX = 'wrt:';
const NAMES_A_CONFIG_MAP = new Set<PropertyKey | undefined>(['configMapRef', 'configMapKeyRef', 'configMap']);

function referenceAt(value: unknown, path: Path): string | undefined {
  const isName = path[0] === 'spec' && path.at(-1) === 'name' && NAMES_A_CONFIG_MAP.has(path.at(-2));
  return isName && typeof value === 'string' && value.startsWith(PREFIX)
    ? value.slice(PREFIX.length)
    : undefined;
}

/** The templates that a pod template names as `wrt:<name>`, sorted. */
export const configReferences = memoized((template: JsonObject): string[] => {
  const names = [...walk(template)].flatMap(([value, path]) => referenceAt(value, path) ?? []);
  return [...new Set(names)].sort();
});

export function resolveConfigReferences(
  template: JsonObject,
  nameOf: (template: string) => string,
): JsonObject {
  return rewrite(template, (value, path) => {
    const reference = referenceAt(value, path);
    return reference === undefined ? value : nameOf(reference);
  });
}
