import { Ajv2020 } from 'ajv/dist/2020.js';
import addFormats from 'ajv-formats';
import { describe, expect, test } from 'vitest';
import { scenario } from './support/index.js';
import {
  CONFIG_MAP,
  copyWritten,
  openRecorder,
  statusChanged,
  templateObserved,
  workerObserved,
  workerUrl,
} from './support/recorded-history.js';

const s = await scenario();
const record = await openRecorder(s);
const api = await s.startApi(['--kubeconfig', `${s.directory}/absent`]);
const W = workerUrl('shop/orders');
const ALICE = { source: 'temporal', name: 'alice' } as const;
const DIFF = [{ path: 'spec.minAvailable', from: null, to: 1 }];

await record(
  'shop/orders',
  workerObserved('2026-01-31T01:00:00Z'),
  templateObserved('strict', { versionStatuses: ['Current'] }),
  statusChanged('v1', null, 'Current'),
  copyWritten('orders', 'strict', 'v1', { diff: DIFF }),
  statusChanged('v2', null, 'Current', '2026-01-31T02:30:00.250Z'),
  statusChanged('v1', 'Current', 'Draining'),
  copyWritten('orders', 'strict', 'v1', { delete: true, actor: ALICE, reason: '=HYPERLINK("x")' }),
  copyWritten('orders', 'strict', 'v2', { at: '2026-01-31T02:31:00Z', error: ' @SUM(1);-2\n+3' }),
);
await record('shop/gone', workerObserved(), statusChanged('v1', null, 'Current'), {
  type: 'WorkerDeleted',
  data: {},
});
await record('bank/ledger', workerObserved(), templateObserved('env'), statusChanged('a', null, 'Inactive'));
await record('system/', copyWritten('', 'base', 'x', { type: CONFIG_MAP, error: null }));

const items = async (path: string): Promise<any[]> => (await api.get<any>(path)).items;
const builds = async (query: string, worker = W): Promise<string[]> =>
  (await api.get<any>(worker + query)).versions.map((v: any) => `${v.buildID} ${v.status}`);

describe('workers', () => {
  test('the list has present workers, and the deleted on request', async () => {
    expect(await items('/v1/workers')).toMatchObject([
      { namespace: 'bank', name: 'ledger', currentBuildID: null },
      { namespace: 'shop', name: 'orders', currentBuildID: 'v2' },
    ]);
    expect(await items('/v1/workers?namespace=shop&includeDeleted=true')).toMatchObject([
      { name: 'gone', present: false },
      { name: 'orders', present: true },
    ]);
  });

  test('a build lists its applied, failed and wanted copies', async () => {
    expect((await api.get<any>(W)).versions).toMatchObject([
      { buildID: 'v1', status: 'Draining', since: '2026-01-31T02:30:00.250Z', resources: [] },
      { buildID: 'v2', resources: [{ template: 'strict', kind: 'PodDisruptionBudget', state: 'failed' }] },
    ]);
    const [waiting] = (await api.get<any>(workerUrl('bank/ledger'))).versions;
    expect(waiting.resources).toMatchObject([{ template: 'env', state: 'pending' }]);
  });

  test('a past moment takes offsets and fractions', async () => {
    expect(await builds('?at=2026-01-31T00:59:59Z')).toEqual([]);
    expect(await builds('?at=2026-01-31T02:30:00.249999Z')).toEqual(['v1 Current']);
    expect(await builds('?at=2026-01-31T04:30:00.25%2B02:00')).toEqual(['v1 Draining', 'v2 Current']);
    expect(await builds('?at=2026-01-31T04:10:00+02:00')).toEqual(['v1 Current']);
    expect(await items(`${W}/explain?at=2026-01-31T02:10:00Z`)).toMatchObject([
      { template: 'strict', buildID: 'v1', applies: true, state: 'applied' },
    ]);
  });

  test('a past moment counts events that were recorded long after they occurred', async () => {
    const minute = (n: number) => new Date(Date.UTC(2026, 1, 1, 0, n)).toISOString();
    const flips = Array.from({ length: 2500 }, (_, n) =>
      statusChanged('a', null, n % 2 ? 'Ramping' : 'Inactive', minute(n)),
    );
    await record(
      'long/lived',
      workerObserved(minute(0)),
      ...flips,
      statusChanged('b', null, 'Drained', minute(450)),
    );
    const worker = workerUrl('long/lived');
    expect(await builds(`?at=${minute(449)}`, worker)).toEqual(['a Ramping']);
    expect(await builds(`?at=${minute(1200)}`, worker)).toEqual(['a Inactive', 'b Drained']);
    const during = await items(`${worker}/history?since=${minute(450)}&until=${minute(451)}`);
    expect(during.map((event) => event.buildID)).toEqual(['a', 'b']);
  });

  test('a fold of another release, or none, gives the same answer', async () => {
    const before = await api.get(W);
    await s.sql(`UPDATE workers SET state_version = 0, state = '{}' WHERE worker = 'orders'`);
    expect(await api.get(W)).toEqual(before);
    await s.sql(`DELETE FROM workers WHERE namespace = 'shop'`);
    expect(await items('/v1/workers?namespace=shop')).toEqual([before]);
  });
});

