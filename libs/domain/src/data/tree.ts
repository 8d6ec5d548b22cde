import { isObject, type JsonObject, type Path } from '#contracts';

/**
 * Copies a JSON tree from the leaves up. `visit` sees each value after its children, and gives its
 * replacement; `undefined` drops a key from a map.
 */
export function rewrite(root: JsonObject, visit: (value: unknown, path: Path) => unknown): JsonObject {
  const path: PropertyKey[] = [];
  const child = (value: unknown, step: PropertyKey): unknown => {
    path.push(step);
    const result = visit(descend(value), path);
    path.pop();
    return result;
  };
  const members = (object: JsonObject): JsonObject =>
    Object.fromEntries(
      Object.entries(object)
        .map(([key, value]): [string, unknown] => [key, child(value, key)])
        .filter(([, value]) => value !== undefined),
    );
  const descend = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => child(item, index) ?? item);
    return isObject(value) ? members(value) : value;
  };
  return members(root);
}

/** Every value under a root, parents first. */
export function* walk(value: unknown, path: Path = []): Generator<[value: unknown, path: Path]> {
  yield [value, path];
  if (Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* walk(item, [...path, index]);
  } else if (isObject(value)) {
    for (const [key, item] of Object.entries(value)) yield* walk(item, [...path, key]);
  }
}

/** Stops at the limit, so it is safe on input that would overflow the stack. */
export function nestsDeeperThan(value: unknown, limit: number): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return limit === 0 || Object.values(value).some((item) => nestsDeeperThan(item, limit - 1));
}

export function isEmptyMap(value: unknown): boolean {
  return isObject(value) && Object.keys(value).length === 0;
}

export function isEmpty(value: unknown): boolean {
  return isEmptyMap(value) || (Array.isArray(value) && value.length === 0);
}

export function withoutNulls(root: JsonObject): JsonObject {
  return rewrite(root, (value) => value ?? undefined);
}

/** `spec.metrics.*.type`: a path with its list positions blanked, to compare with a pattern. */
export function shapeOf(path: Path): string {
  return path.map((step) => (typeof step === 'number' ? '*' : String(step))).join('.');
}
