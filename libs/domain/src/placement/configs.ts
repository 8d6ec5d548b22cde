import { Annotations, type JsonObject, Kinds, Labels, type UpdatePolicy, without } from '#contracts';
import type { Pass } from '../decide/pass.js';
import type { Build } from '../state/state.js';
import type { ExaminedTemplate } from '../templates/examine.js';
import { withContent } from '../values/content.js';
import type { LiveCopy } from './owned.js';

export interface ConfigCase {
  build: Build;
  name: string;
  /** Absent when the template has gone or has a problem. */
  template: ExaminedTemplate | undefined;
  referenced: boolean;
  /** The build is the target that today's content gives, or has a fixed Build ID and takes today's content. */
  isCurrentTarget: boolean;
  live: LiveCopy | undefined;
}

export function updatePolicyOf(template: ExaminedTemplate | undefined, referenced: boolean): UpdatePolicy {
  return template?.updatePolicy ?? (referenced ? 'NewVersion' : 'InPlace');
}

/** What a ConfigMap was rendered from, as near as it shows. */
function unrendered({ object }: LiveCopy): JsonObject {
  const { apiVersion, kind } = Kinds.ConfigMap;
  const labels = without(object.metadata.labels ?? {}, ...Object.values(Labels));
  const annotations = without(object.metadata.annotations ?? {}, Annotations.template);
  const immutable = object.immutable === true ? { immutable: true } : {};
  return withContent({ apiVersion, kind, metadata: { labels, annotations }, ...immutable }, object);
}

/**
 * What a build's ConfigMap is rendered from. Content that must outlast its source is recorded; where the log
 * has none, the live ConfigMap is the only witness of what the build started with.
 */
export function configBody(pass: Pass, config: ConfigCase): JsonObject | undefined {
  const { build, name, template, referenced, isCurrentTarget, live } = config;
  const policy = updatePolicyOf(template, referenced);
  if (policy === 'InPlace' && !referenced) return template?.body;

  const recorded = build.configs.find((entry) => entry.template === name)?.body;
  const started = (): JsonObject | undefined => (recorded ? pass.body(recorded) : live && unrendered(live));
  const follows = policy === 'InPlace' || (referenced && isCurrentTarget);
  const today = template?.body;
  const body = today ? (follows ? today : withContent(today, started() ?? today)) : started();
  if (body && pass.digest(body) !== recorded) {
    pass.emit('ConfigRecorded', { template: name, body: pass.digest(body) }, { buildID: build.buildID });
  }
  return body;
}
