import { defineConfig, type TestProjectInlineConfiguration } from 'vitest/config';

type Project = NonNullable<TestProjectInlineConfiguration['test']>;

const conditions = ['slipway-source', 'node'];
// A third file would save a tenth of the time, and starve Temporal until it misses its own deadlines.
const realServers = { testTimeout: 240_000, hookTimeout: 240_000, maxWorkers: 2 };
const sharedStack = { ...realServers, globalSetup: 'test/support/global-setup.ts' };

/** The projects of one turn run side by side, and those of different turns do not compete for the cores. */
const turns: Project[][] = [
  [
    {
      name: 'unit',
      include: ['{apps,libs,tools}/**/*.test.ts', 'test/faults/harness/*.test.ts'],
      testTimeout: 60_000,
      maxWorkers: 2,
    },
  ],
  [{ ...sharedStack, name: 'integration', include: ['test/*.test.ts'] }],
  [
    { ...sharedStack, name: 'faults', include: ['test/faults/faults.test.ts'] },
    { ...sharedStack, name: 'browser', include: ['test/browser/*.test.ts'] },
  ],
  [{ ...sharedStack, name: 'soak-config', include: ['test/faults/large-config.test.ts'] }],
  [{ ...realServers, name: 'soak-faults', include: ['test/faults/soak.test.ts'] }],
  [
    {
      name: 'soak-simulation',
      include: ['libs/domain/src/simulation.test.ts'],
      env: { SLIPWAY_SIMULATION_RUNS: '10000', SLIPWAY_SIMULATION_STEPS: '24' },
    },
  ],
];

export default defineConfig({
  resolve: { conditions },
  ssr: { resolve: { conditions } },
  test: {
    // Loading the clients anew for each file would cost more than most files' tests.
    isolate: false,
    projects: turns.flatMap((projects, turn) =>
      projects.map((project) => ({
        extends: true,
        test: { ...project, sequence: { groupOrder: turn + 1 } },
      })),
    ),
  },
});
