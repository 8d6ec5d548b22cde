import { z } from 'zod';
import { DURATION_PATTERN, millisOf } from '../duration.js';
import { formatPath, type Path } from '../json.js';

/** One rule in both of its forms: CEL for the API server, where CEL can say it, and code for everyone else. */
export interface Rule<T> {
  message: string;
  cel?: string;
  holds?: (value: T) => boolean;
}

export function withRules<S extends z.ZodType>(schema: S, ...rules: Rule<z.output<S>>[]): S {
  const refined = rules.reduce(
    (next, { holds, message }) => (holds ? next.refine(holds, message) : next),
    schema,
  );
  const validations = rules.flatMap(({ cel, message }) => (cel ? [{ rule: cel, message }] : []));
  return refined.meta({ 'x-kubernetes-validations': validations });
}

export function exactlyOne<Key extends string>(a: Key, b: Key): Rule<Partial<Record<Key, unknown>>> {
  return {
    message: `exactly one of ${a} and ${b} must be set`,
    cel: `has(self.${a}) != has(self.${b})`,
    holds: (value) => (value[a] === undefined) !== (value[b] === undefined),
  };
}

/** Of a duration, where it is given. */
export function atLeast<Key extends string>(key: Key, least: string): Rule<Partial<Record<Key, string>>> {
  return {
    message: `${key} must be at least ${least}`,
    cel: `!has(self.${key}) || duration(self.${key}) >= duration('${least}')`,
    holds: (value) => millisOf(value[key] ?? least) >= millisOf(least),
  };
}

export const ObjectName = z
  .string()
  .max(253)
  .regex(/^[a-z0-9]([-a-z0-9.]*[a-z0-9])?$/, 'must be the name of a Kubernetes object');

export const NameRef = z.object({ name: ObjectName });

export const KeyRef = z
  .object({ name: ObjectName, key: z.string().min(1).max(253), optional: z.boolean().optional() })
  .meta({ 'x-kubernetes-map-type': 'atomic' });
export type KeyRef = z.infer<typeof KeyRef>;

export const Duration = z.string().max(64).regex(DURATION_PATTERN, 'must be a duration such as 30s or 1h30m');
export const Count = z.int32().min(0);
export const Timestamp = z.string().meta({ format: 'date-time' });

/** A map that Kubernetes validates later, when it is given the object that is made from it. */
export const Verbatim = z.looseObject({});

export const Condition = z.object({
  type: z.string(),
  status: z.enum(['True', 'False', 'Unknown']),
  reason: z.string(),
  message: z.string(),
  observedGeneration: z.int().optional(),
  lastTransitionTime: Timestamp,
});
export type Condition = z.infer<typeof Condition>;

export const Conditions = z
  .array(Condition)
  .meta({ 'x-kubernetes-list-type': 'map', 'x-kubernetes-list-map-keys': ['type'] });

/** What is wrong with one field of a manifest. */
export interface FieldError {
  path: Path;
  message: string;
}

export function fieldErrors(error: z.ZodError, ...prefix: string[]): FieldError[] {
  return error.issues.map(({ path, message }) => ({
    path: [...prefix, ...path],
    message: message.endsWith('received undefined') ? 'is required' : message,
  }));
}

const MAX_ERRORS_SHOWN = 5;

export function describeErrors(errors: readonly FieldError[]): string {
  const shown = errors
    .slice(0, MAX_ERRORS_SHOWN)
    .map(({ path, message }) => `${formatPath(path)}: ${message}`);
  const more = errors.length - shown.length;
  return [...shown, ...(more > 0 ? [`and ${more} more`] : [])].join('; ');
}
