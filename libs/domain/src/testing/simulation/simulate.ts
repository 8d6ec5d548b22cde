import assert from 'node:assert/strict';
import { HOUR } from '../../data/time.js';
import { assertVerdictsHadData } from './brakes.js';
import { ModelController } from './controller.js';
import { backupsOf, type Database, EMPTY } from './database.js';
import { assertConverged, assertEveryIntentEnded, assertReplays } from './promises.js';
import type { Simulation, Step } from './steps.js';
import * as user from './user.js';
import { buildOf, COPY_KINDS, IDENTITY, type Outage, World } from './world.js';

const MAX_ROUNDS = 60;

function lastEvents({ database }: World): string {
  return database.log
    .slice(-8)
    .map(({ type, data }) => `${type} ${JSON.stringify(data)}`)
    .join('\n');
}

export function simulationOf(world: World): Simulation {
  const controller = new ModelController(world);
  function settle(): void {
    for (let round = 0; round < MAX_ROUNDS; round++) {
      const { revision } = world;
      controller.observe();
      controller.act();
      world.tick();
      // Timers of a few seconds are sat out.
      if (world.revision !== revision) continue;
      if (controller.wakeAt > world.now + 2000) return;
      world.now = Math.max(world.now, controller.wakeAt);
    }
    assert.fail(`promise 5: it never comes to rest\n${lastEvents(world)}`);
  }
  return { world, controller, settle };
}

/** Where runs begin, made once: most faults need a worker that is some way into its life. */
function beginnings() {
  const world = new World();
  const { settle } = simulationOf(world);
  const deploy = (tag: number, strategy: user.WorkerEdit['strategy']) =>
    user.deploy(world, { tag, strategy, replicas: undefined, delay: '0s' });
  user.setValues(world, 0);
  user.setTemplate(world, 'budget', 1, ['Ramping', 'Current']);
  deploy(0, 'AllAtOnce');
  const applied = world.fork();
  settle();
  const current = world.fork();
  deploy(1, 'Progressive');
  settle();
  const ramping = world.fork();
  world.temporal.pinned.add(world.temporal.routing.current!);
  user.setTemplate(world, 'autoscaler', 1, ['Draining']);
  deploy(1, 'AllAtOnce');
  settle();
  const draining = world.fork();
  world.isThrifty = true;
  world.temporal.startRuns([...world.temporal.pinned][0]!, 60);
  deploy(1, 'AllAtOnce');
  settle();
  const drowsy = world.fork();
  world.now += HOUR;
  settle();
  return { applied, current, ramping, draining, drowsy, asleep: world };
}

export const BEGINNINGS = beginnings();
export type Beginning = keyof typeof BEGINNINGS;

/** Time passes only to the moments at which the rules ask to be woken, so a forgotten timer shows. */
function runOut(simulation: Simulation): void {
  const { world, controller } = simulation;
  for (let timers = 0; timers < MAX_ROUNDS; timers++) {
    simulation.settle();
    const { reason, buildID } = world.worker?.status?.rollout ?? {};
    if (reason === 'WaitingForData') world.temporal.report(buildID, 20, 0);
    // Only a reading tells that a task is no longer recent.
    else if ([...world.temporal.versions.keys()].some((id) => world.temporal.hadTaskLately(id)))
      world.now += 30_000;
    else if (controller.wakeAt === Infinity) return;
    else world.now = Math.max(world.now, controller.wakeAt);
  }
  assert.fail(`it never runs out of timers: ${JSON.stringify(world.database.state.intents)}`);
}

function heal(simulation: Simulation): void {
  const { world, controller } = simulation;
  world.outage = 'none';
  if (!['', IDENTITY].includes(world.temporal.manager)) world.temporal.setManager('');
  controller.catchUp();
  runOut(simulation);
  if (!world.worker || world.cluster.get('WorkerResourceTemplate', 'config')) return;
  user.ensureConfig(world);
  runOut(simulation);
}

/** How each run ends: the database goes back by so many appends and is then emptied. Temporal may be out each time. */
export interface Loss {
  appends: number;
  outage: Outage;
}

function assertOutlives(simulation: Simulation, database: Database, outage: Outage): void {
  const { world, controller } = simulation;
  const objects = () =>
    ['Deployment', ...COPY_KINDS]
      .flatMap((kind) => world.own(kind))
      .filter((object) => !(world.hasLostHistory && world.damaged.has(buildOf(object))))
      .map(({ metadata, spec, data }) => ({ name: metadata.name, uid: metadata.uid, spec, data }));
  // A user deleted its Deployment when no log could bring that back, so its copies have nothing left to serve.
  const lost = [...world.damaged].filter(
    (buildID) => world.hasLostHistory && world.own('Deployment', buildID).length === 0,
  );
  const [before, written] = [objects(), world.writes.length];
  const mayWake = world.sleeps && outage === 'Temporal';
  Object.assign(world, { database, outage });
  controller.restart();
  simulation.settle();
  // In doubt a sleeping build wakes. It must sleep again.
  if (!mayWake) assert.deepEqual(objects(), before, 'promise 4: a stale database changes the cluster');
  heal(simulation);
  assert.deepEqual(objects(), before, 'promise 4: a stale database changes the cluster');
  const effects = world.writes
    .slice(written)
    .filter(
      ({ type, buildID }) =>
        type !== 'apply' && type !== 'adopt' && !mayWake && !(type === 'delete' && lost.includes(buildID!)),
    );
  assert.deepEqual(effects, [], 'promise 4: a stale database has effects');
}

/** Plays the steps, lets every fault end, and throws if a promise is broken. Gives the kinds of write and of event that it met. */
export function simulate(beginning: Beginning, steps: readonly Step[], loss: Loss): string[] {
  const simulation = simulationOf(BEGINNINGS[beginning].fork());
  const { world, controller } = simulation;
  for (const step of steps) step.run(simulation);

  heal(simulation);
  assertConverged(world);
  assertVerdictsHadData(world);
  assertEveryIntentEnded(world);
  assertReplays(world);

  const events = world.database.log.map(({ type, data }) =>
    type === 'RolloutAborted' || type === 'RolloutPaused' ? `${type} ${data.reason}` : type,
  );
  const { revision } = world;
  const written = world.writes.length;
  world.now += 48 * HOUR;
  controller.restart();
  simulation.settle();
  // Checks that are still running count afresh after a restart, and say so.
  const { phase, checks } = world.worker?.status.rollout ?? {};
  const isChecking = checks && phase !== 'Complete' && phase !== 'Aborted';
  assert.deepEqual(
    [isChecking ? revision : world.revision, world.writes.length],
    [revision, written],
    `promise 5: it writes at rest\n${lastEvents(world)}`,
  );

  assertOutlives(simulation, user.pick(backupsOf(world.database), loss.appends) ?? EMPTY, loss.outage);
  assertOutlives(simulation, EMPTY, loss.outage);
  return [...world.writes.map(({ type }) => type), ...events];
}
