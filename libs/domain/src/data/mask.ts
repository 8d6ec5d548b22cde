import { isObject, type JsonObject, type Path, stringAt } from '#contracts';
import { rewrite, walk } from './tree.js';

export const MASK = '***';

function isEnvEntry(path: Path): boolean {
  return path.at(-2) === 'env' && typeof path.at(-1) === 'number';
}

/** Hides literal `env` values in a value that stands at `path` of some object. */
export function maskEnv(value: unknown, path: Path = []): unknown {
  const mask = (item: unknown, at: Path): unknown =>
    at.at(-1) === 'value' && isEnvEntry(at.slice(0, -1)) && item !== null ? MASK : item;
  return rewrite({ value }, (item, at) => mask(item, [...path, ...at.slice(1)])).value;
}

const SHORTEST_MASKED = 6;

/** Hides an object's literal `env` values where a server's answer repeats them. */
export function maskEnvIn(text: string, object: JsonObject): string {
  let masked = text;
  for (const [entry, path] of walk(object)) {
    if (!isEnvEntry(path) || !isObject(entry)) continue;
    if (typeof entry.value !== 'string' && typeof entry.value !== 'number') continue;
    const value = String(entry.value);
    // Slipway's own variables are no secret, and are the names that a message is about.
    if (/^TEMPORAL_(NAMESPACE|DEPLOYMENT_NAME|WORKER_BUILD_ID)$/.test(stringAt(entry, 'name') ?? ''))
      continue;
    masked = masked.replaceAll(JSON.stringify(value), `"${MASK}"`);
    if (value.length >= SHORTEST_MASKED) masked = masked.replaceAll(value, MASK);
  }
  return masked;
}
