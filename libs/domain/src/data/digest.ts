import { hash } from 'node:crypto';
import { isObject, type JsonObject, valueAt } from '#contracts';
import { memoized } from './memo.js';

export function sha256(text: string): string {
  return hash('sha256', text);
}

/** JSON with sorted keys. Build IDs are hashed from it, so its output may never change. */
export function canonicalJson(value: unknown): string {
  if (Array.isArray(value)) return `[${value.map(canonicalJson).join(',')}]`;
  if (!isObject(value)) return JSON.stringify(value) ?? 'null';
  let members = '';
  for (const key of Object.keys(value).sort()) {
    if (value[key] !== undefined) members += `,${JSON.stringify(key)}:${canonicalJson(value[key])}`;
  }
  return `{${members.slice(1)}}`;
}

export function digestOf(value: unknown): string {
  return sha256(canonicalJson(value));
}

function hasAllOf(a: JsonObject, b: JsonObject): boolean {
  return Object.keys(b).every((key) => b[key] === undefined || valueAt(a, key) !== undefined);
}

/** Whether the two have the same canonical JSON, without writing it. */
export function same(a: unknown, b: unknown): boolean {
  if ((a ?? null) === (b ?? null)) return true;
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, i) => same(item, b[i]));
  if (!isObject(a) || !isObject(b)) return false;
  return hasAllOf(a, b) && hasAllOf(b, a) && Object.keys(a).every((key) => same(a[key], valueAt(b, key)));
}

/** For objects that are digested again at every pass. */
export const bodyDigest = memoized<JsonObject, string>(digestOf);
