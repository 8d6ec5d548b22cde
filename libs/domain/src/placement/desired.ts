import {
  controllerReference,
  type Family,
  type JsonObject,
  type KubeObject,
  type OwnerReference,
  type Recipe,
  type ResourceRef,
  resourceKey,
} from '#contracts';
import { memoizedWith } from '../data/memo.js';
import type { Pass } from '../decide/pass.js';
import { refOfManifest } from '../decide/writes.js';
import { type CopyContext, renderCopy } from '../render/copy.js';
import { copyName } from '../render/names.js';
import { renderService } from '../render/service.js';
import { type Build, type Cause, latestCause } from '../state/state.js';
import type { ExaminedTemplate } from '../templates/examine.js';
import { isConfigMap } from '../templates/validate.js';
import { baseOf } from '../versions/bases.js';
import { isOrphan } from '../versions/live.js';
import { configBody } from './configs.js';
import type { LiveCopy } from './owned.js';
import type { Placement } from './place.js';

export interface DesiredCopy {
  manifest: JsonObject;
  resource: ResourceRef;
  key: string;
  buildID: string;
  /** `null` for the build's own Service. */
  template: string | null;
  templateUid?: string;
  family: Family | null;
  /** Pods reference it, so it comes before the Deployment. */
  referenced: boolean;
  reason: string;
  cause: Cause | undefined;
}

export interface Placing {
  worker: KubeObject;
  templates: readonly ExaminedTemplate[];
  live: readonly LiveCopy[];
  configuredTarget: ConfiguredTarget | undefined;
}

/** The target, when it was computed from today's config in this pass. */
export interface ConfiguredTarget {
  buildID: string;
  /** The templates that the worker's own pod template names. */
  references: readonly string[];
}

/** Temporal's default cap on the versions of a deployment. */
const MAX_BUILDS = 100;

function located(manifest: JsonObject): Pick<DesiredCopy, 'manifest' | 'resource' | 'key'> {
  const resource = refOfManifest(manifest);
  return { manifest, resource, key: resourceKey(resource) };
}

/** Every pass wants every copy again, and nearly always as before. */
const rendered = memoizedWith(
  (body: JsonObject, [name, context, owner]: [string, CopyContext, OwnerReference]) =>
    located(renderCopy(name, body, context, owner)),
  MAX_BUILDS,
);

function liveConfig(
  { seen }: Pass,
  { live }: Placing,
  buildID: string,
  template: string,
): KubeObject | undefined {
  const name = copyName(seen.name, template, buildID);
  return seen.copies.find(
    (object) =>
      object.metadata.name === name &&
      isConfigMap(object) &&
      (isOrphan(object) || live.some((own) => own.object === object)),
  );
}

export function desiredCopy(
  pass: Pass,
  placement: Placement,
  build: Build,
  recipe: Recipe,
  placing: Placing,
): DesiredCopy | undefined {
  const { template: name, templateKind, buildID, renders, reason } = placement;
  const found = placing.templates.find(({ facts }) => facts.name === name && facts.kind === templateKind);
  const template = found?.body && !found.facts.deleting ? found : undefined;
  const referenced = isConfigMap(renders) && recipe.configs.includes(name);
  const body = isConfigMap(renders)
    ? configBody(pass, {
        build,
        name,
        template,
        referenced,
        isCurrentTarget: buildID === placing.configuredTarget?.buildID,
        isVersioned: placing.configuredTarget?.references.includes(name) ?? false,
        live: liveConfig(pass, placing, buildID, name),
      })
    : template?.body;
  const owner = referenced ? placing.worker : template?.object;
  if (!body || !owner) return undefined;

  const context = {
    ...pass.identify(buildID),
    deploymentName: recipe.deploymentName,
    temporalNamespace: recipe.link.temporalNamespace,
    stripTemporalPrefix: pass.seen.settings.stripTemporalPrefix,
  };
  const templateCause = pass.state.templates.find(({ uid }) => uid === found?.facts.uid)?.cause;
  return {
    ...rendered(body, [name, context, controllerReference(owner)]),
    buildID,
    template: name,
    templateUid: found?.facts.uid,
    family: template?.facts.family ?? null,
    referenced,
    reason,
    cause: latestCause(build.cause, templateCause),
  };
}

/** A build keeps the base that its Service was first made over. */
export function desiredService(
  pass: Pass,
  build: Build,
  recipe: Recipe,
  worker: KubeObject,
  spec: JsonObject,
): DesiredCopy | undefined {
  const { buildID } = build;
  const base = build.serviceBase ?? baseOf(pass, 'ServiceTemplate').value?.facts;
  if (!base) return undefined;
  if (!build.serviceBase) pass.emit('ServiceBaseRecorded', base, { buildID });
  const identity = { ...pass.identify(buildID), deploymentName: recipe.deploymentName };
  return {
    ...located(renderService(identity, pass.body(base.body), spec, controllerReference(worker))),
    buildID,
    template: null,
    family: null,
    referenced: false,
    reason: 'The worker asks for one Service for each build.',
    cause: latestCause(build.cause, pass.state.worker?.cause),
  };
}
