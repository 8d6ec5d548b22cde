import {
  type Change,
  formatPath,
  isObject,
  type JsonObject,
  objectAt,
  type Path,
  valueAt,
  without,
} from '#contracts';
import { maskEnv } from './mask.js';
import { canonicalQuantity } from './quantity.js';
import { isEmpty } from './tree.js';

export interface Difference {
  path: Path;
  from: unknown;
  to: unknown;
}

const MAX_CHANGES = 100;
const MAX_VALUE_LENGTH = 1024;
const QUANTITY_FIELD = /^(cpu|memory|storage|ephemeral-storage|sizeLimit|averageValue)$/;

function equivalent(from: unknown, to: unknown, path: Path): boolean {
  if (from === to) return true;
  // The server leaves out what is empty.
  if (from === undefined) return to === null || isEmpty(to);
  const quantity = QUANTITY_FIELD.test(String(path.at(-1))) ? canonicalQuantity(to) : undefined;
  return quantity !== undefined && quantity === canonicalQuantity(from);
}

/** What `to` sets differently, and what it drops of the fields in `applied`. Other fields are not compared. */
function* compare(
  from: unknown,
  to: unknown,
  applied: JsonObject | undefined,
  path: Path,
): Generator<Difference> {
  if (isObject(to) && (isObject(from) || from === undefined)) {
    for (const [key, value] of Object.entries(to)) {
      yield* compare(valueAt(from, key), value, objectAt(applied, `f:${key}`), [...path, key]);
    }
    for (const [key, value] of Object.entries(from ?? {})) {
      const dropped = !Object.hasOwn(to, key) && objectAt(applied, `f:${key}`);
      if (dropped) yield { path: [...path, key], from: value, to: undefined };
    }
  } else if (Array.isArray(to) && Array.isArray(from)) {
    for (let i = 0; i < Math.max(from.length, to.length); i++) {
      yield* compare(from[i], to[i], undefined, [...path, i]);
    }
  } else if (!equivalent(from, to, path)) {
    yield { path, from, to };
  }
}

/**
 * What applying `desired` would change; `applied` is the field set of the apply before. A new object's name and
 * owner are left out: the audit has them.
 */
export function differences(
  live: JsonObject | undefined,
  desired: JsonObject,
  applied?: JsonObject,
): Difference[] {
  const { labels, annotations } = objectAt(desired, 'metadata') ?? {};
  const shown = live ? desired : { ...desired, metadata: { labels, annotations } };
  return [...compare(live, without(shown, 'apiVersion', 'kind', 'status'), applied, [])].filter(
    ({ path }) => path[0] !== 'status',
  );
}

export function reversed({ path, from, to }: Difference): Difference {
  return { path, from: to, to: from };
}

function shortened(value: unknown): unknown {
  const text = typeof value === 'string' ? value : JSON.stringify(value);
  if (text.length <= MAX_VALUE_LENGTH) return value;
  return `${text.slice(0, MAX_VALUE_LENGTH).toWellFormed()}… (${text.length} characters)`;
}

/** Differences as the audit keeps them: masked, and of bounded size. */
export function toChanges(found: readonly Difference[]): Change[] {
  return found.slice(0, MAX_CHANGES).map(({ path, from, to }) => ({
    path: formatPath(path),
    from: shortened(maskEnv(from ?? null, path)),
    to: shortened(maskEnv(to ?? null, path)),
  }));
}

/** The diff of a delete: what was there. */
export function removalOf(object: JsonObject): Change[] {
  return toChanges(differences(undefined, object).map(reversed));
}
