import assert from 'node:assert/strict';
import { controllerOf, type DomainEvent, isTerminating, readFact, schemaVersionOf } from '#contracts';
import type { OpenIntent } from '../../model/state.js';
import { place } from '../../plan/placement/place.js';
import { assertBrakesHold } from './brakes.js';
import { append, EMPTY } from './database.js';
import { buildOf, COPY_KINDS, IDENTITY, type World } from './world.js';

// These judge by what is true in the world, and never by what Slipway believes.

/** A user has deleted a part of it that no log can bring back. */
function isLost(world: World, buildID: string): boolean {
  return world.hasLostHistory && world.damaged.has(buildID);
}

function asksForNone({ spec }: any): boolean {
  return spec.replicas === 0 || spec.drainingDeployment?.replicas === 0;
}

function maySleep(world: World, buildID: string): boolean {
  return world.sleeps && !world.temporal.isBusy(buildID);
}

/** Called just before a write lands. */
export function assertSafe(world: World, intent: OpenIntent, live?: any, body?: any): void {
  const { operation, resource, buildID } = intent;
  const { temporal, worker } = world;
  const what = `${operation.type} ${resource.kind} ${resource.name} (${intent.reason})`;
  assert(!world.foreign.includes(live), `promise 3: ${what} touches another's object`);
  if ('conflictToken' in operation)
    assert(['', IDENTITY].includes(temporal.manager), `promise 3: ${what} overrides another manager`);

  assertBrakesHold(world, intent, body);

  if (!buildID || !temporal.hasWork(buildID)) return;
  if (world.isWorkerDeleted && (!world.drains || isLost(world, buildID))) return;
  const isVital = ['Deployment', 'ConfigMap'].includes(resource.kind);
  // What a deleted worker of the same name left is the garbage collector's anyway.
  const isLeftOver = live && controllerOf(live)?.uid !== worker.metadata.uid;
  const takes =
    (operation.type === 'delete' && isVital && !isLeftOver) ||
    (operation.type === 'scale' && operation.to === 0 && !maySleep(world, buildID) && !asksForNone(worker)) ||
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
  return status.rollout?.phase === 'Paused' && Boolean(version?.message?.startsWith('Kept at strength'));
}

function assertCopies(world: World, buildID: string): void {
  const { temporal, cluster } = world;
  const reported = temporal.statusOf(buildID);
  const { targetVersion, rollout } = world.worker.status;
  const isTarget = buildID === targetVersion?.buildID && rollout.phase !== 'Aborted';
  const isHeld = temporal.isPinned(buildID) && !isTarget && ['Drained', 'Inactive'].includes(reported);
  const status = standsBy(world, buildID) ? 'Current' : isHeld ? 'Draining' : reported;
  for (const [name, kind] of [
    ['budget', 'PodDisruptionBudget'],
    ['autoscaler', 'HorizontalPodAutoscaler'],
  ] as const) {
    const spec = cluster.get('WorkerResourceTemplate', name)?.spec;
    const isAsleep = name === 'autoscaler' && !world.polling().includes(buildID);
    const selected = spec && !isAsleep && (spec.versionStatuses?.includes(status) ?? true);
    assert.deepEqual(
      world.own(kind, buildID).map((copy) => copy.spec.minAvailable ?? copy.spec.maxReplicas),
      selected ? [spec.template.spec.minAvailable ?? spec.template.spec.maxReplicas] : [],
      `the ${name} of build ${buildID}, which is ${status}`,
    );
  }
}

/** An old build sleeps exactly when it may, and no task is left waiting. */
function assertServed(world: World, buildID: string, isOld: boolean): void {
  if (isLost(world, buildID)) return;
  assert(!world.temporal.backlog.has(buildID), `promise 1: the backlog of build ${buildID} is not served`);
  assert.equal(world.own('Deployment', buildID).length, 1, `promise 1: build ${buildID} has no Deployment`);
  assert.equal(world.own('ConfigMap', buildID).length, 1, `promise 1: build ${buildID} has no config`);
  const hasPods = world.polling().includes(buildID);
  if (isOld && maySleep(world, buildID)) assert(!hasPods, `build ${buildID} never sleeps`);
  else assert(hasPods, `promise 1: build ${buildID} is needed and has no pods`);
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
  if (isTerminating(worker)) {
    const held = [...temporal.versions.keys()].filter((buildID) => temporal.hasWork(buildID));
    assert(world.drains && held.length > 0, 'the deletion of the worker never ends');
    assert.deepEqual(
      [temporal.routing.current, temporal.routing.ramping],
      [null, null],
      'a deleted worker takes work',
    );
    for (const buildID of held) assertServed(world, buildID, true);
    return;
  }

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
    if (isLost(world, buildID)) continue;
    if (buildID !== target && world.dismissed.has(buildID) && world.own('Deployment', buildID).length === 0)
      continue;
    assertServed(world, buildID, (buildID !== target || phase === 'Aborted') && !standsBy(world, buildID));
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
