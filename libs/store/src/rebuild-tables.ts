import { isDeepStrictEqual } from 'node:util';
import type { EntityManager } from 'typeorm';
import { CHECKPOINT_EVERY, place, STATE_VERSION } from '#domain';
import { storable } from './database.js';
import type { Replayed, StreamName } from './rebuild-replay.js';

export type Row = StreamName & { version: number } & Record<string, unknown>;

export interface Table {
  name: 'streams' | 'workers' | 'audit' | 'checkpoints';
  identity: string[];
  /** Each column with its type. */
  columns: Record<string, string>;
  expected(stream: Replayed): ({ version: number } & Record<string, unknown>)[];
  /** A condition on an event `e` of the same stream, without which the row `t` has no right to be there. */
  witness?: string;
}

const STREAM = ['namespace', 'worker'];
const COMMON = { namespace: 'text', worker: 'text', version: 'integer' };
const text = (value: string | null): string | null => value && storable(value);

/** No projection, but the controller cannot append to a stream whose length it has wrong. */
export const STREAMS: Table = {
  name: 'streams',
  identity: STREAM,
  columns: COMMON,
  expected: ({ ended, state }) => (ended ? [{ version: state.version }] : []),
};

const WORKERS: Table = {
  name: 'workers',
  identity: STREAM,
  columns: { ...COMMON, present: 'boolean', state_version: 'integer', state: 'json', placements: 'json' },
  expected({ ended, state }) {
    const row = { version: state.version, present: state.worker !== null, state_version: STATE_VERSION };
    return ended ? [{ ...row, state, placements: place(state) }] : [];
  },
  witness: 'true',
};

const AUDIT: Table = {
  name: 'audit',
  identity: [...STREAM, 'version'],
  columns: {
    ...COMMON,
    position: 'bigint',
    at: 'timestamptz',
    build_id: 'text',
    template: 'text',
    kind: 'text',
    name: 'text',
    action: 'text',
    cause: 'integer',
    outcome: 'text',
    error: 'text',
  },
  expected: ({ audit }) =>
    audit.map(({ at, buildID, name, error, ...rest }) => ({
      ...rest,
      at: new Date(at),
      build_id: text(buildID),
      name: text(name),
      error: text(error),
    })),
  witness: `e.version = t.version AND e.type = 'ActionIntended'`,
};

const CHECKPOINTS: Table = {
  name: 'checkpoints',
  identity: [...STREAM, 'version'],
  columns: { ...COMMON, latest_at: 'timestamptz', state_version: 'integer', state: 'json' },
  expected: ({ checkpoints }) =>
    checkpoints.map((state) => ({
      version: state.version,
      latest_at: new Date(state.latestAt),
      state_version: STATE_VERSION,
      state,
    })),
  witness: `e.version = t.version AND t.version % ${CHECKPOINT_EVERY} = 0`,
};

export const PROJECTIONS = [WORKERS, AUDIT, CHECKPOINTS];

/** Some columns of the rows as a relation named `item`, and its parameters. */
export function relation(table: Table, columns: string[], rows: readonly object[]): [string, unknown[]] {
  const arrays = columns.map((column, index) => `$${index + 1}::${table.columns[column]}[]`);
  const values = columns.map((column) =>
    rows.map((row) => {
      const value = (row as Row)[column];
      if (value instanceof Date) return value.toISOString();
      return table.columns[column] === 'json' ? JSON.stringify(value) : value;
    }),
  );
  return [`unnest(${arrays.join(', ')}) AS item(${columns.join(', ')})`, values];
}

/** JSON is compared here and not in SQL: its key order means nothing, and `jsonb` refuses some users' text. */
function agrees(table: Table, stored: Row, row: Row): boolean {
  return Object.entries(table.columns).every(([column, type]) =>
    isDeepStrictEqual(
      stored[column],
      type === 'json' ? JSON.parse(JSON.stringify(row[column])) : row[column],
    ),
  );
}

export interface Mismatch {
  row: Row;
  kind: 'missing' | 'wrong';
}

export async function compare(
  database: EntityManager,
  table: Table,
  streams: readonly Replayed[],
): Promise<Mismatch[]> {
  const rows = streams.flatMap((stream) =>
    table
      .expected(stream)
      .map((row): Row => ({ namespace: stream.namespace, worker: stream.worker, ...row })),
  );
  if (rows.length === 0) return [];
  const [items, values] = relation(table, table.identity, rows);
  const found = await database.query<Row[]>(
    `SELECT t.* FROM ${items}, LATERAL (SELECT * FROM ${table.name} WHERE ${matching(table)} LIMIT 1) t`,
    values,
  );
  const idOf = (row: Row): string => JSON.stringify(table.identity.map((column) => row[column]));
  const stored = new Map(found.map((row) => [idOf(row), row]));
  return rows.flatMap((row): Mismatch[] => {
    const other = stored.get(idOf(row));
    if (!other) return [{ row, kind: 'missing' }];
    return agrees(table, other, row) ? [] : [{ row, kind: 'wrong' }];
  });
}

export function matching({ name, identity }: Table): string {
  return identity.map((column) => `${name}.${column} = item.${column}`).join(' AND ');
}

export async function repair(
  database: EntityManager,
  table: Table,
  mismatches: readonly Mismatch[],
): Promise<void> {
  if (mismatches.length === 0) return;
  const wrong = mismatches.flatMap(({ row, kind }) => (kind === 'wrong' ? [row] : []));
  if (wrong.length > 0) {
    const [items, values] = relation(table, table.identity, wrong);
    await database.query(`DELETE FROM ${table.name} USING ${items} WHERE ${matching(table)}`, values);
  }
  const columns = Object.keys(table.columns);
  const [items, values] = relation(
    table,
    columns,
    mismatches.map(({ row }) => row),
  );
  // A wrong entry of any stream may have taken this one's position.
  const displace = `ON CONFLICT (position) DO UPDATE SET (${columns.join(', ')}) = (excluded.${columns.join(', excluded.')})`;
  await database.query(
    `INSERT INTO ${table.name} (${columns.join(', ')}) SELECT * FROM ${items} ${table === AUDIT ? displace : ''}`,
    values,
  );
}

/** Counts by stream the rows that no event accounts for, and deletes them if asked to. */
export function findExtra(
  database: EntityManager,
  table: Table,
  skipped: readonly StreamName[],
  remove: boolean,
): Promise<(StreamName & { rows: number })[]> {
  const [items, values] = relation(table, STREAM, skipped);
  const extra = `FROM ${table.name} t
    WHERE NOT EXISTS (SELECT FROM events e WHERE (e.namespace, e.worker) = (t.namespace, t.worker) AND ${table.witness})
      AND NOT EXISTS (SELECT FROM ${items} WHERE (item.namespace, item.worker) = (t.namespace, t.worker))`;
  return database.query(
    `WITH extra AS (${remove ? `DELETE ${extra} RETURNING namespace, worker` : `SELECT namespace, worker ${extra}`})
     SELECT namespace, worker, count(*)::integer AS rows FROM extra GROUP BY 1, 2 ORDER BY 1, 2`,
    values,
  );
}
