import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { type Beginning, BEGINNINGS, simulate } from './testing/simulation/simulate.js';
import { type Simulation, STEP, type Step } from './testing/simulation/steps.js';
import * as user from './testing/simulation/user.js';
import { OUTAGES } from './testing/simulation/world.js';

const seed = Number(process.env.SLIPWAY_SIMULATION_SEED || 1);
const maxLength = Number(process.env.SLIPWAY_SIMULATION_STEPS || 12);
const numRuns = Number(process.env.SLIPWAY_SIMULATION_RUNS || 600);

const LOSS = fc.record(
  { appends: fc.nat(60), outage: fc.constantFrom(...OUTAGES) },
  { noNullPrototype: true },
);

test(
  `the promises hold in ${numRuns} simulated runs from SLIPWAY_SIMULATION_SEED=${seed}`,
  { timeout: 0 },
  () => {
    const written = new Set<string>();
    const property = fc.property(
      fc.constantFrom(...(Object.keys(BEGINNINGS) as Beginning[])),
      fc.array(STEP, { maxLength, size: 'max' }),
      LOSS,
      (beginning, steps, loss) => {
        for (const type of simulate(beginning, steps, loss)) written.add(type);
      },
    );
    fc.assert(property, { seed, numRuns });

    // Runs that never got as far as these would prove little.
    expect([...written]).toEqual(
      expect.arrayContaining([
        'BuildSlept',
        'BuildWoke',
        'DrainEnded',
        'RolloutAborted CheckFailed',
        'RolloutAborted Command',
        'RolloutPaused Command',
        'adopt',
        'apply',
        'delete',
        'deleteTemporalDeployment',
        'deleteVersion',
        'moveWorkflows',
        'releaseManager',
        'scale',
        'scale down',
        'setCurrent',
        'setRamp',
      ]),
    );
  },
);

describe('a worker that is deleted and made again', () => {
  function recreate(beginning: Beginning, before: Step['run']): void {
    function run(simulation: Simulation): void {
      before(simulation);
      user.deleteWorker(simulation.world);
      simulation.settle();
      user.deploy(simulation.world, { tag: 1, strategy: 'AllAtOnce', replicas: undefined, delay: '0s' });
    }
    simulate(beginning, [{ run }], { appends: 0, outage: 'none' });
  }

  test('owes no pods to a pinned build whose Deployment was deleted first', () => {
    function damage({ world }: Simulation): void {
      world.temporal.pinned.add(world.temporal.routing.current!);
      world.temporal.setManager('operator');
      user.deleteByHand(world, 'Deployment', 0);
    }
    expect(() => recreate('current', damage)).not.toThrow();
  });

  test.each(['Pause', 'Abort'] as const)('is not held by a %s that ended during the deletion', (action) => {
    function stop({ world, controller }: Simulation): void {
      user.command(world, action, world.temporal.routing.ramping!);
      controller.observe();
    }
    expect(() => recreate('ramping', stop)).not.toThrow();
  });
});
