import { expect } from 'vitest';
import { budget, command, conditionOf, configMap, hpa, workerIn } from '../../support/index.js';
import { until } from './replica.js';
import type { Run } from './run.js';

// Every run tells the same story, so that all must end alike:
//   first    Build A becomes Current, and a workflow is pinned to it for good.
//   ramp     Build B passes a gate, ramps with checks that have no data, and gets a pinned workflow too.
//   abort    B is aborted, stays so though its spec is applied again, and is retried.
//   promote  B becomes Current. A drains.
//   replace  A change of config makes build C, which becomes Current.
//   sunset   B's workflow ends, and B is scaled down and deleted.

export const STEPS = ['first', 'ramp', 'abort', 'promote', 'replace', 'sunset'] as const;

export interface Step {
  /** What the user does. */
  act(this: void): Promise<unknown>;
  /** Waits until Slipway has followed. */
  settle(this: void): Promise<unknown>;
}

/** A fault wraps a step: it must call `act`, and the story then waits for `settle`. */
export type Faults = Partial<Record<(typeof STEPS)[number], (step: Step) => Promise<unknown>>>;

const RAMP = {
  strategy: 'Progressive',
  steps: [{ rampPercentage: 10, pauseDuration: '30s' }],
  analysis: { checks: [{ name: 'activities', builtIn: 'ActivityFailures' }] },
  gate: { workflowType: 'smoke' },
};

function steps(run: Run): Record<(typeof STEPS)[number], Step & { after?: () => Promise<unknown> }> {
  const { s, orders, builds } = run;
  let parkedOnB: { finish(): Promise<unknown> };
  const values = (greeting: string) => s.kube.apply(configMap('values', { GREETING: greeting }));
  const applyRamp = () => orders.apply('v2', { spec: { rollout: RAMP } });
  const order = (action: string) => s.kube.create(command('orders', action, builds[1]!));
  const reaches = (index: number, status: string) => () =>
    until(`build ${'ABC'[index]} to be ${status}`, async () => {
      const target = (await orders.get()).status?.targetVersion;
      expect(target).toMatchObject({ status });
      expect(builds.slice(0, index)).not.toContain(target.buildID);
      builds[index] = target.buildID;
      const budgets = await orders.objects('PodDisruptionBudget', target.buildID);
      expect(budgets).toHaveLength(1);
    });
  return {
    first: {
      async act() {
        await values('one');
        await orders.template('config', configMap(undefined, {}), {
          valuesFrom: [{ configMapRef: { name: 'values' } }],
        });
        await orders.template('strict', budget(), { versionStatuses: ['Ramping', 'Current'] });
        await orders.template('quiet', hpa(1, 1), { versionStatuses: ['Draining'] });
        await orders.apply('v1');
      },
      settle: reaches(0, 'Current'),
      after: async () => run.parked.push((await orders.park(builds[0])).workflowId),
    },
    ramp: {
      act: applyRamp,
      settle: reaches(1, 'Ramping'),
      async after() {
        run.unproven.push({ buildID: builds[1]!, from: Date.now(), to: Infinity });
        parkedOnB = await orders.park(builds[1]);
      },
    },
    abort: {
      act() {
        run.unproven[0]!.to = Date.now();
        return order('Abort');
      },
      settle: () =>
        until('the abort', async () => {
          expect(await s.kube.list('WorkerCommand')).toMatchObject([{ status: { phase: 'Done' } }]);
          expect(await orders.routing()).toEqual([builds[0], undefined, 0]);
        }),
      async after() {
        run.stopped.push({ buildID: builds[1]!, from: Date.now(), to: Infinity });
        await applyRamp();
        await s.kube.mergePatch('WorkerDeployment', 'orders', {
          metadata: { annotations: { synced: 'again' } },
        });
        await run.polls(2);
        for (const span of run.stopped) span.to = Date.now();
        await order('Retry');
        await until('the retry', async () =>
          expect(await orders.routing()).toEqual([builds[0], builds[1], 10]),
        );
      },
    },
    promote: { act: () => orders.apply('v2'), settle: reaches(1, 'Current') },
    replace: { act: () => values('two'), settle: reaches(2, 'Current') },
    sunset: {
      act() {
        run.released.set(builds[1]!, Date.now());
        return parkedOnB.finish();
      },
      settle: () =>
        until('build B to go', async () => {
          for (const kind of ['Deployment', 'ConfigMap'])
            expect(await orders.objects(kind, builds[1])).toEqual([]);
        }),
    },
  };
}

export async function tellStory(run: Run, faults: Faults = {}, last: (typeof STEPS)[number] = 'sunset') {
  const story = steps(run);
  for (const name of STEPS.slice(0, STEPS.indexOf(last) + 1)) {
    const step = story[name];
    await (faults[name] ?? step.act)(step);
    await step.settle();
    await step.after?.();
  }
}

/** After that, only the lack of data holds the ramp. */
export function untilPauseEnds({ orders }: Run): Promise<unknown> {
  return until('the pause to end', async () =>
    /^(WaitingForData|RolloutComplete)$/.test(conditionOf(await orders.get())?.reason),
  );
}

export async function untilFirstBuildSleeps({ orders, builds }: Run): Promise<void> {
  await orders.untilQuiet(builds[0]!);
  await orders.none('Pod', builds[0]);
}

/** The writes that the story lacks: an adoption, and the deletion of a worker. It leaves nothing behind. */
export async function tellEpilogue({ s }: Run): Promise<void> {
  const scratch = workerIn(s, 'scratch');
  await scratch.apply('v1');
  await until(
    'the scratch worker',
    async () => conditionOf(await scratch.get())?.reason === 'RolloutComplete',
  );
  const [{ metadata }] = await scratch.objects('Deployment');
  await s.kube.mergePatch('Deployment', metadata.name, { metadata: { ownerReferences: null } });
  await until(
    'the adoption',
    async () => 'ownerReferences' in (await s.kube.get('Deployment', metadata.name)).metadata,
  );
  await s.kube.delete('WorkerDeployment', 'scratch');
  await until('the scratch worker to go', async () => !(await s.kube.find('WorkerDeployment', 'scratch')));
  await expect(scratch.describe()).rejects.toMatchObject({ code: 5 });
}
