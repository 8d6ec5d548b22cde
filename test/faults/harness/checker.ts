import { isDeepStrictEqual } from 'node:util';
import { copyName } from '#domain';
import { conditionOf, connection, decideAgain, workerIn } from '../../support/index.js';
import { unintended } from './intents.js';
import { recordedIntents, seenWrites } from './recorded.js';
import { until } from './replica.js';
import type { Run } from './run.js';

/** A clause gives what it finds wrong. It trusts the servers' own records, never Slipway's. */
type Clause = (run: Run) => Promise<string[]>;

const holds = (what: string, check: () => Promise<boolean>): Promise<string[]> =>
  until(what, check).then(
    () => [],
    (error: Error) => [error.message],
  );

const keepsNeededBuilds: Clause = async ({ s, builds, released, sleeps }) => {
  const writes = (await s.apiWrites({ user: undefined })).filter(({ status }) => status < 300);
  return builds.flatMap((buildID) => {
    const deployment = `orders-${buildID}`;
    const config = copyName('orders', 'orders-config', buildID);
    const needed = writes.filter(
      ({ receivedAt }) => Date.parse(receivedAt) < (released.get(buildID) ?? Infinity),
    );
    const own = needed.filter(
      ({ user, name }) => user === 'slipway' && (name === deployment || name === config),
    );
    const byHand = needed.some(
      ({ user, verb, name }) => user === 'admin' && verb === 'delete' && name === deployment,
    );
    // Where it may sleep, `servesBacklogs` judges its pods. The last build is Current, and never may.
    const keepsPods = !sleeps || buildID === builds.at(-1);
    const lostPods = needed.filter(
      ({ verb, resource, name }) =>
        keepsPods && !byHand && verb === 'delete' && resource === 'pods' && name?.startsWith(deployment),
    );
    const taken = own.filter(
      ({ verb, body }: any) => verb === 'delete' || (keepsPods && body.spec?.replicas === 0),
    );
    const contents = new Set(own.flatMap(({ body }: any) => (body.data ? JSON.stringify(body.data) : [])));
    return [
      ...[...taken, ...lostPods].map(
        ({ verb, resource, name }) => `${verb} ${resource}/${name} while it had work`,
      ),
      ...(contents.size > 1 ? [`the config of ${buildID} changed: ${[...contents].join(' to ')}`] : []),
    ];
  });
};

/** Gives each pinned workflow a task, which its build must take. */
const servesBacklogs: Clause = async ({ s, parked }) => {
  const findings = parked.map(async (workflowId) => {
    const workflow = s.temporal.workflow.getHandle(workflowId);
    await workflow.signal('probe');
    return holds('a backlog to be served', async () => !(await workflow.describe()).raw.pendingWorkflowTask);
  });
  return (await Promise.all(findings)).flat();
};

const recordsIntents: Clause = async (run) => {
  const { s, lostDatabases } = run;
  const pending = await holds('every intent to end', async () => {
    const open = (await recordedIntents(s.databaseUrl)).filter(({ closedAt }) => closedAt === Infinity);
    if (open.length > 0) throw new Error(JSON.stringify(open));
    return (await s.sql(`SELECT FROM audit WHERE outcome = 'pending'`)).length === 0;
  });
  const writes = await seenWrites(run);
  const intents = (await Promise.all([s.databaseUrl, ...lostDatabases].map(recordedIntents))).flat();
  if (writes.length === 0) return ['no write was seen at all'];
  return [
    ...pending,
    ...unintended(writes, intents).map(
      ({ operation, name, content }) => `${operation} ${name} had no open intent: ${JSON.stringify(content)}`,
    ),
  ];
};

const sparesForeignObjects: Clause = async (run) => {
  const essence = (object: any) => {
    const {
      resourceVersion: _version,
      managedFields: _fields,
      annotations: _notes,
      ...metadata
    } = object?.metadata ?? {};
    return [
      metadata,
      object?.spec,
      object?.data,
      object?.metadata.managedFields.some((f: any) => f.manager === 'slipway'),
    ];
  };
  const touched: string[] = [];
  for (const planted of run.foreign) {
    const live = await run.s.kube.find(planted.kind, planted.metadata.name);
    if (!isDeepStrictEqual(essence(live), essence(planted)))
      touched.push(`${planted.kind}/${planted.metadata.name}`);
  }
  const unguarded = (await seenWrites(run)).filter(({ guarded }) => !guarded);
  return [
    ...touched.map((name) => `the foreign ${name} was changed or deleted`),
    ...unguarded.map(({ operation, name }) => `${operation} ${name} had no precondition`),
  ];
};

