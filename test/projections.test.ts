import { describe, expect, test } from 'vitest';
import { explain, place, STATE_VERSION } from '#domain';
import { scenario } from './support/index.js';
import {
  type Draft,
  openRecorder,
  statusChanged,
  templateObserved,
  workerObserved,
  workerUrl,
} from './support/recorded-history.js';

const s = await scenario();
const record = await openRecorder(s);
const api = await s.startApi();

const rebuild = (...args: string[]) => s.runCli(['rebuild', '--database-url', s.databaseUrl, ...args]);

const story = (worker: string, ...more: Draft[]) =>
  record(
    `shop/${worker}`,
    workerObserved('2026-01-31T01:00:00Z'),
    templateObserved('strict', { versionStatuses: ['Current'] }),
    templateObserved('loose'),
    statusChanged('v2', null, 'Draining'),
    statusChanged('v10', null, 'Current'),
    workerObserved('2026-01-31T02:00:00Z'),
    ...more,
  );

/** Any write to a row, or lock on it, changes its `stamp`. */
const rowsOf = (worker: string) =>
  s.sql(
    `SELECT concat_ws(' ', build_id, template, verdict) AS row, concat_ws(' ', xmin, xmax) AS stamp
     FROM placements WHERE worker = $1 ORDER BY 1`,
    [worker],
  );
const verdictsOf = async (worker: string) => (await rowsOf(worker)).map(({ row }) => row);

describe('placements', () => {
  test('an append writes the rows that change, deletes those that go, and leaves the others', async () => {
    await story('changing');
    const before = await rowsOf('changing');
    await record('shop/changing', workerObserved());
    expect(await rowsOf('changing')).toEqual(before);

    await record('shop/changing', templateObserved('strict', { versionStatuses: ['Draining'] }));
    expect(await rowsOf('changing')).toMatchObject([
      before[0],
      { row: 'v10 strict remove' },
      before[2],
      { row: 'v2 strict apply' },
    ]);

    await record('shop/changing', statusChanged('v2', 'Draining', null));
    expect(await rowsOf('changing')).toMatchObject([before[0], { row: 'v10 strict remove' }]);
    await record('shop/changing', { type: 'WorkerDeleted', data: {} });
    expect(await rowsOf('changing')).toEqual([]);
  });

  test('explain gives builds and templates oldest first, whatever the order of the rows', async () => {
    await story('ordered');
    const { state } = await record.store.load('shop/ordered');
    const { items } = await api.get<any>(`${workerUrl('shop/ordered')}/explain`);
    expect(items.map((item: any) => `${item.buildID} ${item.template}`)).toEqual([
      'v2 strict',
      'v2 loose',
      'v10 strict',
      'v10 loose',
    ]);
    expect(items).toEqual(explain('ordered', state, place(state)).items);
  });

  test('text that Postgres refuses stops no append', async () => {
    const problem = { reason: 'InvalidValues', message: 'a \0 and a lone \uD800' } as const;
    await story('odd', templateObserved('loose', { problem }));
    expect(await verdictsOf('odd')).toContain('v2 loose hold');
    expect(await rebuild('--check')).toMatchObject({ code: 0 });
  });

  test('the API answers from the table, but not of the past, and a rebuild repairs it', async () => {
    await story('read');
    const W = workerUrl('shop/read');
    const present = () =>
      Promise.all([`${W}/explain`, W, '/v1/workers?name=read'].map((path) => api.get<any>(path)));
    const sound = await present();

    await s.sql(
      `UPDATE placements SET verdict = 'remove', reason = 'The table says so.' WHERE worker = 'read'`,
    );
    const [explained, worker, list] = await present();
    expect(explained.items).toMatchObject(Array(4).fill({ applies: false, reason: 'The table says so.' }));
    expect(worker.versions).toMatchObject([{ resources: [] }, { resources: [] }]);
    expect(list.items).toEqual([worker]);
    expect(await api.get(`${W}/explain?at=2026-01-31T01:30:00Z`)).toEqual(sound[0]);

    expect((await rebuild()).stdout).toContain('shop/read: 4 wrong rows in placements');
    expect(await present()).toEqual(sound);
  });
});

describe.each([
  ['another release', `UPDATE workers SET state_version = ${STATE_VERSION - 1} WHERE worker = $1`],
  ['no release', 'DELETE FROM workers WHERE worker = $1'],
])('a fold that %s wrote', (name, outdate) => {
  const worker = name.replace(' ', '-');

  async function outdated(key: string): Promise<void> {
    await s.sql(outdate, [key]);
    await s.sql(`UPDATE checkpoints SET state_version = ${STATE_VERSION - 1} WHERE worker = $1`, [key]);
    await s.sql(`UPDATE placements SET build_id = 'v0' WHERE worker = $1 AND build_id = 'v2'`, [key]);
  }

  test('is not answered from, and is stored anew by the first load, with no event', async () => {
    await story(worker, ...Array.from({ length: 400 }, () => workerObserved()));
    const path = `${workerUrl(`shop/${worker}`)}/explain`;
    const sound = await api.get(path);
    await outdated(worker);
    expect(await api.get(path)).toEqual(sound);

    expect((await record.store.load(`shop/${worker}`)).state.version).toBe(406);
    expect(await rebuild('--check')).toMatchObject({ code: 0 });
    const stamp = () => s.sql('SELECT xmin::text, version FROM workers WHERE worker = $1', [worker]);
    const stored = await stamp();
    await record.store.load(`shop/${worker}`);
    expect(await stamp()).toEqual(stored);
  });

  test('gets all of its placements from the next append', async () => {
    const key = `shop/${worker}-appended`;
    await story(`${worker}-appended`);
    const sound = await verdictsOf(`${worker}-appended`);
    const { state: before, turn } = await record.store.load(key);
    await outdated(`${worker}-appended`);
    const envelope = { version: before.version + 1, buildID: null, occurredAt: Date.now() };
    const events: any[] = [{ ...workerObserved(), ...envelope, actor: { source: 'slipway', name: null } }];
    expect(await record.store.append({ key, before, turn, events }, { epoch: 1, dispatch: [] })).toBe(true);
    expect(await verdictsOf(`${worker}-appended`)).toEqual(sound);
  });
});

test('loads that store a fold anew undo no append beside them', async () => {
  await story('raced');
  for (let round = 0; round < 30; round++) {
    await s.sql(`DELETE FROM workers WHERE worker = 'raced'`);
    const change = [
      statusChanged(`b${round}`, null, 'Inactive'),
      statusChanged(`b${round - 1}`, 'Inactive', null),
    ];
    const load = () => record.store.load('shop/raced');
    await Promise.all([load(), record('shop/raced', ...change), load(), load()]);
    expect(await s.sql(`SELECT version FROM workers WHERE worker = 'raced'`)).toEqual([
      { version: 8 + 2 * round },
    ]);
    expect((await verdictsOf('raced')).filter((row) => row.startsWith('b'))).toEqual([
      `b${round} loose apply`,
      `b${round} strict remove`,
    ]);
  }
});