describe('history', () => {
  test('is filtered, with since inclusive and until exclusive', async () => {
    expect(await items(`${W}/history?type=VersionStatusChanged&buildID=v1`)).toMatchObject([
      { worker: 'orders', version: 3, data: { from: null, to: 'Current' } },
      { occurredAt: '2026-01-31T02:30:00.250Z', data: { from: 'Current', to: 'Draining' } },
    ]);
    expect(await items(`${W}/history?since=2026-01-31T02:30:00.25Z`)).toHaveLength(6);
    expect(await items(`${W}/history?since=2026-01-31T02:30:00.2501Z`)).toHaveLength(2);
    expect(await items(`${W}/history?until=2026-01-31T02:30:00.25Z`)).toHaveLength(5);
    expect(await items(`${W}/history?since=1h`)).toEqual([]);
    expect(await items(`${W}/history?since=99999999d`)).toHaveLength(11);
  });

  test('outlives its worker', async () => {
    expect((await items(`${workerUrl('shop/gone')}/history?since=24h`)).at(-1).type).toBe('WorkerDeleted');
    expect((await api.request(`${workerUrl('shop/never')}/history`)).status).toBe(404);
  });
});

describe('audit', () => {
  test('an entry has its diff, its cause and its actor', async () => {
    const [applied, deleted, failed, base] = await items('/v1/audit');
    expect(applied).toMatchObject({ action: 'apply', outcome: 'succeeded', diff: DIFF, error: null });
    const cause = (await items(`${W}/history`)).find(({ id }) => id === deleted.causeEventId);
    expect(cause.data).toEqual({ from: 'Current', to: 'Draining' });
    expect(deleted.actor).toEqual(ALICE);
    expect(failed).toMatchObject({ outcome: 'failed', error: expect.stringContaining('SUM') });
    expect(base).toMatchObject({ worker: null, outcome: 'pending', causeEventId: null });
  });

  test.each([
    ['namespace=shop', 3],
    ['worker=orders&buildID=v1', 2],
    ['template=base', 1],
    ['kind=ConfigMap', 1],
    ["name=' OR 1=1 --", 0],
    ['name=:namespaces&namespace=shop', 0],
    ['action=delete', 1],
    ['outcome=failed', 1],
    ['since=2026-01-31T02:00:00Z&until=2026-01-31T02:31:00Z', 1],
    ['since=0000-01-01T00:00:00%2B23:00&until=9999-12-31T23:59:59-23:00', 4],
  ])('%s', async (query, count) => {
    expect(await items(`/v1/audit?${query}`)).toHaveLength(count);
  });

  test('no CSV cell is a formula', async () => {
    const { body, headers } = await api.request<string>('/v1/audit?format=csv&namespace=shop');
    expect(headers.get('content-type')).toContain('text/csv');
    expect(body).toMatch(/^id,at,namespace,worker,/);
    expect(body).toContain(`,"'=HYPERLINK(""x"")",`);
    expect(body).toContain(`,"'@SUM(1);-2\n+3",`);
  });

  test('an export has every match, beyond any page', async () => {
    await record(
      'bulk/w',
      ...Array.from({ length: 1100 }, (_, n) => copyWritten('w', 't', `b${n}`, { delete: true })),
    );
    const lines = async (query: string) =>
      (await api.get<string>(`/v1/audit?format=ndjson&namespace=bulk${query}`)).trimEnd().split('\n');
    expect(new Set((await lines('')).map((line) => JSON.parse(line).id)).size).toBe(1100);
    expect(await lines('&limit=3')).toHaveLength(3);
  });
});

