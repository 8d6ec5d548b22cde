import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import { eventually, type GrpcProxy } from '../../tools/local-stack/index.js';
import { type Metered, passesOf } from './metrics.js';
import type { Scenario } from './scenario.js';
import { conditionOf, type TestWorker } from './workers.js';

const TEMPORAL_READ = /^(Describe|List|Count)/;

/**
 * Rest is a state, and not a spell without writes: no intent is open, and a whole pass that knew the present routing
 * has found nothing to record. A worker's status is the last write of a pass, so an edit that changes no meaning
 * shows when one has ended.
 */
export function untilAtRest(s: Scenario, worker: TestWorker) {
  const deployment = { namespace: s.temporalNamespace, deploymentName: worker.key };
  let eventsBeforeEdit: number | undefined;

  async function isAtRest(): Promise<boolean> {
    const object = await worker.get();
    const { conflictToken } = await s.temporal.workflowService.describeWorkerDeployment(deployment);
    expect(['ActivePollers', 'Ramping']).toContain(conditionOf(object, 'Progressing')?.reason);
    expect(object.status.versionConflictToken).toBe(Buffer.from(conflictToken).toString('base64'));
    expect(await worker.audit({ outcome: 'pending' })).toEqual([]);
    const events = (await worker.events()).filter(({ type }) => type !== 'WorkerObserved').length;
    if (events === eventsBeforeEdit) return true;

    eventsBeforeEdit = events;
    const scaledownDelay = `${object.spec.sunset?.scaledownDelay ?? '1h'}0s`;
    await s.kube.mergePatch('WorkerDeployment', worker.name, { spec: { sunset: { scaledownDelay } } });
    return false;
  }
  return eventually(isAtRest, { what: `${worker.name} to come to rest` });
}

/** Figures trail a pass that has ended: a census waits for its budget, and pods come and go in their own time. */
export function untilFiguresHold(s: Scenario, worker: TestWorker) {
  async function hold() {
    const [{ builds }] = await s.sql('SELECT builds FROM figures WHERE worker = $1', [worker.name]);
    for (const { buildID, status, replicas, load, pinned } of builds) {
      const desired = (await worker.deployment(buildID))?.spec.replicas;
      expect([replicas?.desired, replicas?.ready, load?.pods]).toEqual([desired, desired, desired]);
      if (status !== 'Draining') continue;
      expect(pinned, `the census of ${buildID}`).toBeDefined();
      expect(pinned.count).toBe((await s.temporal.workflow.count(pinned.query)).count);
    }
  }
  return eventually(hold, { what: `the figures of ${worker.name}` });
}

/** Each row with the transaction that last wrote it. The lease is renewed at rest too. */
async function rowVersions(s: Scenario): Promise<string[]> {
  const tables = await s.sql(
    `SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename <> 'lease'`,
  );
  const selects = tables.map(
    ({ tablename }) =>
      `SELECT format('${tablename} %s %s', xmin, left(t::text, 120)) AS row FROM ${tablename} t`,
  );
  return (await s.sql(selects.join(' UNION ALL '))).map(({ row }) => row);
}

/** Waits until the scenario's only worker is at rest. `temporal` is the proxy that its Connection names. */
export async function comeToRest(s: Scenario, worker: TestWorker, temporal: GrpcProxy) {
  await untilAtRest(s, worker);
  await untilFiguresHold(s, worker);
  const since = Date.now();
  const before = await rowVersions(s);
  const changes = (after: string[]) => [
    ...after.filter((row) => !before.includes(row)),
    ...before.filter((row) => !after.includes(row)).map((row) => `gone: ${row}`),
  ];
  return {
    since,
    /** All that Slipway has written since: to Postgres, to Kubernetes and to Temporal. */
    writes: async (): Promise<string[]> => [
      ...changes(await rowVersions(s)),
      ...(await s.apiWrites())
        .filter(({ receivedAt }) => Date.parse(receivedAt) > since)
        .map(({ verb, uri, body }) => `${verb} ${uri} ${JSON.stringify(body)}`),
      ...temporal.calls
        .filter(({ at, method }) => at > since && !TEMPORAL_READ.test(method))
        .map(({ method }) => method),
    ],
  };
}

/** Has the leader decide a worker again, with nothing changed that matters. */
export async function decideAgain(s: Scenario, worker: TestWorker, leader: Metered): Promise<void> {
  const before = await passesOf(leader);
  const metadata = { annotations: { poked: randomUUID() } };
  await s.kube.mergePatch('WorkerDeployment', worker.name, { metadata });
  await eventually(async () => (await passesOf(leader)) > before, { what: `a pass over ${worker.name}` });
}
