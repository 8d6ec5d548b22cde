import type { z } from 'zod';
import {
  ConnectionSpec,
  type FieldError,
  fieldErrors,
  formatPath,
  groupOf,
  isObject,
  Kinds,
  ObjectName,
  type Path,
  stringAt,
  TemplateSpec,
  valueAt,
  WorkerSpec,
} from '#contracts';
import { typeOf } from '#domain';
import type { Manifest } from './read.js';

const SPECS = new Map<string, { apiVersion: string; schema: z.ZodType }>([
  [Kinds.WorkerDeployment.kind, { ...Kinds.WorkerDeployment, schema: WorkerSpec }],
  [Kinds.Connection.kind, { ...Kinds.Connection, schema: ConnectionSpec }],
  [Kinds.ClusterConnection.kind, { ...Kinds.ClusterConnection, schema: ConnectionSpec }],
  [Kinds.WorkerResourceTemplate.kind, { ...Kinds.WorkerResourceTemplate, schema: TemplateSpec }],
  [Kinds.BuildResourceTemplate.kind, { ...Kinds.BuildResourceTemplate, schema: TemplateSpec }],
]);

const RETIRED = new Map([
  ['TemporalWorkerDeployment', Kinds.WorkerDeployment.kind],
  ['TemporalConnection', Kinds.Connection.kind],
]);

/** Other projects have kinds of these names too. */
export function isOwnKind({ object }: Manifest): boolean {
  const { apiVersion, kind } = typeOf(object);
  return (
    (SPECS.has(kind) || RETIRED.has(kind)) && ['temporal.io', 'slipway.dev', ''].includes(groupOf(apiVersion))
  );
}

export function describeError(manifest: Manifest, { path, message }: FieldError): string {
  const subject = [manifest.object.kind, stringAt(manifest.object, 'metadata', 'name')]
    .filter(Boolean)
    .join(' ');
  return `${manifest.locate(path)}: ${subject}: ${formatPath(path)}: ${message}`;
}

/** The fields that the schema has dropped. kubectl refuses those, and they are usually misspellings. */
function* unknownFields(given: unknown, known: unknown, path: Path): Generator<FieldError> {
  if (given === known) return;
  if (Array.isArray(given) && Array.isArray(known)) {
    for (const [index, item] of given.entries()) yield* unknownFields(item, known[index], [...path, index]);
  } else if (isObject(given) && isObject(known)) {
    for (const [key, value] of Object.entries(given)) {
      if (Object.hasOwn(known, key)) yield* unknownFields(value, known[key], [...path, key]);
      else yield { path: [...path, key], message: 'is not a known field' };
    }
  }
}

/** What the API server would say of one of Slipway's own kinds. */
export function schemaErrors({ object }: Manifest): FieldError[] {
  const { apiVersion, kind } = typeOf(object);
  const spec = SPECS.get(kind);
  if (!spec) return [{ path: ['kind'], message: `${kind} is retired; its new name is ${RETIRED.get(kind)}` }];
  if (apiVersion !== spec.apiVersion)
    return [{ path: ['apiVersion'], message: `must be ${spec.apiVersion}` }];
  const name = ObjectName.safeParse(valueAt(object, 'metadata', 'name'));
  if (!name.success) return fieldErrors(name.error, 'metadata', 'name');
  const parsed = spec.schema.safeParse(object.spec);
  return parsed.success
    ? [...unknownFields(object.spec, parsed.data, ['spec'])]
    : fieldErrors(parsed.error, 'spec');
}
