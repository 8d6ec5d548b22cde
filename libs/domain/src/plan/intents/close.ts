import {
  Annotations,
  type ClusterOperation,
  type Intent,
  isTerminating,
  type KubeObject,
  refOf,
  resourceKey,
  stringAt,
  type TemporalOperation,
} from '#contracts';
import { differences } from '../../data/diff.js';
import { canonicalJson } from '../../data/digest.js';
import { annotationOf, replicasOf } from '../../model/deployment.js';
import { appliedFields, writtenOf } from '../../model/managed-fields.js';
import { isAwaited, read } from '../../model/read.js';
import type { Answer } from '../../model/readings.js';
import type { BaseKind } from '../../model/snapshot.js';
import { bodyOf, record, type Stage, type View, type Want } from '../../model/stage.js';
import { findBuild, isAbout, type OpenIntent } from '../../model/state.js';

/** What makes two intents the same write. Preconditions are left out: an executor reads those again. */
export function identityOf({ operation, resource }: Pick<Intent, 'operation' | 'resource'>): string {
  const essence = (): unknown => {
    switch (operation.type) {
      case 'apply':
      case 'ensure':
      case 'adopt':
        return operation.body;
      case 'delete':
        return operation.uid;
      case 'scale':
        return [operation.uid, operation.to];
      case 'deleteVersion':
        return operation.link;
      default:
        return operation;
    }
  };
  return `${operation.type} ${resourceKey(resource)} ${canonicalJson(essence())}`;
}

/** Temporal's word on whether a write shows there. */
function* showsInTemporal(
  view: View,
  intent: OpenIntent,
  operation: TemporalOperation,
): Stage<Answer<boolean>> {
  const { link: endpoint } = operation;
  // Only its executor learns how far a batch got.
  if (operation.type === 'moveWorkflows') return { value: false };
  if (operation.type === 'startGate') {
    const run = yield* read(view, { about: 'gate', endpoint, workflowID: intent.resource.name }, 'resync');
    return run.value === undefined
      ? run
      : { value: run.value !== null && run.value.runID !== operation.after };
  }
  const answer = yield* read(view, { about: 'deployment', endpoint }, 'resync');
  if (answer.value === undefined) return answer;
  const { routing, versions = [] } = answer.value ?? {};
  switch (operation.type) {
    case 'setCurrent':
      return { value: routing?.current === operation.to };
    case 'setRamp':
      return { value: routing?.ramping === operation.to && routing.percentage === operation.percentage };
    case 'releaseManager':
      return { value: answer.value?.manager === '' };
    case 'deleteVersion':
      return { value: !versions.some(({ buildID }) => buildID === intent.buildID) };
    case 'deleteTemporalDeployment':
      return { value: answer.value === null };
  }
}

function showsInCluster(
  view: View,
  { resource }: OpenIntent,
  operation: ClusterOperation,
  live?: KubeObject,
): boolean {
  switch (operation.type) {
    case 'ensure':
      return view.bases[resource.kind as BaseKind] !== undefined;
    case 'apply':
    case 'adopt': {
      if (!live) return false;
      const body = bodyOf(view, operation.body);
      const revision = stringAt(body, 'metadata', 'annotations', Annotations.revision);
      if (revision) return revision === annotationOf(live, Annotations.revision);
      return (
        differences(live, body, operation.type === 'apply' ? appliedFields(live) : undefined).length === 0
      );
    }
    case 'delete':
      return live?.metadata.uid !== operation.uid || isTerminating(live);
    case 'scale':
      return live?.metadata.uid === operation.uid && replicasOf(live) === operation.to;
  }
}

/** If its write shows, an executor made it and died before saying so. */
function* close(view: View, intent: OpenIntent): Stage {
  const { state, deployments, copies, templates, commands } = view;
  const { id, buildID, operation } = intent;
  const live = [...deployments, ...copies, ...commands, ...templates.map(({ object }) => object)].find(
    (object) => isAbout(refOf(object))(intent),
  );
  const done =
    'link' in operation
      ? yield* showsInTemporal(view, intent, operation)
      : { value: showsInCluster(view, intent, operation, live) };
  const canWait =
    state.worker && state.worker.deletion !== 'released' && (!buildID || findBuild(state, buildID));
  if (isAwaited(done) || (done.value === undefined && canWait)) return;
  yield done.value
    ? record('ActionSucceeded', { intent: id, written: live ? writtenOf(live) : null }, { buildID })
    : record('ActionSuperseded', { intent: id, reason: 'It is no longer wanted.' }, { buildID });
}

/** A create met an object that has since turned out to be Slipway's to take. */
function hasFoundItsObject({ operation: before, failure }: OpenIntent, { operation }: Want): boolean {
  const isApply = before.type === 'apply' && operation.type === 'apply';
  return isApply && failure?.code === 'Conflict' && operation.uid !== before.uid;
}

/** Ends the intents that are no longer wanted. While a decision is `held`, what it would want is not known. */
export function* closeIntents(view: View, wants: readonly Want[], held: boolean): Stage {
  const wanted = new Map(wants.map((want) => [identityOf(want), want]));
  for (const intent of view.state.intents) {
    const want = wanted.get(identityOf(intent));
    if (want ? hasFoundItsObject(intent, want) : !held) yield* close(view, intent);
  }
}
