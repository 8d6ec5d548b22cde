import { afterAll, describe, expect, test, type TestContext, vi } from 'vitest';
import { openScenario, type ServerName, startTestStack } from '../support/index.js';
import { CRASHES } from './cases/crashes.js';
import { brokenBy, MUTATIONS } from './cases/mutations.js';
import { OUTAGES } from './cases/outages.js';
import { REPLACEMENTS } from './cases/replacements.js';
import { REPLICAS } from './cases/replicas.js';
import type { FaultCase } from './harness/case.js';
import { check } from './harness/checker.js';
import { endState } from './harness/end-state.js';
import { until } from './harness/replica.js';
import { openRun, type Run, type RunOptions } from './harness/run.js';
import { type Step, tellStory } from './harness/story.js';

// One file, so that one stack and one run without faults serve every case. Runs mostly wait for leases.
vi.setConfig({ maxConcurrency: 8, testTimeout: 600_000 });

const stack = await startTestStack({ temporal: { dynamicConfig: { 'matching.PollerHistoryTTL': '4s' } } });
afterAll(stack.stop);

async function withRun<T>(
  options: RunOptions & Pick<FaultCase, 'prepare'>,
  use: (run: Run) => Promise<T>,
): Promise<T> {
  const s = await openScenario(stack.info);
  try {
    const run = await openRun(s, options);
    options.prepare?.(run);
    await Promise.all(run.replicas.map((replica) => replica.start()));
    try {
      return await use(run);
    } finally {
      await Promise.all(run.replicas.map((replica) => replica.kill()));
    }
  } catch (error) {
    s.printOutput();
    throw error;
  } finally {
    await s.close();
  }
}

let faultless: Promise<unknown> | undefined;

function referenceState(): Promise<unknown> {
  return (faultless ??= withRun({}, async (run) => {
    await tellStory(run);
    const [a, , c] = run.builds;
    const state = await until('the story to end', async () => {
      const state = await endState(run);
      expect(state).toMatchObject({ ready: 'RolloutComplete', current: c, ramp: 0 });
      expect(state.statuses).toEqual([`${c} Current`, `${c} Current`, `${a} Draining`]);
      expect(state.templates.map(({ builds }: any) => builds)).toEqual([[a, c], [a], [c]]);
      expect(
        Object.values<any>(state.objects).flatMap(({ data, pods }) => data?.GREETING ?? pods ?? []),
      ).toEqual([1, 1, 'one', 'two']);
      return state;
    });
    expect(await check(run)).toEqual({});
    return state;
  }));
}

function survives(fault: FaultCase) {
  return ({ annotate }: TestContext) =>
    withRun(fault, async (run) => {
      await fault.play(run, annotate);
      const expected = await referenceState();
      await until('the end state', async () => expect(await endState(run)).toEqual(expected));
      expect(run.traps.unsprung()).toEqual([]);
      expect(await check(run)).toEqual({});
    });
}

describe.concurrent('behind proxies', () => {
  test('a run without faults keeps every promise', () => referenceState());

  for (const fault of [...CRASHES, ...REPLICAS, ...OUTAGES, ...REPLACEMENTS])
    test(fault.name, survives(fault));

  for (const mutation of MUTATIONS) {
    test(`the checker finds promise ${mutation.promise} broken when ${mutation.name}`, () =>
      withRun({ env: brokenBy(mutation) }, async (run) => {
        await run.replica.process.waitUntil(async () => (await run.replica.probe('readyz')) === 200);
        await tellStory(run, {}, mutation.promise === 1 ? 'promote' : 'first');
        expect(await check(run)).toHaveProperty(String(mutation.promise));
      }));
  }
});

const restarting =
  (name: ServerName) =>
  async ({ act }: Step) => {
    await act();
    await stack.servers[name].kill();
    await stack.servers[name].start();
  };

test(
  'each server is killed and restarted in the middle of a step',
  survives({
    name: 'restarts',
    replicas: 2,
    async play(run) {
      await Promise.all(run.replicas.map((replica) => replica.untilReady()));
      const [first, ramp, promote, replace] = (['redis', 'postgres', 'temporal', 'apiServer'] as const).map(
        restarting,
      );
      await tellStory(run, { first, ramp, promote, replace });
      expect(run.replicas.map(({ process }) => process.running())).toEqual([true, true]);
    },
  }),
);
