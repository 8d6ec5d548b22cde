import { afterEach, beforeEach, describe, expect, test } from 'vitest';
import { BRISK, connection, eventually, openScenario, type Scenario, workerIn } from './support/index.js';
import {
  copyWritten,
  type Drafts,
  openRecorder,
  statusChanged,
  templateObserved,
  workerObserved,
} from './support/recorded-history.js';

let s: Scenario;
beforeEach(async ({ onTestFailed }) => {
  s = await openScenario();
  onTestFailed(s.printOutput);
});
afterEach(() => s.close());

const rebuild = (args: string[] = [], env = {}) =>
  s.runCli(['rebuild', '--database-url', s.databaseUrl, ...args], { env });

const nodeCode = (code: string) => `--import=data:text/javascript,${encodeURIComponent(code)}`;

async function projections(worker?: string) {
  const rows = (table: string, order = 'version') =>
    s.sql(
      `SELECT * FROM ${table} WHERE $1::text IS NULL OR worker = $1 ORDER BY namespace, worker, ${order}`,
      [worker],
    );
  return {
    workers: await rows('workers'),
    placements: await rows('placements', 'build_id, template'),
    audit: await rows('audit'),
    checkpoints: await rows('checkpoints'),
  };
}

function history(worker: string, writes: number): Drafts[] {
  return [
    workerObserved(),
    templateObserved('strict'),
    statusChanged('v1', null, 'Current'),
    // It stays open to the end, across every page.
    copyWritten(worker, 'stuck', 'v1', { error: 'a \0 and a lone \uD800' }),
    ...Array.from({ length: writes }, (_, index) =>
      copyWritten(worker, 'strict', 'v1', { delete: index % 2 === 1 }),
    ),
  ];
}

function appendUnreadable(namespace: string, worker: string) {
  return s.sql(
    `WITH stream AS (UPDATE streams SET version = version + 1 WHERE namespace = $1 AND worker = $2 RETURNING *)
     INSERT INTO events (namespace, worker, version, type, schema_version, occurred_at, recorded_at, actor, data)
     SELECT namespace, worker, version, 'TargetChanged', 99, now(), now(), '{"source":"slipway","name":null}', '{}' FROM stream`,
    [namespace, worker],
  );
}

