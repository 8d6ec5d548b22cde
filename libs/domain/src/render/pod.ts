import { Annotations, type JsonObject } from '#contracts';
import { copyName } from '../model/names.js';
import { contentDigest, type ExaminedTemplate, isConfigMap } from '../model/template.js';
import type { Worker } from '../model/worker.js';
import { mergeMaps, overBase } from './base.js';
import { buildIdOf, sourceHashOf } from './build-id.js';
import { configReferences, resolveConfigReferences } from './config-references.js';

export function configTemplate(
  templates: readonly ExaminedTemplate[],
  name: string,
): ExaminedTemplate | undefined {
  return templates.find(
    ({ facts, body }) => facts.name === name && body && !facts.deleting && isConfigMap(facts.renders),
  );
}

/** Why each of these referenced templates cannot give a ConfigMap. */
export function missingConfig(
  templates: readonly ExaminedTemplate[],
  references: readonly string[],
): string[] {
  return references
    .filter((name) => !configTemplate(templates, name))
    .map((name) => {
      const facts = templates.find(
        (template) => template.facts.name === name && !template.facts.deleting,
      )?.facts;
      if (!facts) return `wrt:${name} names no template of this worker`;
      return `template ${name}: ${facts.problem?.message ?? `it renders a ${facts.renders.kind}, not a ConfigMap`}`;
    });
}

/** What a worker's spec and config make of its next build. */
export interface Source {
  buildID: string;
  sourceHash: string;
  /** Config is part of the hash. */
  versioned: boolean;
}

export function sourceOf(worker: Worker, templates: readonly ExaminedTemplate[]): Source {
  const contents = new Map<string, string>();
  for (const name of configReferences(worker.podTemplate)) {
    const template = configTemplate(templates, name);
    if (template?.body && template.updatePolicy !== 'InPlace')
      contents.set(name, contentDigest(template.body));
  }
  const sourceHash = sourceHashOf(worker.podTemplate, contents);
  const buildID = worker.customBuildID ?? buildIdOf(worker.podTemplate, sourceHash);
  return { buildID, sourceHash, versioned: contents.size > 0 };
}

/** The pod template of a new build, and the templates that it references. */
export function composePod(
  name: string,
  worker: Worker,
  source: Source,
  base: JsonObject,
): { podTemplate: JsonObject; configs: string[] } {
  const merged = overBase(base, worker.podTemplate);
  const resolved = resolveConfigReferences(merged, (template) => copyName(name, template, source.buildID));
  // Under a fixed Build ID, this is what rolls the pods when their config changes.
  const stamp = { metadata: { annotations: { [Annotations.configHash]: source.sourceHash } } };
  const podTemplate = worker.customBuildID && source.versioned ? mergeMaps(resolved, stamp) : resolved;
  return { podTemplate, configs: configReferences(merged) };
}
