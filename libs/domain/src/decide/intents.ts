import {
  Annotations,
  isTerminating,
  type KubeObject,
  type Operation,
  type ResourceRef,
  refOf,
  resourceKey,
  stringAt,
  type TemporalOperation,
  valueAt,
} from '#contracts';
import { differences } from '../data/diff.js';
import { canonicalJson } from '../data/digest.js';
import { writtenOf } from '../data/managed-fields.js';
import type { OpenIntent } from '../state/state.js';
import { replicasOf } from '../versions/live.js';
import type { BaseKind } from './observation.js';
import type { Pass, Want } from './pass.js';
import { type Attempt, retryAt } from './retry.js';

/** What makes two intents the same write. Preconditions are left out: an actor reads those again. */
function identityOf({ operation, resource }: { operation: Operation; resource: ResourceRef }): string {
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

/** Whether a write shows in Temporal; `undefined` while Temporal cannot say. */
function tookEffectInTemporal(
  pass: Pass,
  intent: OpenIntent,
  operation: TemporalOperation,
): boolean | undefined {
  const { link } = operation;
  if (operation.type === 'startGate') {
    const run = pass.seen.ask({ about: 'gate', link, workflowID: intent.resource.name }, 'brisk');
    return run.problem ? undefined : run.value !== null && run.value.runID !== operation.after;
  }
  const { value: described, problem } = pass.seen.ask({ about: 'deployment', link }, 'resync');
  if (problem) return undefined;
  switch (operation.type) {
    case 'setCurrent':
      return described?.routing.current === operation.to;
    case 'setRamp':
      return (
        described?.routing.ramping === operation.to && described.routing.percentage === operation.percentage
      );
    case 'deleteVersion':
      return !described?.versions.some(({ buildID }) => buildID === intent.buildID);
    case 'deleteTemporalDeployment':
      return described === null;
  }
}

function liveObject(pass: Pass, resource: ResourceRef): KubeObject | undefined {
  const { deployments, copies } = pass.seen;
  return [...deployments, ...copies].find((object) => resourceKey(refOf(object)) === resourceKey(resource));
}

function tookEffect(pass: Pass, intent: OpenIntent, live: KubeObject | undefined): boolean | undefined {
  const { operation, resource } = intent;
  switch (operation.type) {
    case 'ensure':
      return pass.seen.base(resource.kind as BaseKind) !== undefined;
    case 'apply':
    case 'adopt': {
      const body = live && pass.body(operation.body);
      if (!live || !body) return false;
      const revision = (object: unknown): unknown =>
        valueAt(object, 'metadata', 'annotations', Annotations.revision);
      return stringAt(revision(body))
        ? revision(body) === revision(live)
        : differences(live, body).length === 0;
    }
    case 'delete':
      return live?.metadata.uid !== operation.uid || isTerminating(live);
    case 'scale':
      return live?.metadata.uid === operation.uid && replicasOf(live) === operation.to;
    default:
      return tookEffectInTemporal(pass, intent, operation);
  }
}

/** Ends an intent that is no longer wanted. If its write shows, an actor made it and died before saying so. */
function close(pass: Pass, intent: OpenIntent): void {
  const live = liveObject(pass, intent.resource);
  const done = tookEffect(pass, intent, live);
  const { id, buildID } = intent;
  const { worker } = pass.state;
  const canWait = worker !== null && worker.deletion !== 'released' && (!buildID || pass.build(buildID));
  if (done === undefined && canWait) return;
  if (done) pass.emit('ActionSucceeded', { intent: id, written: live ? writtenOf(live) : null }, { buildID });
  else pass.emit('ActionSuperseded', { intent: id, reason: 'It is no longer wanted.' }, { buildID });
}

export function intend(pass: Pass, want: Want): number {
  const { operation, resource, reason, buildID, template = null, drift } = want;
  const cause = drift
    ? pass.emit('DriftDetected', { resource, change: drift.change }, { buildID, actor: drift.actor })
    : want.cause;
  const intent = {
    operation,
    resource,
    template,
    reason,
    cause: cause?.version ?? null,
    diff: want.diff?.() ?? [],
  };
  return pass.emit('ActionIntended', intent, { buildID, actor: cause?.actor }).version;
}

/** A create met an object that has since turned out to be Slipway's to take. */
function hasFoundItsObject({ operation: before, failure }: OpenIntent, { operation }: Want): boolean {
  const isApply = before.type === 'apply' && operation.type === 'apply';
  return isApply && failure?.code === 'Conflict' && operation.uid !== before.uid;
}

/** Makes the open intents equal to the wanted writes, and gives those that may be carried out now. */
export function settleIntents(pass: Pass, attempts: readonly Attempt[]): number[] {
  const wanted = new Map(pass.wants.map((want) => [identityOf(want), want]));
  const open = new Map(pass.state.intents.map((intent) => [identityOf(intent), intent]));
  for (const [identity, intent] of open) {
    const want = wanted.get(identity);
    if (want && !hasFoundItsObject(intent, want)) continue;
    close(pass, intent);
    open.delete(identity);
  }

  const urgent = Boolean(pass.state.worker?.deletion);
  return [...wanted].flatMap(([identity, want]) => {
    const intent = open.get(identity);
    const attempt = attempts.find((tried) => tried.intent === intent?.id);
    if (intent && !pass.reached(retryAt(intent, attempt, urgent))) return [];
    return want.confirm?.() === false ? [] : [intent?.id ?? intend(pass, want)];
  });
}

/** The open intent on a resource. */
export function intentFor(pass: Pass, resource: ResourceRef): OpenIntent | undefined {
  const key = resourceKey(resource);
  return pass.state.intents.find(
    (intent) => intent.resource.name === resource.name && resourceKey(intent.resource) === key,
  );
}
