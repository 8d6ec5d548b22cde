import { Annotations, type JsonObject, Kinds, objectAt, type OwnerReference } from '#contracts';
import { canonicalJson } from '../data/digest.js';
import { type BuildSpec, DEFAULT_GROUP, GROUP_LABEL } from '../model/build-spec.js';
import { type BuildIdentity, buildLabels } from '../model/names.js';
import { mergeMaps } from './base.js';
import { withConnection } from './connection.js';

/** With these, the cluster alone says what a build is: an empty database loses nothing that matters to it. */
export function specAnnotations(spec: BuildSpec): Record<string, string> {
  return {
    [Annotations.revision]: spec.revision,
    [Annotations.link]: canonicalJson(spec.endpoint),
    ...(spec.sourceHash && { [Annotations.sourceHash]: spec.sourceHash }),
    ...(spec.adoptedHash && { [Annotations.adoptedHash]: spec.adoptedHash }),
    ...(spec.configs.length > 0 && { [Annotations.configs]: spec.configs.join(',') }),
  };
}

export interface DeploymentParts {
  spec: BuildSpec;
  name: string;
  group: string;
  podTemplate: JsonObject;
  settings: JsonObject;
  owner?: OwnerReference;
  /** Only for a new Deployment: an update keeps whatever count is live. */
  replicas?: number;
}

export function renderDeployment(build: BuildIdentity, parts: DeploymentParts): JsonObject {
  const { spec, name, group, podTemplate, settings, owner, replicas } = parts;
  const labels = {
    ...buildLabels(build.worker, build.buildID),
    ...(group !== DEFAULT_GROUP && { [GROUP_LABEL]: group }),
  };
  return {
    apiVersion: Kinds.Deployment.apiVersion,
    kind: Kinds.Deployment.kind,
    metadata: {
      name,
      namespace: build.namespace,
      labels: { ...objectAt(settings, 'labels'), ...labels },
      // The official controller repeats the pods' annotations here, and tools have come to read them.
      annotations: { ...objectAt(podTemplate, 'metadata', 'annotations'), ...specAnnotations(spec) },
      ...(owner && { ownerReferences: [owner] }),
    },
    spec: {
      ...(replicas !== undefined && { replicas }),
      ...objectAt(settings, 'spec'),
      selector: { matchLabels: labels },
      template: mergeMaps(withConnection(podTemplate, spec.endpoint, build), { metadata: { labels } }),
    },
  };
}