describe('on a recorded history', () => {
  let record: Awaited<ReturnType<typeof openRecorder>>;
  beforeEach(async () => {
    record = await openRecorder(s);
    await record('shop/billing', ...history('billing', 2));
    await record('shop/orders', ...history('orders', 1200), {
      type: 'ActionSucceeded',
      data: { intent: 4, written: null },
    });
    await record('shop/search', ...history('search', 150));
  });

  test('sound projections pass the check, and a rebuild writes no row', async () => {
    const stamps = () =>
      s.sql(
        ['streams', 'workers', 'placements', 'audit', 'checkpoints']
          .map((t) => `SELECT xmin::text FROM ${t}`)
          .join(' UNION ALL '),
      );
    const before = await stamps();
    const stdout = expect.stringMatching(/^Replayed 2,720 events of 3 streams in .* s: no differences\.\n$/);
    expect(await rebuild(['--check'])).toMatchObject({ code: 0, stdout, stderr: '' });
    expect(await rebuild()).toMatchObject({ code: 0, stdout, stderr: '' });
    expect(await stamps()).toEqual(before);
  });

  test('missing, wrong and extra rows fail the check and are repaired', async () => {
    const sound = await projections();
    await s.sql(`
      DELETE FROM workers WHERE worker = 'billing';
      UPDATE workers SET state = '{}' WHERE worker = 'orders';
      INSERT INTO workers SELECT namespace, 'ghost', 1, true, 1, state FROM workers WHERE worker = 'search';
      UPDATE placements SET verdict = 'remove' WHERE worker = 'orders';
      UPDATE placements SET build_id = 'v0' WHERE worker = 'search';
      UPDATE placements SET worker = 'ghost' WHERE worker = 'billing';
      DELETE FROM audit WHERE worker = 'search' AND version > 300;
      UPDATE audit SET outcome = 'pending' WHERE worker = 'orders' AND version = 4;
      UPDATE audit SET version = 9000 WHERE worker = 'billing' AND version = 6;
      INSERT INTO audit SELECT 9001, namespace, worker, 1, at, build_id, template, kind, name, action, cause, outcome, error
        FROM audit WHERE worker = 'search' AND version = 6;
      DELETE FROM checkpoints WHERE worker = 'orders' AND version = 2200;
      UPDATE checkpoints SET state_version = 0 WHERE worker = 'search';
      INSERT INTO checkpoints SELECT namespace, worker, 7, latest_at, 1, state FROM checkpoints WHERE worker = 'search';
      DELETE FROM streams WHERE worker = 'search'`);
    const damaged = await projections();

    const checked = await rebuild(['--check']);
    expect(checked).toMatchObject({ code: 1, stderr: expect.stringContaining('differ from the log') });
    expect(checked.stdout.split('\n').slice(0, -2).toSorted()).toEqual([
      'shop/billing: 1 extra row in audit',
      'shop/billing: 1 missing row in audit',
      'shop/billing: 1 missing row in placements',
      'shop/billing: 1 missing row in workers',
      'shop/ghost: 1 extra row in placements',
      'shop/ghost: 1 extra row in workers',
      'shop/orders: 1 missing row in checkpoints',
      'shop/orders: 1 wrong row in audit',
      'shop/orders: 1 wrong row in placements',
      'shop/orders: 1 wrong row in workers',
      'shop/search: 1 extra row in audit',
      'shop/search: 1 extra row in checkpoints',
      'shop/search: 1 extra row in placements',
      'shop/search: 1 missing row in placements',
      'shop/search: 1 missing row in streams',
      'shop/search: 1 wrong row in checkpoints',
      'shop/search: 2 missing rows in audit',
    ]);
    expect(await projections()).toEqual(damaged);

    expect(await rebuild()).toMatchObject({ code: 0 });
    expect(await projections()).toEqual(sound);
    await record('shop/search', statusChanged('v1', 'Current', 'Draining'));
    expect(await rebuild(['--check'])).toMatchObject({ code: 0 });
  });

  test('appends that race with a rebuild are all kept', async () => {
    let running = true;
    let appended = 0;
    const writing = (async () => {
      while (running) {
        // A repair takes a turn on the stream, which refuses an append that was decided before it.
        await record('shop/search', copyWritten('search', 'strict', 'v1')).then(
          () => (appended += 2),
          (error) => expect(error.message).toContain('was refused'),
        );
      }
    })();
    try {
      expect(await rebuild(['--check'])).toMatchObject({ code: 0 });
      await s.sql('DELETE FROM audit; DELETE FROM checkpoints; DELETE FROM placements; DELETE FROM workers');
      expect(await Promise.all([rebuild(), rebuild()])).toMatchObject([{ code: 0 }, { code: 0 }]);
    } finally {
      running = false;
      await writing;
    }
    expect(await rebuild(['--check'])).toMatchObject({ code: 0 });
    expect((await projections('search')).workers).toMatchObject([{ version: 305 + appended }]);
  });

  test('an unreadable event stops its own stream only', async () => {
    const [billing, search] = [await projections('billing'), await projections('search')];
    await appendUnreadable('shop', 'billing');
    await s.sql(`DELETE FROM audit WHERE worker = 'search'`);
    const stderr = expect.stringMatching(
      /^event \d+ of shop\/billing cannot be read: unknown schema version 99 of TargetChanged\nslipway: 1 stream could not/,
    );
    expect(await rebuild()).toMatchObject({ code: 1, stderr });
    expect([await projections('billing'), await projections('search')]).toEqual([billing, search]);
    expect(await rebuild(['--check'])).toMatchObject({ code: 1, stderr });
  });

  test('a terminal gets a progress bar', async () => {
    const { stderr } = await rebuild([], { NODE_OPTIONS: nodeCode('process.stderr.isTTY = true') });
    expect(stderr).toMatch(/\[#+-+\] 73% 2,000 events.*\r\[#+\] 100% 2,720 events/);
  });

  test('a newer database is refused', async () => {
    await s.sql(`INSERT INTO migrations (timestamp, name) VALUES (1, 'FromTheFuture'); DELETE FROM workers`);
    const refused = { code: 1, stderr: expect.stringContaining('the database is newer than this program') };
    expect([await rebuild(), await rebuild(['--check'])]).toMatchObject([refused, refused]);
    expect((await projections()).workers).toEqual([]);
  });

  test('a log that would not fit in the heap is rebuilt', async () => {
    await s.sql(`
      INSERT INTO events (namespace, worker, version, type, schema_version, build_id, occurred_at, recorded_at, actor, data)
      SELECT namespace, worker || n, version, type, schema_version, build_id, occurred_at, recorded_at, actor, data
      FROM events, generate_series(1, 3000) n WHERE worker = 'billing' OR (worker = 'orders' AND n <= 40)`);
    const small = { NODE_OPTIONS: '--max-old-space-size=80' };
    expect(await rebuild([], small)).toMatchObject({
      code: 0,
      stdout: expect.stringContaining('125,960 events of 3,043 streams'),
    });
  });
});

test('a check does not migrate', async () => {
  expect(await rebuild(['--check'])).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('slipway migrate'),
  });
  expect(await s.sql(`SELECT FROM pg_tables WHERE schemaname = 'public'`)).toEqual([]);
});

test('a running controller outlives a rebuild, and leaves alone a worker whose event it cannot read', async () => {
  const controller = await s.startController(BRISK);
  await s.kube.apply(connection(s.temporalAddress));
  const [orders, billing] = [workerIn(s, 'orders'), workerIn(s, 'billing')];
  const [v1] = await Promise.all([orders.deploy('v1'), billing.deploy('v1')]);

  await s.sql('DELETE FROM audit; DELETE FROM workers');
  expect((await Promise.all([rebuild(), billing.deploy('v2')]))[0]).toMatchObject({ code: 0 });
  expect(await rebuild(['--check'])).toMatchObject({ code: 0 });

  await appendUnreadable(s.namespace, 'orders');
  await orders.apply('v2');
  expect((await orders.until('PlanGenerationFailed')).message).toContain('unknown schema version 99');
  await billing.deploy('v3');
  expect(await orders.objects('Deployment')).toMatchObject([
    { metadata: { name: `orders-${v1}` }, spec: { replicas: 1 } },
  ]);
  expect(controller.output()).toMatch(/"error".*orders cannot be read/);
  await eventually(async () =>
    expect(await (await fetch(controller.metricsUrl)).text()).toMatch(/cause="unreadable_event"\} [1-9]/),
  );
});
