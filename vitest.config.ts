import { defineConfig } from 'vitest/config';

const conditions = ['slipway-source', 'node'];
const realServers = { testTimeout: 420_000, hookTimeout: 420_000 };
const sharedStack = { ...realServers, globalSetup: 'test/support/global-setup.ts' };

// Each project has a turn of its own, so that they do not compete for the cores.
export default defineConfig({
  resolve: { conditions },
  ssr: { resolve: { conditions } },
  test: {
    projects: [
      {
        extends: true,
        test: {
          name: 'unit',
          testTimeout: 60_000,
          include: ['{apps,libs,tools}/**/*.test.ts'],
          sequence: { groupOrder: 1 },
        },
      },
      {
        extends: true,
        test: {
          ...sharedStack,
          name: 'integration',
          include: ['test/*.test.ts'],
          // More than there are cores, since these mostly wait.
          maxWorkers: 4,
          sequence: { groupOrder: 2 },
        },
      },
      {
        extends: true,
        test: {
          ...realServers,
          name: 'faults',
          include: ['test/faults/*.test.ts'],
          maxWorkers: 2,
          sequence: { groupOrder: 3 },
        },
      },
      {
        extends: true,
        test: {
          ...sharedStack,
          name: 'browser',
          include: ['test/browser/*.test.ts'],
          maxWorkers: 1,
          sequence: { groupOrder: 4 },
        },
      },
    ],
  },
});
