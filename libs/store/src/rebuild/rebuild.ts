import type { DataSource, EntityManager } from 'typeorm';
import { workerKey } from '#contracts';
import type { Logger } from '#platform';
import { MIGRATIONS } from '../../../../migrations/index.js';
import { openDatabase } from '../database/database.js';
import { migrate } from '../database/migrate.js';
import { type Columns, Parameters, toRows } from '../database/rows.js';
import { WAKE_CHANNEL } from '../database/wake-ups.js';
import type { EventRow } from '../log/event-row.js';
import { PROJECTIONS } from '../projections/all.js';
import type { Stretch, Table } from '../projections/projection.js';
import { compare, findExtra, type Mismatch, repair, STREAM_NAME } from './compare.js';
import {
  type Fold,
  isSameStream,
  type Replayed,
  replayPage,
  type StreamName,
  type Unreadable,
} from './replay.js';

export interface RowsDiffer {
  key: string;
  table: string;
  kind: Mismatch['kind'];
  rows: number;
}

export interface RebuildOptions {
  url: string;
  logger: Logger;
  /** Only compare. */
  check: boolean;
  /** `total` is an estimate, since the log may grow meanwhile. */
  progress(this: void, events: number, total: number): void;
  differs(this: void, difference: RowsDiffer): void;
  unreadable(this: void, message: string): void;
}

export interface RebuildSummary {
  events: number;
  streams: number;
  differingRows: number;
  unreadableStreams: number;
}

const PAGE = 2000;
const LAST_VERSION = 2 ** 31 - 1;
const MAX_RACES = 200;
/** Serialization failure, deadlock and unique violation: another wrote the same rows first. */
const RACES = ['40001', '40P01', '23505'];

const LENGTH: Columns<Stretch> = { version: ['integer', ({ state }) => state.version] };

/** No projection, but the controller cannot append to a stream whose length it has wrong. */
const STREAMS: Table = {
  name: 'streams',
  key: [],
  columns: LENGTH,
  holds: 'latest',
  rows: (stretch) => toRows(LENGTH, [stretch]),
};

type Cursor = [namespace: string, worker: string, version: number];

/** Events and projections are committed together, so within one snapshot they must agree. */
async function inSnapshot<T>(
  database: DataSource,
  work: (snapshot: EntityManager) => Promise<T>,
): Promise<T> {
  for (let races = 0; ; races++) {
    try {
      return await database.transaction('REPEATABLE READ', async (snapshot) => {
        // A rebuild that is suspended must not keep a stream locked.
        await snapshot.query(`SET LOCAL idle_in_transaction_session_timeout = '10s'; SET LOCAL jit = off`);
        return work(snapshot);
      });
    } catch (error) {
      if (races === MAX_RACES || !RACES.includes((error as { code?: string }).code ?? '')) throw error;
    }
  }
}

/** A new turn refuses whatever was decided on the wrong state, and the notice has the leader decide again. */
async function takeTurn(snapshot: EntityManager, streams: readonly Replayed[]): Promise<void> {
  const p = new Parameters();
  await snapshot.query(
    `WITH taken AS (
       INSERT INTO streams (namespace, worker, version) SELECT * FROM ${p.items<Replayed>({ ...STREAM_NAME, ...LENGTH }, streams)}
       ON CONFLICT (namespace, worker) DO UPDATE SET version = excluded.version, turn = streams.turn + 1
       RETURNING namespace, worker)
     SELECT pg_notify('${WAKE_CHANNEL}', namespace || '/' || worker) FROM taken`,
    p.values,
  );
}

function tally(found: readonly [Table, Mismatch[]][]): RowsDiffer[] {
  const counts = new Map<string, RowsDiffer>();
  for (const [{ name: table }, mismatches] of found) {
    for (const { row, kind } of mismatches) {
      const key = workerKey(row.namespace, row.worker);
      const id = `${table} ${kind} ${key}`;
      counts.set(id, { key, table, kind, rows: (counts.get(id)?.rows ?? 0) + 1 });
    }
  }
  return [...counts.values()];
}

interface Page {
  events: number;
  streams: Replayed[];
  unreadable: Unreadable[];
  differences: RowsDiffer[];
  next: Cursor | undefined;
}

