import fc from 'fast-check';
import { ROLLOUT_ACTIONS, type VersionStatus } from '#contracts';
import { EXECUTOR_FAULTS, LEADER_FAULTS, type ModelController } from './controller.js';
import { EMPTY } from './database.js';
import * as user from './user.js';
import { COPY_KINDS, OUTAGES, type World } from './world.js';

export interface Simulation {
  world: World;
  controller: ModelController;
  /** Runs the controller, without a fault, until nothing changes any more. */
  settle(this: void): void;
}

/** It prints as its name and arguments, so that a counterexample reads as a script. */
export interface Step {
  run(simulation: Simulation): void;
}

function step<Args extends unknown[]>(
  weight: number,
  name: string,
  args: { [K in keyof Args]: fc.Arbitrary<Args[K]> },
  run: (simulation: Simulation, ...args: Args) => void,
) {
  const arbitrary = fc.tuple<Args>(...args).map((values) => ({
    run: (simulation: Simulation) => run(simulation, ...values),
    [fc.toStringMethod]: () => `\n${name} ${values.map((value) => fc.stringify(value)).join(' ')}`,
  }));
  return { weight, arbitrary };
}

const maybe = <T>(arbitrary: fc.Arbitrary<T>) => fc.option(arbitrary, { nil: undefined, freq: 2 });
const index = fc.nat(3);
const leaderFault = fc.constantFrom(...LEADER_FAULTS);
const executorFault = fc.record(
  { kind: fc.constantFrom(...EXECUTOR_FAULTS), at: index },
  { noNullPrototype: true },
);
const templateName = fc.constantFrom<user.TemplateName[]>('budget', 'autoscaler', 'broken');
const statuses = fc.subarray<VersionStatus>(['Inactive', 'Ramping', 'Current', 'Draining', 'Drained'], {
  minLength: 1,
});
const edit = fc.record<user.WorkerEdit>(
  {
    tag: index,
    strategy: fc.constantFrom('AllAtOnce', 'Progressive', 'AllAtOnce', 'Manual'),
    replicas: fc.constantFrom(undefined, 2),
    delay: fc.constantFrom('0s', '10m'),
  },
  { noNullPrototype: true },
);

/**
 * No check can see work that reaches an idle build between the last count and the write. Executors keep that window
 * to a few seconds; here it is closed, by letting the write go first and the last count grow just too old.
 */
function giveWork({ world, controller }: Simulation, which: number, give: (buildID: string) => void): void {
  controller.act();
  const buildID = user.pick(user.servable(world), which);
  if (buildID) give(buildID);
  world.now += 5001;
}

function held(temporal: World['temporal']): string[] {
  return [...temporal.versions.keys()].filter((buildID) => temporal.isPinned(buildID));
}

function replaceDatabase({ world, controller }: Simulation, database: World['database']): void {
  Object.assign(world, { database, hasLostHistory: true });
  controller.restart();
}

