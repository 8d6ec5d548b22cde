import { expect, type TestContext } from 'vitest';
import { openScenario, type StackInfo } from '../../support/index.js';
import type { FaultCase } from './case.js';
import { check } from './checker.js';
import { endState } from './end-state.js';
import { until } from './replica.js';
import { openRun, type Run, type RunOptions } from './run.js';
import { tellStory } from './story.js';

async function faultlessState(run: Run) {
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
}

/** Runs on one stack, which share one run without faults as their reference. */
export function faultSuite(stack: StackInfo) {
  async function withRun<T>(options: RunOptions & Pick<FaultCase, 'prepare'>, use: (run: Run) => Promise<T>) {
    const s = await openScenario(stack);
    try {
      const run = await openRun(s, options);
      options.prepare?.(run);
      await Promise.all(run.replicas.map((replica) => replica.start()));
      try {
        return await Promise.race([use(run), ...run.replicas.map(({ failure }) => failure)]);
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

  let reference: Promise<unknown> | undefined;
  const referenceState = () => (reference ??= withRun({}, faultlessState));

  const survives =
    (fault: FaultCase) =>
    ({ annotate }: TestContext) =>
      withRun(fault, async (run) => {
        await fault.play(run, annotate);
        const expected = await referenceState();
        await until('the end state', async () => expect(await endState(run)).toEqual(expected));
        expect(run.traps.unsprung()).toEqual([]);
        expect(await check(run)).toEqual({});
      });

  return { withRun, referenceState, survives };
}
