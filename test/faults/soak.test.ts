import { afterAll, describe, expect, test } from 'vitest';
import { type ServerName, startTestStack } from '../support/index.js';
import { crashAround, CRASHES, lostReplies } from './cases/crashes.js';
import { brokenBy, MUTATIONS } from './cases/mutations.js';
import { apiServerOutage, temporalOutage } from './cases/outages.js';
import { databaseLostInAbort, emptyDatabase, replacedObjects } from './cases/replacements.js';
import { REPLICAS } from './cases/replicas.js';
import { check } from './harness/checker.js';
import { type Step, tellStory, untilFirstBuildSleeps } from './harness/story.js';
import { faultSuite } from './harness/suite.js';

// A stack of its own, since the last run kills its servers.
const stack = await startTestStack();
afterAll(stack.stop);
const { withRun, referenceState, survives } = faultSuite(stack.info);

describe.concurrent('behind proxies', () => {
  test('a run without faults keeps every promise', referenceState);

  const faults = [
    apiServerOutage,
    temporalOutage,
    lostReplies,
    replacedObjects,
    emptyDatabase,
    databaseLostInAbort,
  ];
  for (const fault of [...REPLICAS, ...faults, ...CRASHES]) test(fault.name, survives(fault));

  test('a sleeping build wakes through a SIGKILL before and after its scale', () =>
    withRun({ sleeps: true }, async (run) => {
      await tellStory(run, {}, 'promote');
      await untilFirstBuildSleeps(run);
      crashAround(run, 'scale');
      await run.s.temporal.workflow.getHandle(run.parked[0]!).signal('probe');
      await run.orders.one('Pod', run.builds[0]!);
      await untilFirstBuildSleeps(run);
      expect(run.traps.unsprung()).toEqual([]);
      expect(await check(run)).toEqual({});
    }));

  for (const mutation of MUTATIONS) {
    test(`the checker finds promise ${mutation.promise} broken when ${mutation.name}`, () =>
      withRun({ env: brokenBy(mutation), sleeps: mutation.sleeps }, async (run) => {
        await run.replica.untilReady();
        await tellStory(run, {}, mutation.lastStep ?? 'first');
        await mutation.afterwards?.(run);
        expect((await check(run))[mutation.promise]).toContainEqual(expect.stringMatching(mutation.evidence));
      }));
  }

  test('a controller that exits while it starts fails its run', async () => {
    const unstartable = { env: { SLIPWAY_SKIP_TEMPLATE_CREATION: 'true' } };
    await expect(withRun(unstartable, ({ replica }) => replica.untilReady())).rejects.toThrow(
      /exit code 1.*missing base template/s,
    );
  });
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