/** Slipway's writes to routing in a span of time, each with the build that it gives work to, if any. */
async function routingWrites(run: Run, { from, to }: Run['stopped'][number]) {
  return (await seenWrites(run))
    .filter(({ operation, sentAt }) => /^set(Ramp|Current)$/.test(operation) && sentAt > from && sentAt < to)
    .map(({ operation, content }) => ({
      favours: [content].flat()[0],
      words: `${operation} ${JSON.stringify(content)}`,
    }));
}

const keepsStoppedBuildsIdle: Clause = async (run) => {
  const findings: string[] = [];
  for (const span of run.stopped) {
    const given = (await routingWrites(run, span)).filter(({ favours }) => favours === span.buildID);
    findings.push(...given.map(({ words }) => `${words} while it was aborted`));
  }
  return findings;
};

const drawsNoVerdictFromSilence: Clause = async (run) => {
  const writes = await Promise.all(run.unproven.map((span) => routingWrites(run, span)));
  return writes.flat().map(({ words }) => `${words} while the checks had no data`);
};

const replays: Clause = async ({ s }) => {
  const { code, stdout, stderr } = await s.runCli(['rebuild', '--check', '--database-url', s.databaseUrl]);
  return code === 0 ? [] : [stdout + stderr];
};

/** Any write counts, whether a pass causes it or a timer. The nine polls span eight resyncs. */
const rests: Clause = async (run) => {
  const rest = await run.comeToRest();
  for (let passes = 0; passes < 3; passes++) {
    await decideAgain(run.s, run.orders, (await run.leader()).process);
    await run.polls(3);
  }
  return rest.writes();
};

/** Beside a worker whose Temporal is silent and one whose history cannot be read, the healthy one is still served. */
const isolates: Clause = async ({ s, orders, builds }) => {
  const silent = await s.tcpProxy(s.temporalAddress);
  await silent.setMode('silent');
  await s.kube.apply(connection(silent.address, 'silent'));
  const idle = { deployment: { replicas: 0 } };
  await workerIn(s, 'unheard', { ...idle, options: { connectionRef: { name: 'silent' } } }).apply('v1');
  await s.sql(
    `WITH stream AS (INSERT INTO streams (namespace, worker, version) VALUES ($1, 'unreadable', 1))
     INSERT INTO events (namespace, worker, version, type, schema_version, occurred_at, recorded_at, actor, data)
     VALUES ($1, 'unreadable', 1, 'FromTheFuture', 1, now(), now(), '{}', '{}')`,
    [s.namespace],
  );
  const unreadable = workerIn(s, 'unreadable', idle);
  await unreadable.apply('v1');
  await until('the broken worker to say so', async () => conditionOf(await unreadable.get()) !== undefined);

  await orders.template('probe', { apiVersion: 'v1', kind: 'ConfigMap', data: { probe: 'yes' } });
  return holds('the healthy worker to be served', async () =>
    (await orders.objects('ConfigMap', builds.at(-1))).some(({ data }) => data?.probe),
  );
};

/** By promise, in the order in which they are checked. The last one breaks things, so nothing can follow it. */
const CLAUSES: [promise: number, Clause][] = [
  [5, rests],
  [1, servesBacklogs],
  [2, recordsIntents],
  [1, keepsNeededBuilds],
  [3, sparesForeignObjects],
  [7, keepsStoppedBuildsIdle],
  [8, drawsNoVerdictFromSilence],
  [4, replays],
  [6, isolates],
];

/** The broken promises, each with its evidence. */
export async function check(run: Run): Promise<Record<number, string[]>> {
  const broken: Record<number, string[]> = {};
  for (const [promise, clause] of CLAUSES) {
    const findings = await clause(run);
    if (findings.length > 0) broken[promise] = [...(broken[promise] ?? []), ...findings];
  }
  return broken;
}
