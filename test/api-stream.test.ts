import { connect } from 'node:net';
import { expect, test } from 'vitest';
import { openEventStream } from './support/event-stream.js';
import { eventually, scenario } from './support/index.js';
import { copyWritten, openRecorder, statusChanged, workerObserved } from './support/recorded-history.js';

const s = await scenario();
const record = await openRecorder(s);
const api = await s.startApi();
const STREAM = `${api.url}/v1/events/stream`;

const positions = async (after: string): Promise<string[]> =>
  (await s.sql('SELECT position FROM events WHERE position > $1 ORDER BY position', [after])).map(
    (row) => row.position,
  );

test('a new client gets what follows, in the namespace it asked for', async () => {
  await record('a/old', workerObserved());
  const stream = await openEventStream(`${STREAM}?namespace=a`);
  await record('b/other', workerObserved());
  await record(
    'a/new',
    workerObserved(),
    { type: 'FromTheFuture', data: {} } as any,
    statusChanged('v1', null, 'Current'),
  );
  await eventually(() =>
    expect(stream.events).toMatchObject([
      { worker: 'new', type: 'WorkerObserved' },
      { unreadable: expect.stringContaining('FromTheFuture') },
      { buildID: 'v1', data: { from: null, to: 'Current' } },
    ]),
  );
  stream.close();
});

test('a client that keeps reconnecting beside concurrent writers misses and repeats nothing', async () => {
  const first = await openEventStream(STREAM);
  await eventually(() => first.lastId !== '');
  first.close();

  const writing = Promise.all(
    ['w', 'x', 'y', 'z'].map(async (name) => {
      for (let round = 0; round < 30; round++) {
        await record(`busy/${name}`, ...Array.from({ length: 10 }, () => workerObserved()));
      }
    }),
  );
  const seen: string[] = [];
  while (seen.length < 1200) {
    const stream = await openEventStream(STREAM, { 'last-event-id': seen.at(-1) ?? first.lastId });
    await eventually(() => stream.events.length > 0, { intervalMs: 5 });
    stream.close();
    seen.push(...stream.events.slice(0, 170).map(({ id }) => id));
  }
  await writing;
  expect(seen).toEqual(await positions(first.lastId));

  const replay = await openEventStream(STREAM, { 'last-event-id': '0' });
  const all = await positions('0');
  await eventually(() => expect(replay.events.map(({ id }) => id)).toEqual(all));
  replay.close();
});

test.each(['abc', '999999999'])('Last-Event-ID %s is refused', async (id) => {
  const { status, body } = await api.request<any>('/v1/events/stream', { headers: { 'last-event-id': id } });
  expect([status, body.detail]).toEqual([400, expect.stringContaining('Last-Event-ID')]);
});

test('a client that stops reading is dropped, and the others carry on', async () => {
  const diff = [{ path: 'data.big', from: null, to: 'x'.repeat(200_000) }];
  await record('big/w', ...Array.from({ length: 80 }, () => copyWritten('w', 't', 'v1', { diff })));
  const impatient = await s.startApi(['--send-timeout', '1s']);
  const reader = await openEventStream(`${impatient.url}/v1/events/stream?namespace=calm`);
  const { hostname, port } = new URL(impatient.url);
  const stalled = connect(Number(port), hostname).pause();
  s.defer(() => stalled.destroy());
  stalled.on('error', () => undefined);
  stalled.write(
    'GET /v1/events/stream?namespace=big HTTP/1.1\r\nHost: localhost\r\nLast-Event-ID: 0\r\n\r\n',
  );

  await eventually(async () => expect(await impatient.get('/metrics')).toContain('streams_dropped_total 1'));
  await record('calm/w', workerObserved());
  await eventually(() => reader.events.length === 1);
  reader.close();
  await eventually(async () => expect(await impatient.get('/metrics')).toContain('slipway_api_streams 0'));
});

test('a stream ends when the log becomes shorter, as after a restore', async () => {
  const stream = await openEventStream(STREAM);
  await record('a/lost', workerObserved());
  await eventually(() => stream.events.length === 1);
  await s.sql("SET session_replication_role = replica; DELETE FROM events WHERE worker = 'lost'");
  await eventually(() => stream.ended);
});

test('an open stream does not hold up a stop', async () => {
  const stream = await openEventStream(STREAM);
  expect(await api.stop()).toMatchObject({ code: 0 });
  await eventually(() => stream.ended);
});
