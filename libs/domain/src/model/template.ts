import {
  type FieldError,
  type JsonObject,
  kindKey,
  Kinds,
  type KubeObject,
  stringAt,
  type TemplateFacts,
  type TemplateKind,
  type TypeMeta,
  type UpdatePolicy,
  without,
} from '#contracts';
import { digestOf } from '../data/digest.js';
import { memoized } from '../data/memo.js';

export interface ExaminedTemplate {
  object: KubeObject;
  facts: TemplateFacts;
  /** `spec.template` with its values merged in; absent while there is a problem. */
  body?: JsonObject;
  updatePolicy?: UpdatePolicy;
  /** The fields behind an `InvalidTemplate`. */
  errors: FieldError[];
}

export function findExamined(
  templates: readonly ExaminedTemplate[],
  name: string,
  kind: TemplateKind | null,
): ExaminedTemplate | undefined {
  return templates.find(({ facts }) => facts.name === name && facts.kind === kind);
}

export function typeOf(template: unknown): TypeMeta {
  return { apiVersion: stringAt(template, 'apiVersion') ?? '', kind: stringAt(template, 'kind') ?? '' };
}

export function isConfigMap(type: TypeMeta): boolean {
  return kindKey(type) === kindKey(Kinds.ConfigMap);
}

/** `configMap` with the `data` and `binaryData` of `source`. */
export function withContent(configMap: JsonObject, source: JsonObject): JsonObject {
  const { data, binaryData } = source;
  return {
    ...without(configMap, 'data', 'binaryData'),
    ...(data !== undefined && { data }),
    ...(binaryData !== undefined && { binaryData }),
  };
}

export const contentDigest = memoized((configMap: JsonObject): string =>
  digestOf(withContent({}, configMap)),
);
