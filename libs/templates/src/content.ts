import {
  type JsonObject,
  objectAt,
  stringAt,
  type TemplateProblem,
  type TemplateSpec,
  type ValuesSource,
} from '#contracts';
import { LIMITS, withContent } from '#domain';
import { parseEnv } from './env.js';
import { InvalidValues, isConfigMapKey, KEY_RULE } from './invalid-values.js';
import { parseYaml } from './yaml.js';

/** A ConfigMap of the worker's namespace: `null` when it does not exist, or why it cannot be read. */
export type ConfigMapLookup = (name: string) => JsonObject | null | Error;

export type Resolved =
  { body: JsonObject; problem?: undefined } | { body?: undefined; problem: TemplateProblem };

type Field = 'data' | 'binaryData';
type Item = [key: string, { field: Field; value: string }];

class ValuesNotFound extends Error {}

function itemsOf(configMap: JsonObject): Item[] {
  return (['data', 'binaryData'] as const).flatMap((field) =>
    Object.entries(objectAt(configMap, field) ?? {}).map(([key, value]): Item => [
      key,
      { field, value: String(value) },
    ]),
  );
}

/** kubectl files text that is not UTF-8 under `binaryData`; Windows tools often save UTF-16. */
function decode(base64: string): string {
  const bytes = Buffer.from(base64, 'base64');
  const mark = bytes.subarray(0, 2).toString('hex');
  const encoding = mark === 'fffe' ? 'utf-16le' : mark === 'feff' ? 'utf-16be' : 'utf-8';
  try {
    return new TextDecoder(encoding, { fatal: true }).decode(bytes);
  } catch {
    throw new InvalidValues('the text is neither UTF-8 nor UTF-16; save it as UTF-8');
  }
}

function readSource(source: ValuesSource, configMap: ReturnType<ConfigMapLookup>): Item[] {
  const { configMapRef, configMapKeyRef: keyRef, format = 'Raw', targetKey } = source;
  const { name, optional } = keyRef ?? configMapRef ?? {};
  const missing = (what: string): Item[] => {
    if (optional) return [];
    throw new ValuesNotFound(`${what} does not exist`);
  };
  if (configMap instanceof Error)
    throw new ValuesNotFound(`ConfigMap ${name} cannot be read: ${configMap.message}`);
  if (configMap === null) return missing(`ConfigMap ${name}`);
  if (!keyRef) return itemsOf(configMap);

  const [, item] = itemsOf(configMap).find(([key]) => key === keyRef.key) ?? [];
  if (!item) return missing(`key ${keyRef.key} of ConfigMap ${name}`);
  if (format === 'Raw') return [[targetKey ?? keyRef.key, item]];
  try {
    const text = item.field === 'data' ? item.value : decode(item.value);
    const entries = format === 'Env' ? parseEnv(text) : parseYaml(text);
    return [...entries].map(([key, value]) => [key, { field: 'data', value }]);
  } catch (error) {
    if (!(error instanceof InvalidValues)) throw error;
    throw new InvalidValues(`key ${keyRef.key} of ConfigMap ${name}, ${error.message}`);
  }
}

function merged(spec: TemplateSpec, configMaps: ReturnType<ConfigMapLookup>[]): JsonObject {
  const sourced = (spec.valuesFrom ?? []).flatMap((source, index) =>
    readSource(source, configMaps[index] ?? null),
  );
  const items = [...new Map([...sourced, ...itemsOf(spec.template)])];
  let bytes = 0;
  for (const [key, { field, value }] of items) {
    if (!isConfigMapKey(key))
      throw new InvalidValues(`${JSON.stringify(key.slice(0, 64))} cannot be used: ${KEY_RULE}`);
    bytes += key.length + Buffer.byteLength(value, field === 'data' ? 'utf8' : 'base64');
  }
  if (bytes > LIMITS.contentBytes)
    throw new InvalidValues(`the values come to ${bytes} bytes, over the limit of 1 MiB`);
  const content = (['data', 'binaryData'] as const).flatMap((field) => {
    const entries = items.filter(([, item]) => item.field === field).map(([key, { value }]) => [key, value]);
    return entries.length > 0 ? [[field, Object.fromEntries(entries) as JsonObject] as const] : [];
  });
  return withContent(spec.template, Object.fromEntries(content));
}

/** Parsing a large source on every pass would be most of the pass. */
const lastResolved = new WeakMap<TemplateSpec, { from: unknown[]; result: Resolved }>();

/** A ConfigMap template's object with `valuesFrom` merged into it. */
export function withValues(spec: TemplateSpec, lookup: ConfigMapLookup): Resolved {
  const from = (spec.valuesFrom ?? []).map((source) =>
    lookup(stringAt(source.configMapKeyRef ?? source.configMapRef, 'name') ?? ''),
  );
  const last = lastResolved.get(spec);
  if (last?.from.every((configMap, index) => configMap === from[index])) return last.result;
  let result: Resolved;
  try {
    result = { body: merged(spec, from) };
  } catch (error) {
    if (!(error instanceof InvalidValues || error instanceof ValuesNotFound)) throw error;
    const reason = error instanceof InvalidValues ? 'InvalidValues' : 'ValuesNotFound';
    result = { problem: { reason, message: error.message } };
  }
  lastResolved.set(spec, { from, result });
  return result;
}