export const STEP: fc.Arbitrary<Step> = fc.oneof(
  step(6, 'settle', [], (simulation) => simulation.settle()),
  step(3, 'observe', [maybe(leaderFault)], ({ controller }, fault) => controller.observe(fault)),
  step(2, 'act', [maybe(executorFault)], ({ controller }, fault) => controller.act(fault)),
  step(2, 'tick', [], ({ world }) => world.tick()),
  step(
    10,
    'rounds',
    [fc.array(maybe(executorFault), { minLength: 1, maxLength: 5 })],
    ({ world, controller }, faults) => {
      for (const fault of faults) {
        controller.observe();
        controller.act(fault);
        world.tick();
      }
    },
  ),
  step(3, 'wait seconds', [fc.constantFrom(1, 61, 700, 4000)], ({ world, controller }, seconds) => {
    controller.act();
    world.now += seconds * 1000;
  }),

  step(7, 'deploy', [edit], ({ world }, given) => user.deploy(world, given)),
  step(2, 'set values', [fc.nat(1)], ({ world }, value) => user.setValues(world, value)),
  step(
    3,
    'set template',
    [templateName, fc.integer({ min: 1, max: 2 }), maybe(statuses)],
    ({ world }, ...args) => user.setTemplate(world, ...args),
  ),
  step(
    1,
    'delete template',
    [fc.constantFrom('budget', 'autoscaler', 'config')],
    ({ world: { cluster } }, name) => cluster.delete(cluster.get('WorkerResourceTemplate', name)),
  ),
  step(2, 'delete by hand', [fc.constantFrom('Deployment', ...COPY_KINDS), index], ({ world }, kind, which) =>
    user.deleteByHand(world, kind, which),
  ),
  step(1, 'edit a budget', [index], ({ world }, which) => user.editBudget(world, which)),
  step(2, 'delete the worker', [fc.constantFrom('background', 'foreground')], ({ world }, cascade) =>
    user.deleteWorker(world, world.drains ? cascade : 'background'),
  ),

  step(7, 'command', [fc.constantFrom(...ROLLOUT_ACTIONS)], ({ world }, action) =>
    user.command(world, action, world.worker?.status?.targetVersion?.buildID ?? 'none'),
  ),
  step(5, 'fail of 40 activities', [fc.constantFrom(40, 0)], ({ world: { temporal } }, failed) => {
    const buildID = temporal.routing.ramping ?? temporal.routing.current;
    if (buildID) temporal.report(buildID, 40, failed);
  }),
  step(4, 'pin work', [index], (simulation, which) =>
    giveWork(simulation, which, (buildID) => simulation.world.temporal.pinned.add(buildID)),
  ),
  step(2, 'finish work', [index], ({ world: { temporal } }, which) =>
    temporal.finishWork(user.pick(held(temporal), which) ?? ''),
  ),
  step(
    6,
    'send a pinned build a',
    [fc.constantFrom('task', 'query', 'activity'), index],
    ({ world, controller }, kind, which) => {
      controller.act();
      const buildID = user.pick(held(world.temporal), which);
      const hasPods =
        world.polling().includes(buildID!) && world.own('Deployment', buildID)[0].spec.replicas > 0;
      if (buildID) world.temporal.sendTask(buildID, kind === 'activity' && !hasPods ? 'task' : kind);
      world.now += 5001;
    },
  ),
  step(2, 'for an old build', [fc.constantFrom('Wake', 'MoveWorkflows'), index], ({ world }, action, which) =>
    user.command(world, action, user.pick(user.servable(world), which) ?? 'none'),
  ),
  step(2, 'route by hand', [index], (simulation, which) =>
    giveWork(simulation, which, (buildID) => {
      simulation.world.temporal.setCurrent(buildID);
      simulation.world.stopped.delete(buildID);
    }),
  ),
  step(1, 'set manager', [fc.constantFrom('', 'operator')], ({ world }, name) =>
    world.temporal.setManager(name),
  ),

  step(
    2,
    'stall the watch of',
    [
      fc.constantFrom(
        'Deployment',
        'WorkerDeployment',
        'WorkerResourceTemplate',
        'WorkerCommand',
        ...COPY_KINDS,
      ),
    ],
    ({ world }, kind) => world.cluster.stall(kind),
  ),
  step(2, 'hear Temporal late', [], ({ controller }) => (controller.hearsLate = true)),
  step(2, 'report drainage late', [], ({ world }) => (world.temporal.reportsLate = true)),
  step(1, 'catch up', [], ({ controller }) => controller.catchUp()),
  step(1, 'outage of', [fc.constantFrom(...OUTAGES)], ({ world }, outage) => (world.outage = outage)),
  step(1, 'back up', [], ({ world }) => (world.backup = world.database)),
  step(1, 'restore the database', [], (simulation) => replaceDatabase(simulation, simulation.world.backup)),
  step(1, 'lose the database', [], (simulation) => replaceDatabase(simulation, EMPTY)),
);
