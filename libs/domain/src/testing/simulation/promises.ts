import assert from 'node:assert/strict';
import { type DomainEvent, isTerminating, readFact, schemaVersionOf } from '#contracts';
import type { OpenIntent } from '../../model/state.js';
import { place } from '../../plan/placement/place.js';
import { assertBrakesHold } from './brakes.js';
import { append, EMPTY } from './database.js';
import { buildOf, COPY_KINDS, IDENTITY, type World } from './world.js';

// These judge by what is true in the world, and never by what Slipway believes.

/** Called just before a write lands. */
export function assertSafe(world: World, intent: OpenIntent, live?: any, body?: any): void {
  const { operation, resource, buildID } = intent;
  const { temporal, worker } = world;
  const what = `${operation.type} ${resource.kind} ${resource.name} (${intent.reason})`;
  assert(!world.foreign.includes(live), `promise 3: ${what} touches another's object`);
  if ('conflictToken' in operation)
    assert(['', IDENTITY].includes(temporal.manager), `promise 3: ${what} overrides another manager`);

  assertBrakesHold(world, intent, body);

  if (!buildID || !temporal.hasWork(buildID) || world.isWorkerDeleted) return;
  const isVital = ['Deployment', 'ConfigMap'].includes(resource.kind);
  // What a deleted worker of the same name left is the garbage collector's anyway.
  const isLeftOver = live && live.metadata.ownerReferences[0].uid !== worker.metadata.uid;
  const takes =
    (operation.type === 'delete' && isVital && !isLeftOver) ||
    (operation.type === 'scale' && operation.to === 0) ||
    operation.type === 'deleteVersion';
  assert(!takes, `promise 1: ${what} while the build has work`);
  if (body?.data && live?.data)
    assert.deepEqual(body.data, live.data, `promise 1: ${what} changes its config`);
}

export function assertEveryIntentEnded({ database: { log, audit } }: World): void {
  const ends = log.flatMap(({ type, data }: any) =>
    type === 'ActionSucceeded' || type === 'ActionSuperseded' || data.final ? [data.intent] : [],
  );
  const intents = log.flatMap(({ type, version }) => (type === 'ActionIntended' ? [version] : []));
  assert.deepEqual(
    ends.toSorted((a, b) => a - b),
    intents,
    'promise 2: each intent ends exactly once',
  );
  assert(!audit.some(({ outcome }) => outcome === 'pending'), 'promise 2: the audit has a pending entry');
}

export function assertReplays({ database }: World): void {
  const stored = (value: unknown) => JSON.parse(JSON.stringify(value));
  const read = stored(database.log).map((event: DomainEvent) => ({
    ...event,
    ...readFact(event.type, schemaVersionOf(event.type), event.data),
  }));
  const replayed = append(EMPTY, read);
  assert.deepEqual(
    stored([replayed.state, replayed.audit, place(replayed.state)]),
    stored([database.state, database.audit, place(database.state)]),
    'promise 4: a replay gives other projections',
  );
}

/** A watch that is paused never ends, and so keeps its way back. */
function standsBy({ worker: { status } }: World, buildID: string): boolean {
  const version = status.deprecatedVersions?.find((other: any) => other.buildID === buildID);
  return status.rollout.phase === 'Paused' && Boolean(version?.message?.startsWith('Kept at strength'));
}

function assertCopies(world: World, buildID: string): void {
  const { temporal, cluster } = world;
  const reported = temporal.statusOf(buildID);
  const { targetVersion, rollout } = world.worker.status;
  const isTarget = buildID === targetVersion?.buildID && rollout.phase !== 'Aborted';
  const isHeld = temporal.pinned.has(buildID) && !isTarget && ['Drained', 'Inactive'].includes(reported);
  const status = standsBy(world, buildID) ? 'Current' : isHeld ? 'Draining' : reported;
  for (const [name, kind] of [
    ['budget', 'PodDisruptionBudget'],
    ['autoscaler', 'HorizontalPodAutoscaler'],
  ] as const) {
    const spec = cluster.get('WorkerResourceTemplate', name)?.spec;
    const selected = spec && (spec.versionStatuses?.includes(status) ?? true);
    assert.deepEqual(
      world.own(kind, buildID).map((copy) => copy.spec.minAvailable ?? copy.spec.maxReplicas),
      selected ? [spec.template.spec.minAvailable ?? spec.template.spec.maxReplicas] : [],
      `the ${name} of build ${buildID}, which is ${status}`,
    );
  }
}

/** The world is as the user's last word asks, broken templates notwithstanding (promise 6). */
export function assertConverged(world: World): void {
  const { temporal, worker, cluster } = world;
  for (const object of world.foreign)
    assert.equal(
      cluster.get(object.kind, object.metadata.name),
      object,
      'promise 3: a foreign object changed',
    );
  if (!worker)
    return assert.deepEqual(
      ['Deployment', ...COPY_KINDS].flatMap((kind) => world.own(kind)),
      [],
    );
  assert(!isTerminating(worker), 'the deletion of the worker never ends');

  const target = worker.status.targetVersion?.buildID;
  const [deployment] = world.own('Deployment', target);
  assert.equal(
    deployment?.spec.template.spec.containers[0].image,
    worker.spec.deployment.template.spec.containers[0].image,
  );
  assert.deepEqual(world.own('ConfigMap', target)[0]?.data, cluster.get('ConfigMap', 'values').data);
  const { phase } = worker.status.rollout;
  const routes = worker.spec.rollout.strategy !== 'Manual';
  if (routes && phase === 'Aborted')
    assert.notEqual(temporal.routing.ramping, target, 'promise 7: its ramp stands');
  else if (routes && phase !== 'Paused')
    assert.deepEqual(
      [temporal.routing.current, temporal.routing.ramping],
      [target, null],
      'the rollout never ends',
    );

  const needed = [...temporal.versions.keys()].filter(
    (buildID) =>
      (buildID === target && phase !== 'Aborted') || temporal.hasWork(buildID) || standsBy(world, buildID),
  );
  for (const buildID of needed) {
    if (world.hasLostHistory && world.damaged.has(buildID)) continue;
    if (buildID !== target && world.dismissed.has(buildID) && world.own('Deployment', buildID).length === 0)
      continue;
    assert(world.polling().includes(buildID), `promise 1: build ${buildID} is needed and has no pods`);
    assert.equal(world.own('ConfigMap', buildID).length, 1, `promise 1: build ${buildID} has no config`);
    assertCopies(world, buildID);
  }
  const lingering = world
    .own('Deployment')
    .map(buildOf)
    .filter(
      (buildID) => !needed.includes(buildID) && (buildID !== target || world.polling().includes(target)),
    );
  assert.deepEqual(lingering, [], 'builds without work never go');
}