test.each(['/v1/workers?includeDeleted=true', `${W}/history?since=9999d`, '/v1/audit?namespace=shop'])(
  '%s pages in both orders',
  async (path) => {
    const all = await items(path);
    for (const order of ['asc', 'desc']) {
      const seen = [];
      for (let cursor = ''; ;) {
        const page = await api.get<any>(`${path}&limit=1&order=${order}${cursor}`);
        expect(page.items).toHaveLength(1);
        seen.push(...page.items);
        if (page.nextCursor === null) break;
        cursor = `&cursor=${page.nextCursor}`;
      }
      expect(seen).toEqual(order === 'asc' ? all : all.toReversed());
    }
  },
);

test.each([
  ['/v1/audit?colour=red', 'colour'],
  ['/v1/audit?limit=0', 'limit'],
  ['/v1/audit?limit=1001', 'limit'],
  ['/v1/audit?limit=1e2', 'limit'],
  ['/v1/audit?worker=a%00b', 'worker'],
  ['/v1/audit?worker=a&worker=b', 'worker'],
  ['/v1/audit?action=explode', 'action'],
  ['/v1/audit?cursor=99999999999999999999', 'cursor'],
  ['/v1/audit?since=yesterday', 'since'],
  ['/v1/audit?since=', 'since'],
  ['/v1/audit?until=2026-02-30T00:00:00Z', 'until'],
  ['/v1/workers?cursor=AAAA', 'cursor'],
  ['/v1/events/stream?namespace=%00', 'namespace'],
  [`${W}?at=2026-01-31T02:10:00`, 'at'],
  [`${W}/history?cursor=999999`, 'cursor'],
  [workerUrl('shop/a%00'), 'name'],
  [workerUrl('shop/%E0%A4'), '%E0%A4'],
])('%s is a 400 that names %s', async (path, name) => {
  const { status, headers, body } = await api.request<any>(path);
  expect([status, headers.get('content-type')]).toEqual([400, expect.stringContaining('problem+json')]);
  expect(body).toMatchObject({ status: 400, title: 'Bad Request', detail: expect.stringContaining(name) });
});

test('real responses fit the OpenAPI document, which has all their fields', async () => {
  const document = await api.get<any>('/openapi.json');
  const closed = JSON.parse(JSON.stringify(document), (_key, value) =>
    value?.type === 'object' && value.properties ? { additionalProperties: false, ...value } : value,
  );
  const ajv = addFormats(new Ajv2020({ strict: false })).addSchema(closed, 'api');
  for (const [path, methods] of Object.entries<any>(document.paths)) {
    for (const [method, { responses }] of Object.entries<any>(methods)) {
      // Commands are Kubernetes' own objects, and more than the document names.
      if (path.endsWith('/commands') || !responses[200].content['application/json']) continue;
      const url = path.replace('{namespace}', 'shop').replace('{name}', 'orders');
      const body = method === 'post' ? '{"statuses": {"v1": "Current"}}' : undefined;
      for (const [query, key] of [
        ['', '200'],
        ['?wrong=1', 'default'],
      ] as const) {
        const answer = await api.request(url + query, {
          method,
          body,
          headers: { 'content-type': 'application/json' },
        });
        const { schema } = responses[key].content[answer.headers.get('content-type')!.split(';')[0]!];
        ajv.validate({ $ref: `api${schema.$ref}` }, answer.body);
        expect(ajv.errors, `${path}${query}`).toBeNull();
      }
    }
  }
  expect(await api.get('/docs')).toContain('GET /v1/audit');
});

test('an unreadable event marks its own worker and no other', async () => {
  await record('odd/broken', workerObserved(), { type: 'FromTheFuture', data: { secret: 1 } } as any);
  await record('odd/sound', workerObserved());
  await s.sql(`DELETE FROM workers WHERE namespace = 'odd'`);
  const unreadable = expect.stringContaining('FromTheFuture');
  expect(await items('/v1/workers?namespace=odd')).toMatchObject([
    { name: 'broken', unreadable },
    { name: 'sound' },
  ]);
  expect(await items(`${workerUrl('odd/broken')}/history`)).toMatchObject([
    { type: 'WorkerObserved' },
    { unreadable },
  ]);
  expect((await api.request(workerUrl('odd/broken'))).body).toMatchObject({
    status: 500,
    detail: unreadable,
  });
});
