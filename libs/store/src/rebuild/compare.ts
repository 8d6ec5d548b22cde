import { isDeepStrictEqual } from 'node:util';
import type { EntityManager } from 'typeorm';
import { type Columns, Parameters, type Row } from '../database/rows.js';
import { AUDIT } from '../projections/audit.js';
import type { Table } from '../projections/projection.js';
import { expectedRows, type Replayed, type StreamName } from './replay.js';

export const STREAM_NAME: Columns<StreamName> = {
  namespace: ['text', (stream) => stream.namespace],
  worker: ['text', (stream) => stream.worker],
};

export interface Mismatch {
  row: Row & StreamName;
  kind: 'missing' | 'wrong' | 'extra';
}

const STREAM = Object.keys(STREAM_NAME);
const columnsOf = (table: Table): Columns => ({ ...STREAM_NAME, ...table.columns });
const matching = (names: string[]): string => names.map((name) => `t.${name} = item.${name}`).join(' AND ');

/** JSON is compared here and not in SQL: its key order means nothing, and `jsonb` refuses some users' text. */
function agrees(table: Table, stored: Record<string, unknown>, row: Row): boolean {
  return Object.entries(table.columns).every(([name, [type]]) => {
    const value = stored[name];
    if (type === 'json') return isDeepStrictEqual(value, JSON.parse(String(row[name])));
    return (value instanceof Date ? value.toISOString() : value) === row[name];
  });
}

export async function compare(
  database: EntityManager,
  table: Table,
  replayed: readonly Replayed[],
): Promise<Mismatch[]> {
  const whole = table.holds === 'latest';
  const streams = replayed.filter(({ ended }) => ended || !whole);
  const rows = streams.flatMap((stream) =>
    expectedRows(table, stream).map((row) => ({
      ...row,
      namespace: stream.namespace,
      worker: stream.worker,
    })),
  );
  const key = [...STREAM, ...table.key];
  const p = new Parameters();
  const sought = whole ? p.items(STREAM_NAME, streams) : p.rows(columnsOf(table), rows, key);
  // The OFFSET keeps the planner to one index probe for each item.
  const found = await database.query<Mismatch['row'][]>(
    `SELECT t.* FROM ${sought}, LATERAL (SELECT * FROM ${table.name} t WHERE ${matching(whole ? STREAM : key)} OFFSET 0) t`,
    p.values,
  );
  const idOf = (row: Row): string => JSON.stringify(key.map((name) => row[name]));
  const stored = new Map(found.map((row) => [idOf(row), row]));
  const mismatches: Mismatch[] = [];
  for (const row of rows) {
    const other = stored.get(idOf(row));
    if (!other || !agrees(table, other, row)) mismatches.push({ row, kind: other ? 'wrong' : 'missing' });
    stored.delete(idOf(row));
  }
  return [...mismatches, ...[...stored.values()].map((row): Mismatch => ({ row, kind: 'extra' }))];
}

export async function repair(
  database: EntityManager,
  table: Table,
  mismatches: readonly Mismatch[],
): Promise<void> {
  const columns = columnsOf(table);
  const allBut = (kind: Mismatch['kind']): Row[] =>
    mismatches.filter((it) => it.kind !== kind).map(({ row }) => row);
  const [bad, good] = [allBut('missing'), allBut('extra')];
  if (bad.length > 0) {
    const [p, key] = [new Parameters(), [...STREAM, ...table.key]];
    await database.query(
      `DELETE FROM ${table.name} t USING ${p.rows(columns, bad, key)} WHERE ${matching(key)}`,
      p.values,
    );
  }
  if (good.length > 0) {
    const [p, names] = [new Parameters(), Object.keys(columns)];
    // A wrong entry of any stream may have taken this one's position.
    const displace = `ON CONFLICT (position) DO UPDATE SET (${names.join(', ')}) = (excluded.${names.join(', excluded.')})`;
    await database.query(
      `INSERT INTO ${table.name} (${names.join(', ')}) SELECT * FROM ${p.rows(columns, good)} ${table === AUDIT ? displace : ''}`,
      p.values,
    );
  }
}

/** Counts by stream the rows that no event accounts for, and deletes them if asked to. */
export function findExtra(
  database: EntityManager,
  { name, justifiedBy = 'true' }: Table,
  skipped: readonly StreamName[],
  remove: boolean,
): Promise<(StreamName & { rows: number })[]> {
  const p = new Parameters();
  const extra = `FROM ${name} t
    WHERE NOT EXISTS (SELECT FROM events e WHERE (e.namespace, e.worker) = (t.namespace, t.worker) AND ${justifiedBy})
      AND NOT EXISTS (SELECT FROM ${p.items(STREAM_NAME, skipped)} WHERE ${matching(STREAM)})`;
  return database.query(
    `WITH extra AS (${remove ? `DELETE ${extra} RETURNING namespace, worker` : `SELECT namespace, worker ${extra}`})
     SELECT namespace, worker, count(*)::integer AS rows FROM extra GROUP BY 1, 2 ORDER BY 1, 2`,
    p.values,
  );
}
