import {
  Annotations,
  type JsonObject,
  Kinds,
  type KubeObject,
  Labels,
  type UpdatePolicy,
  without,
} from '#contracts';
import { bodyDigest } from '../../data/digest.js';
import { memoized } from '../../data/memo.js';
import { bodyOf, record, type Stage, stored, type View } from '../../model/stage.js';
import type { Build } from '../../model/state.js';
import { type ExaminedTemplate, withContent } from '../../model/template.js';

export interface ConfigCase {
  build: Build;
  name: string;
  /** Absent when the template has gone or has a problem. */
  template: ExaminedTemplate | undefined;
  referenced: boolean;
  /** The build is the target, as computed from today's config. */
  isCurrentTarget: boolean;
  /** That target's pods are made from this content, so it takes today's. A base's references are not among those. */
  isVersioned: boolean;
  /** Slipway's own, or left without an owner by an orphaning delete. */
  live: KubeObject | undefined;
}

function updatePolicyOf(template: ExaminedTemplate | undefined, referenced: boolean): UpdatePolicy {
  return template?.updatePolicy ?? (referenced ? 'NewVersion' : 'InPlace');
}

/** The same object at every pass, so that a large one is not rendered and digested again. */
const withContentOf = memoized((today: JsonObject) =>
  memoized((started: JsonObject) => withContent(today, started)),
);

/** What a ConfigMap was rendered from, as near as it shows. */
function unrendered(object: KubeObject): JsonObject {
  const { apiVersion, kind } = Kinds.ConfigMap;
  const labels = without(object.metadata.labels ?? {}, ...Object.values(Labels));
  const annotations = without(object.metadata.annotations ?? {}, Annotations.template);
  const immutable = object.immutable === true ? { immutable: true } : {};
  return withContent({ apiVersion, kind, metadata: { labels, annotations }, ...immutable }, object);
}

/**
 * What a build's ConfigMap is rendered from. Content that must outlast its source is recorded; where the log
 * has none, the live ConfigMap is the only evidence of what the build started with. Without either, an old build
 * gets none: today's values are not the ones that its workflows run on.
 */
export function* configBody(view: View, config: ConfigCase): Stage<JsonObject | undefined> {
  const { build, name, template, referenced, isCurrentTarget, isVersioned, live } = config;
  const policy = updatePolicyOf(template, referenced);
  if (policy === 'InPlace' && !referenced) return template?.body;

  const recorded = build.configs.find((entry) => entry.template === name)?.body;
  const today = template?.body;
  const kept = (): JsonObject | undefined => {
    const started = recorded ? bodyOf(view, recorded) : live && unrendered(live);
    if (!started) return referenced && !isCurrentTarget ? undefined : today;
    return today ? withContentOf(today)(started) : started;
  };
  const follows = policy === 'InPlace' || (isCurrentTarget && isVersioned);
  const body = follows && today ? today : kept();
  if (body && bodyDigest(body) !== recorded)
    yield record('ConfigRecorded', { template: name, body: yield* stored(body) }, { buildID: build.buildID });
  return body;
}
