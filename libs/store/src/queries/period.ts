import type { DataSource, ObjectLiteral, SelectQueryBuilder } from 'typeorm';

/** Milliseconds since the epoch: `since` is inclusive and `until` exclusive. */
export interface Period {
  since?: number;
  until?: number;
}

/** A table's index of times within blocks of its order. It must be spelled as in the migration. */
export interface TimeIndex {
  table: string;
  order: string;
  blockSize: number;
  time: string;
  /** The index's leading columns. */
  scope?: Record<string, string>;
}

export function streamTimeIndex(namespace: string, worker: string): TimeIndex {
  return {
    table: 'events',
    order: 'version',
    blockSize: 1024,
    time: 'occurred_at',
    scope: { namespace, worker },
  };
}

export const AUDIT_TIME_INDEX: TimeIndex = { table: 'audit', order: 'position', blockSize: 8192, time: 'at' };

const bound = (at: number | undefined, open: string): Date | string =>
  at === undefined ? open : new Date(at);

/** The blocks that hold a row of the period, in order, at the cost of one index probe a block. */
export async function blocksOf(database: DataSource, index: TimeIndex, period: Period): Promise<number[]> {
  const { table, order, blockSize, time, scope = {} } = index;
  const within = ['true', ...Object.keys(scope).map((column, i) => `${column} = $${i + 3}`)].join(' AND ');
  // The ORDER BY leaves the planner no cheaper way than the index.
  const rows = await database.query<{ block: number }[]>(
    `SELECT block FROM generate_series(0, (SELECT max(${order}) / ${blockSize} FROM ${table} WHERE ${within})::integer) block,
       LATERAL (SELECT FROM ${table} WHERE ${within} AND ${order} / ${blockSize} = block
                AND ${time} >= $1 AND ${time} < $2 ORDER BY ${time} LIMIT 1) found
     ORDER BY block`,
    [bound(period.since, '-infinity'), bound(period.until, 'infinity'), ...Object.values(scope)],
  );
  return rows.map(({ block }) => block);
}

/** Keeps a query to a period, and to the stretch of the table's order in which that period lies. */
export async function wherePeriod<Row extends ObjectLiteral>(
  database: DataSource,
  query: SelectQueryBuilder<Row>,
  index: TimeIndex,
  period: Period,
): Promise<void> {
  if (period.since === undefined && period.until === undefined) return;
  const blocks = await blocksOf(database, index, period);
  const [order, time] = [`${query.alias}.${index.order}`, `${query.alias}.${index.time}`];
  query.andWhere(`${order} >= :first AND ${order} < :end AND ${time} >= :since AND ${time} < :until`, {
    first: (blocks[0] ?? 0) * index.blockSize,
    end: ((blocks.at(-1) ?? -1) + 1) * index.blockSize,
    since: bound(period.since, '-infinity'),
    until: bound(period.until, 'infinity'),
  });
}
