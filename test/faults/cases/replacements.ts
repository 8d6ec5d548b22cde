import { join } from 'node:path';
import { status as Grpc } from '@grpc/grpc-js';
import { expect } from 'vitest';
import { budget, conditionOf, createDatabase, postgresTool, runOk, sql } from '../../support/index.js';
import type { FaultCase } from '../harness/case.js';
import { until } from '../harness/replica.js';
import type { Run } from '../harness/run.js';
import { tellStory, untilPauseEnds } from '../harness/story.js';

export const replacedObjects: FaultCase = {
  name: 'objects are deleted and made again under the same name',
  play(run) {
    const { s, orders, builds } = run;
    return tellStory(run, {
      promote({ act }) {
        run.traps.set('delete copy', async (_writer, request) => {
          const name = request!.path.split('/').at(-1)!;
          await s.kube.delete('PodDisruptionBudget', name);
          run.foreign.push(
            await s.kube.create({ ...budget({ selector: { matchLabels: { a: 'b' } } }), metadata: { name } }),
          );
        });
        return act();
      },
      async sunset({ act }) {
        // The sources have moved on, so only the log knows what build A had.
        for (const kind of ['ConfigMap', 'Deployment']) {
          const [{ metadata }] = await orders.objects(kind, builds[0]);
          await s.kube.delete(kind, metadata.name);
          await until(`the ${kind} to return`, () => s.kube.get(kind, metadata.name));
        }
        // The garbage collector orphans only what its watch has seen.
        await orders.one('Deployment', builds[0]!, { status: { observedGeneration: expect.any(Number) } });
        await s.kube.delete('WorkerDeployment', 'orders', { propagationPolicy: 'Orphan' });
        await until('the worker to go', async () => !(await s.kube.find('WorkerDeployment', 'orders')));
        await orders.apply('v2');
        await act();
      },
    });
  },
};

/** Puts an empty database under the run's URL, and keeps the old one for the checker. */
async function loseDatabase({ s, replica, lostDatabases }: Run): Promise<void> {
  const name = new URL(s.databaseUrl).pathname.slice(1);
  await replica.postgres.setMode('refuse');
  await sql(s.stack.databaseUrl, `ALTER DATABASE ${name} RENAME TO ${name}_lost`);
  lostDatabases.push(new URL(`/${name}_lost`, s.databaseUrl).href);
  await createDatabase(s.stack.databaseUrl, name);
}

/** Once all that is live has been adopted, nothing may have been made, taken away or routed anew. */
async function expectAdoption(run: Run, since: number): Promise<void> {
  const { s, orders, builds, temporal } = run;
  await until('every build to be adopted', async () => {
    const [{ state }] = await s.sql(`SELECT state FROM workers WHERE worker = 'orders'`);
    const known = state.builds.map((build: any) => [build.buildID, build.status, build.configs.length]);
    expect(known).toEqual(
      expect.arrayContaining(builds.map((id, index) => [id, index < 2 ? 'Draining' : 'Current', 1])),
    );
    expect(state.intents).toEqual([]);
  });
  expect(await orders.events('HistoryGapDetected')).toHaveLength(1);
  const writes = (await s.apiWrites()).filter(
    ({ receivedAt, resource }) => Date.parse(receivedAt) > since && resource !== 'events',
  );
  expect(writes.filter(({ verb, status }) => verb === 'delete' || status === 201)).toEqual([]);
  expect(temporal.calls.filter(({ at, method }) => at > since && /^(Set|Delete|Start)/.test(method))).toEqual(
    [],
  );
}

async function atRest(run: Run): Promise<number> {
  await until('B to drain', async () => (await run.orders.objects('HorizontalPodAutoscaler')).length === 2);
  await until(
    "B's budget to go",
    async () => (await run.orders.objects('PodDisruptionBudget', run.builds[1])).length === 0,
  );
  return (await run.comeToRest()).since;
}

export const databaseLostInAbort: FaultCase = {
  name: 'a step outlasts its pause without data, is aborted, and the database is then lost',
  play: (run) =>
    tellStory(run, {
      async abort({ act, settle }) {
        await untilPauseEnds(run);
        await act();
        await settle();
        await run.replica.kill();
        run.stopped.push({ buildID: run.builds[1]!, from: Date.now(), to: Infinity });
        await loseDatabase(run);
        await run.replica.postgres.setMode('pass');
        await run.replica.start();
        await until(
          'the abort to be found',
          async () => (await run.orders.events('BrakeFound')).length === 1,
        );
      },
    }),
};

export const emptyDatabase: FaultCase = {
  name: 'the database is replaced by an empty one',
  play: (run) =>
    tellStory(run, {
      async sunset({ act }) {
        const since = await atRest(run);
        await run.replica.kill();
        await loseDatabase(run);
        await run.replica.postgres.setMode('pass');
        await run.replica.start();
        await expectAdoption(run, since);
        await act();
      },
    }),
};

export const restoredDatabase: FaultCase = {
  name: 'under a running controller and with Temporal down, the database is restored from a backup with an open intent',
  play(run) {
    const { s, replica, orders, builds } = run;
    const backup = join(s.directory, 'backup.dump');
    return tellStory(run, {
      ramp({ act }) {
        // Replayed blindly, this intent would send traffic back to a build that has since been replaced.
        run.traps.set('set ramp', async () => {
          await runOk(await postgresTool('pg_dump'), ['--format=custom', `--file=${backup}`, s.databaseUrl]);
        });
        return act();
      },
      async sunset({ act }) {
        const since = await atRest(run);
        await loseDatabase(run);
        await runOk(await postgresTool('pg_restore'), [`--dbname=${s.databaseUrl}`, backup]);
        run.temporal.hook = () => ({ action: 'answer', code: Grpc.UNAVAILABLE });
        await replica.postgres.setMode('pass');
        await until('the gap and the outage to show', async () => {
          expect(await orders.events('HistoryGapDetected')).not.toEqual([]);
          const worker = await orders.get();
          expect(conditionOf(worker)).toMatchObject({ reason: 'TemporalStateFetchFailed' });
          expect(worker.status.currentVersion.buildID).toBe(builds[2]);
        });
        run.healTemporal();
        await expectAdoption(run, since);
        await act();
      },
    });
  },
};
