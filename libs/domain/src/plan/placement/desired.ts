import {
  controllerReference,
  type Family,
  type JsonObject,
  type KubeObject,
  type OwnerReference,
  resourceKey,
  type ResourceRef,
} from '#contracts';
import { memoizedWith } from '../../data/memo.js';
import type { BuildSpec } from '../../model/build-spec.js';
import { type Cause, latestCause } from '../../model/cause.js';
import { isOrphan } from '../../model/deployment.js';
import { copyName } from '../../model/names.js';
import { drainsOnDelete, looselyOwned } from '../../model/ownership.js';
import { bodyOf, identify, record, type Stage, type View } from '../../model/stage.js';
import type { Build } from '../../model/state.js';
import { findExamined, isConfigMap } from '../../model/template.js';
import { type CopyContext, renderCopy } from '../../render/copy.js';
import { renderService } from '../../render/service.js';
import { baseOf } from '../build/bases.js';
import { refOfManifest } from '../intents/writes.js';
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

/** One build that is given its copies. */
export interface Placing {
  build: Build;
  spec: BuildSpec;
  /** The worker. */
  owner: KubeObject;
  live: readonly LiveCopy[];
  /** For a target that this pass computed from today's config: the templates that the worker's own pods name. */
  versioned: readonly string[] | false | undefined;
}

/** Temporal's default cap on the versions of a deployment. */
const MAX_BUILDS = 100;

function located(owned: JsonObject, isLoose: boolean): Pick<DesiredCopy, 'manifest' | 'resource' | 'key'> {
  const manifest = isLoose ? looselyOwned(owned) : owned;
  const resource = refOfManifest(manifest);
  return { manifest, resource, key: resourceKey(resource) };
}

/** Every pass wants every copy again, and nearly always as before. */
const rendered = memoizedWith(
  (body: JsonObject, [name, context, owner, isLoose]: [string, CopyContext, OwnerReference, boolean]) =>
    located(renderCopy(name, body, context, owner), isLoose),
  MAX_BUILDS,
);

function liveConfig(
  { name: worker, copies }: View,
  { build, live }: Placing,
  template: string,
): KubeObject | undefined {
  const name = copyName(worker, template, build.buildID);
  return copies.find(
    (object) =>
      object.metadata.name === name &&
      isConfigMap(object) &&
      (isOrphan(object) || live.some((own) => own.object === object)),
  );
}

export function* desiredCopy(view: View, placement: Placement, placing: Placing): Stage<DesiredCopy[]> {
  const { template: name, templateKind, buildID, renders, reason } = placement;
  const { build, spec, versioned } = placing;
  const found = findExamined(view.templates, name, templateKind);
  const template = found?.body && !found.facts.deleting ? found : undefined;
  const referenced = isConfigMap(renders) && spec.configs.includes(name);
  const body = isConfigMap(renders)
    ? yield* configBody(view, {
        build,
        name,
        template,
        referenced,
        isCurrentTarget: Boolean(versioned),
        isVersioned: Boolean(versioned && versioned.includes(name)),
        live: liveConfig(view, placing, name),
      })
    : template?.body;
  const owner = referenced ? placing.owner : template?.object;
  if (!body || !owner) return [];

  const context = {
    ...identify(view, buildID),
    deploymentName: spec.deployments[0].name,
    temporalNamespace: spec.endpoint.temporalNamespace,
    stripTemporalPrefix: view.settings.stripTemporalPrefix,
  };
  const templateCause = view.state.templates.find(({ uid }) => uid === found?.facts.uid)?.cause;
  const cause = latestCause(build.cause, templateCause);
  const origin = { template: name, templateUid: found?.facts.uid, family: template?.facts.family ?? null };
  return [
    {
      ...rendered(body, [name, context, controllerReference(owner), referenced && drainsOnDelete(view)]),
      ...origin,
      buildID,
      referenced,
      reason,
      cause,
    },
  ];
}

/** A build keeps the base that its Service was first made over. */
export function* desiredService(
  view: View,
  { build, spec, owner }: Placing,
  service: JsonObject,
): Stage<DesiredCopy[]> {
  const { buildID, serviceBase } = build;
  const base = serviceBase
    ? { facts: serviceBase, template: bodyOf(view, serviceBase.body) }
    : (yield* baseOf(view, 'ServiceTemplate')).value;
  if (!base) return [];
  if (!serviceBase) yield record('ServiceBaseRecorded', base.facts, { buildID });
  const identity = { ...identify(view, buildID), deploymentName: spec.deployments[0].name };
  const manifest = renderService(identity, base.template, service, controllerReference(owner));
  const reason = 'The worker asks for one Service for each build.';
  const cause = latestCause(build.cause, view.state.worker?.cause);
  return [
    {
      ...located(manifest, drainsOnDelete(view)),
      buildID,
      template: null,
      family: null,
      referenced: false,
      reason,
      cause,
    },
  ];
}
