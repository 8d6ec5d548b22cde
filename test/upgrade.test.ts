import { expect, test } from 'vitest';
import { STATE_VERSION } from '#domain';
import {
  type Api,
  BRISK,
  budget,
  configMap,
  connection,
  decideAgain,
  eventually,
  scenario,
  untilAtRest,
  workerIn,
} from './support/index.js';
import { buildRelease } from './support/release.js';

const RELEASE = 'af30916';

const s = await scenario();
const W = `/v1/namespaces/${s.namespace}/workers/orders`;
const orders = workerIn(s, 'orders', {
  container: { envFrom: [{ configMapRef: { name: 'wrt:orders-config' } }] },
});

/** What an upgrade must not touch. Any write to a Deployment's spec raises its generation. */
async function objects() {
  const kinds = ['Deployment', 'Pod', 'ConfigMap', 'PodDisruptionBudget'];
  const lists = await Promise.all(kinds.map((kind) => orders.objects(kind)));
  return lists
    .flat()
    .map(({ metadata: { name, uid, generation }, spec, data }) => ({ name, uid, generation, spec, data }));
}

async function answers(api: Api) {
  const items = async (path: string): Promise<any[]> => (await api.get<any>(path)).items;
  return {
    worker: await api.get<any>(W),
    explained: await items(`${W}/explain`),
    history: await items(`${W}/history?limit=1000`),
    audit: await items('/v1/audit?limit=1000'),
  };
}

/** A URL for a role that may read the tables that exist now. */
async function readOnlyUrl(): Promise<string> {
  const username = `reader_${s.namespace.slice(-6)}`;
  await s.sql(
    `CREATE ROLE ${username} LOGIN PASSWORD 'x'; GRANT SELECT ON ALL TABLES IN SCHEMA public TO ${username}`,
  );
  return Object.assign(new URL(s.databaseUrl), { username, password: 'x' }).href;
}

test(`a running install of ${RELEASE} is upgraded, and nothing restarts`, async () => {
  const cli = await buildRelease(RELEASE);
  const [oldController, oldApi] = await Promise.all([
    s.startController(BRISK, { cli }),
    s.startApi([], { cli }),
  ]);
  await s.kube.apply(connection(s.temporalAddress));
  await orders.template('config', configMap(undefined, { BUILD: '{{temporal_worker_build_id}}' }));
  await orders.template('budget', budget(), { versionStatuses: ['Current'] });
  const v1 = await orders.deploy('v1');
  await orders.park();
  const v2 = await orders.deploy('v2');
  await orders.untilStatus(v1, 'Draining');
  await orders.one('PodDisruptionBudget', v2);
  await orders.none('PodDisruptionBudget', v1);
  await untilAtRest(s, orders);
  const [running, databaseUrl] = await Promise.all([objects(), readOnlyUrl()]);
  expect(running).toHaveLength(2 + 2 + 2 + 1);

  // As in a rolling upgrade, the old leader goes on appending after the new replica has migrated.
  const controller = await s.startController(BRISK);
  await untilAtRest(s, orders);
  const before = await answers(oldApi);
  const folds = () => s.sql('SELECT DISTINCT state_version FROM workers');
  expect(await folds()).toEqual([{ state_version: 2 }]);
  const [api] = await Promise.all([s.startApi([], { databaseUrl }), oldController.stop(), oldApi.stop()]);

  await eventually(async () => expect(await folds()).toEqual([{ state_version: STATE_VERSION }]));
  const check = () => s.runCli(['rebuild', '--check', '--database-url', s.databaseUrl]);
  expect(await check()).toMatchObject({ code: 0 });
  await decideAgain(s, orders, controller);
  await untilAtRest(s, orders);

  expect(await objects()).toEqual(running);
  expect((await orders.get()).status).toMatchObject({
    currentVersion: { buildID: v2 },
    targetVersion: { buildID: v2 },
    deprecatedVersions: [{ buildID: v1, status: 'Draining' }],
  });
  await eventually(async () => (await answers(api)).worker.versions[0].pinned);
  const after = await answers(api);
  expect(after.audit).toEqual(before.audit);
  expect(after.history.slice(0, before.history.length)).toEqual(before.history);
  expect(after.history.slice(before.history.length).filter(({ type }) => type !== 'WorkerObserved')).toEqual(
    [],
  );
  expect(after.explained).toEqual(before.explained);
  // `pinned` now says who holds a Draining build, and `keptAsDraining` what it said before.
  const versions = before.worker.versions.map(({ pinned, ...version }) => ({
    ...version,
    keptAsDraining: pinned,
    pinned: version.buildID === v1 ? { count: 1 } : pinned,
  }));
  expect(after.worker).toMatchObject({ ...before.worker, versions });

  const v3 = await orders.deploy('v3');
  await orders.one('PodDisruptionBudget', v3);
  expect(await orders.statusOf(v1)).toBe('Draining');
  expect(await check()).toMatchObject({ code: 0 });

  await controller.stop();
  await s.sql(`UPDATE placements SET reason = 'The table says so.' WHERE build_id = $1`, [v3]);
  const explained = (await answers(api)).explained.filter(({ buildID }) => buildID === v3);
  expect(explained).toMatchObject([
    { template: 'orders-config', applies: true, reason: 'The table says so.' },
    { template: 'orders-budget', applies: true, reason: 'The table says so.' },
  ]);
});