function rebuildPage(
  database: DataSource,
  after: Cursor,
  carried: Fold | undefined,
  check: boolean,
): Promise<Page> {
  let heads: Replayed[] = [];
  return inSnapshot(database, async (snapshot) => {
    // After a lost race the locks come first, so that a busy stream cannot win for ever.
    if (heads.length > 0) {
      const p = new Parameters();
      await snapshot.query(
        `SELECT FROM streams JOIN ${p.items(STREAM_NAME, heads)} USING (namespace, worker) FOR UPDATE OF streams`,
        p.values,
      );
    }
    const rows = await snapshot.query<EventRow[]>(
      `SELECT * FROM events WHERE (namespace, worker, version) > ($1, $2, $3)
       ORDER BY namespace, worker, version LIMIT ${PAGE}`,
      after,
    );
    const last = rows[PAGE - 1];
    const { streams, unreadable } = replayPage(carried, rows, !last);
    const found: [Table, Mismatch[]][] = [];
    for (const table of [STREAMS, ...PROJECTIONS])
      found.push([table, await compare(snapshot, table, streams)]);
    const differences = tally(found);

    if (!check) {
      // Only the end of a stream is still written to. Everything before it is repaired without a lock.
      const differing = new Set(differences.map(({ key }) => key));
      heads = streams.filter(
        ({ ended, namespace, worker }) => ended && differing.has(workerKey(namespace, worker)),
      );
      if (heads.length > 0) await takeTurn(snapshot, heads);
      for (const [table, mismatches] of found)
        if (table !== STREAMS) await repair(snapshot, table, mismatches);
    }
    const givenUp = last && isSameStream(last, unreadable.at(-1));
    const next: Cursor | undefined = last && [
      last.namespace,
      last.worker,
      givenUp ? LAST_VERSION : last.version,
    ];
    return { events: rows.length, streams, unreadable, differences, next };
  });
}

/** A check writes nothing, so it does not migrate either. */
async function requireMigrated(database: DataSource): Promise<void> {
  const hasTable =
    (await database.query<unknown[]>(`SELECT WHERE to_regclass('migrations') IS NOT NULL`)).length > 0;
  const ran = hasTable ? await database.query<unknown[]>('SELECT FROM migrations') : [];
  if (ran.length < MIGRATIONS.length)
    throw new Error('the database is not up to date; run "slipway migrate" first');
}

async function replayLog(database: DataSource, options: RebuildOptions): Promise<RebuildSummary> {
  const { check, progress, differs, unreadable } = options;
  const [size] = await database.query<{ total: number }[]>(
    'SELECT max(position)::float8 AS total FROM events',
  );
  const summary = { events: 0, streams: 0, differingRows: 0 };
  const skipped: StreamName[] = [];
  const note = (difference: RowsDiffer): void => {
    summary.differingRows += difference.rows;
    differs(difference);
  };

  let carried: Fold | undefined;
  for (let cursor: Cursor | undefined = ['', '', 0]; cursor;) {
    const page: Page = await rebuildPage(database, cursor, carried, check);
    page.differences.forEach(note);
    for (const { message, ...stream } of page.unreadable) {
      skipped.push(stream);
      unreadable(message);
    }
    summary.events += page.events;
    summary.streams += page.streams.filter(({ ended }) => ended).length;
    progress(summary.events, Math.max(size?.total ?? 0, summary.events));
    carried = page.streams.find(({ ended }) => !ended);
    cursor = page.next;
  }

  for (const table of PROJECTIONS) {
    const extra = await inSnapshot(database, (snapshot) => findExtra(snapshot, table, skipped, !check));
    for (const { namespace, worker, rows } of extra)
      note({ key: workerKey(namespace, worker), table: table.name, kind: 'extra', rows });
  }
  return { ...summary, unreadableStreams: skipped.length };
}

/** Replays the log, a page at a time, and makes the projections agree with it. Rows that agree are not written. */
export async function rebuild(options: RebuildOptions): Promise<RebuildSummary> {
  const { url, logger, check } = options;
  const database = await openDatabase({ url, logger, poolSize: 1 });
  try {
    if (check) await requireMigrated(database);
    await migrate(url, logger);
    return await replayLog(database, options);
  } finally {
    await database.destroy();
  }
}
