import type { JsonObject, Path } from '#contracts';
import { canonicalQuantity } from '../data/quantity.js';
import { isEmpty, rewrite, shapeOf } from '../data/tree.js';

// Build IDs are hashed from this form, so what it keeps and drops may never change.

/** Empty maps that say something: a kind of volume, or a selector of everything. */
const MEANINGFUL_WHEN_EMPTY = new Set([
  'emptyDir',
  'downwardAPI',
  'projected',
  'labelSelector',
  'namespaceSelector',
  'selector',
]);

const QUANTITY_PARENTS = new Set(['limits', 'requests', 'overhead']);

function isQuantity(path: Path): boolean {
  const key = path.at(-1);
  return key === 'sizeLimit' || key === 'divisor' || QUANTITY_PARENTS.has(String(path.at(-2)));
}

export function meansNothing(value: unknown, path: Path): boolean {
  return value === null || (isEmpty(value) && !MEANINGFUL_WHEN_EMPTY.has(String(path.at(-1))));
}

/** One form for all spellings of a pod template that make the same pods. */
export function canonicalPod(template: JsonObject): JsonObject {
  return rewrite(template, (value, path) => {
    if (meansNothing(value, path)) return undefined;
    if (value === 'TCP' && shapeOf(path).endsWith('.ports.*.protocol')) return undefined;
    return isQuantity(path) ? (canonicalQuantity(value) ?? value) : value;
  });
}
