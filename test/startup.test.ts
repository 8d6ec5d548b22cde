import { describe, expect, test } from 'vitest';
import { Kinds } from '#contracts';
import { KubeClient, ObjectCache } from '#kube';
import { configMap, eventually, freeAddress, scenario } from './support/index.js';

const s = await scenario();

async function failure(...args: Parameters<typeof s.startController>) {
  const controller = await s.startController(args[0], { ...args[1], waitReady: false });
  return { code: (await controller.exit).code, lines: controller.output().trim().split('\n') };
}

describe('what is missing at start is one line', () => {
  test('Postgres, without its password', async () => {
    const address = await freeAddress();
    expect(await failure([], { databaseUrl: `postgres://me:hunter2@${address}/db` })).toEqual({
      code: 1,
      lines: [
        `slipway: cannot connect to Postgres at postgres://${address}/db: connect ECONNREFUSED ${address}`,
      ],
    });
  });

  test('Redis', async () => {
    const address = await freeAddress();
    expect(await failure([], { redisUrl: `redis://${address}` })).toEqual({
      code: 1,
      lines: [`slipway: cannot connect to Redis at redis://${address}: connect ECONNREFUSED ${address}`],
    });
  });

  test('a CRD', async () => {
    const proxy = await s.kubeProxy();
    proxy.hook = ({ path }) =>
      path.startsWith('/apis/slipway.dev') ? { action: 'answer', status: 404 } : undefined;
    expect(await failure([], { kubeconfig: proxy.kubeconfig })).toEqual({
      code: 1,
      lines: [
        expect.stringContaining(
          'the CRD buildresourcetemplates.slipway.dev is not installed; run "slipway crds',
        ),
      ],
    });
  });

  test.each([
    [['--mode', 'solo'], '--mode'],
    [['--take-over-identity', '*'], '--take-over-identity'],
    [['--temporal-poll-interval', 'often'], '--temporal-poll-interval'],
    [['--status-source', 'kubernetes'], 'needs --mode companion'],
    [['--no-such-flag'], '--no-such-flag'],
  ])('wrong usage exits 2: %j', async (args, cause) => {
    expect(await failure(args)).toEqual({ code: 2, lines: [expect.stringContaining(cause)] });
  });
});

test('migrations may race, and run once', async () => {
  await s.sql('DROP SCHEMA public CASCADE; CREATE SCHEMA public');
  const runs = await Promise.all(
    [1, 2, 3].map(() => s.runCli(['migrate'], { env: { DATABASE_URL: s.databaseUrl } })),
  );
  expect(runs.map(({ code }) => code)).toEqual([0, 0, 0]);
  expect(runs.filter(({ stdout }) => stdout.startsWith('Ran '))).toHaveLength(1);
});

test('a watch pages, asks for bookmarks, and misses nothing across a cut connection and a 410', async () => {
  const names = Array.from({ length: 520 }, (_, index) => `paged-${index}`);
  for (let i = 0; i < names.length; i += 40)
    await Promise.all(names.slice(i, i + 40).map((name) => s.kube.create(configMap(name, {}) as any)));
  const proxy = await s.kubeProxy();
  const client = KubeClient.connect(proxy.kubeconfig);
  const cache = new ObjectCache(client, {
    kind: Kinds.ConfigMap,
    namespaces: [s.namespace],
    changed: () => {},
    health: () => {},
  });
  s.defer(() => (cache.stop(), client.close()));
  await cache.started;
  expect(cache.all()).toHaveLength(520);
  expect(proxy.requests.map(({ query }) => ['continue' in query, query.allowWatchBookmarks ?? null])).toEqual(
    [
      [false, null],
      [true, null],
      [false, 'true'],
    ],
  );

  proxy.cutConnections();
  await s.kube.delete('ConfigMap', 'paged-0');
  await eventually(() => cache.all().length === 519);

  proxy.hook = ({ isWatch }) => (isWatch ? { action: 'answer', status: 410 } : undefined);
  proxy.cutConnections();
  await s.kube.delete('ConfigMap', 'paged-1');
  await eventually(() => cache.all().length === 518);
  proxy.hook = undefined;
  await s.kube.delete('ConfigMap', 'paged-2');
  await eventually(() => cache.all().length === 517 && cache.fault === undefined);
});
