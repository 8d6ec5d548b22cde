import {
  Annotations,
  type JsonObject,
  Kinds,
  objectAt,
  type OwnerReference,
  type Recipe,
  without,
} from '#contracts';
import { canonicalJson, same } from '../data/digest.js';
import { mergeMaps } from './base.js';
import { withConnection } from './connection.js';
import { type BuildIdentity, buildLabels } from './names.js';

const SPEC_DEFAULTS: JsonObject = {
  minReadySeconds: 0,
  progressDeadlineSeconds: 600,
  revisionHistoryLimit: 10,
  paused: false,
  strategy: { type: 'RollingUpdate', rollingUpdate: { maxSurge: '25%', maxUnavailable: '25%' } },
};

/** What a recipe keeps of a Deployment beside its pod template. Spelling out a default changes nothing. */
export function settingsOf(labels: JsonObject, spec: JsonObject): JsonObject {
  const chosen = Object.entries(without(spec, 'template', 'selector', 'replicas')).filter(
    ([key, value]) => value !== undefined && !same(value, SPEC_DEFAULTS[key]),
  );
  return { labels, spec: Object.fromEntries(chosen) };
}

/** With these, the cluster alone says what a build is: an empty database loses nothing that matters to it. */
export function recipeAnnotations(recipe: Recipe): Record<string, string> {
  return {
    [Annotations.revision]: recipe.revision,
    [Annotations.link]: canonicalJson(recipe.link),
    ...(recipe.sourceHash && { [Annotations.sourceHash]: recipe.sourceHash }),
    ...(recipe.adoptedHash && { [Annotations.adoptedHash]: recipe.adoptedHash }),
    ...(recipe.configs.length > 0 && { [Annotations.configs]: recipe.configs.join(',') }),
  };
}

export interface DeploymentParts {
  recipe: Recipe;
  podTemplate: JsonObject;
  settings: JsonObject;
  owner?: OwnerReference;
  /** Only for a new Deployment: an update keeps whatever count is live. */
  replicas?: number;
}

export function renderDeployment(build: BuildIdentity, parts: DeploymentParts): JsonObject {
  const { recipe, podTemplate, settings, owner, replicas } = parts;
  const labels = buildLabels(build.worker, build.buildID);
  return {
    apiVersion: Kinds.Deployment.apiVersion,
    kind: Kinds.Deployment.kind,
    metadata: {
      name: recipe.deploymentName,
      namespace: build.namespace,
      labels: { ...objectAt(settings, 'labels'), ...labels },
      // The official controller repeats the pods' annotations here, and tools have come to read them.
      annotations: { ...objectAt(podTemplate, 'metadata', 'annotations'), ...recipeAnnotations(recipe) },
      ...(owner && { ownerReferences: [owner] }),
    },
    spec: {
      ...(replicas !== undefined && { replicas }),
      ...objectAt(settings, 'spec'),
      selector: { matchLabels: labels },
      template: mergeMaps(withConnection(podTemplate, recipe.link, build), { metadata: { labels } }),
    },
  };
}
