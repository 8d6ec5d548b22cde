import type { ObjectLiteral, SelectQueryBuilder } from 'typeorm';
import type { Page } from '#contracts';

export interface Paging {
  limit: number;
  cursor?: string;
  order: 'asc' | 'desc';
}

export class UnknownCursor extends Error {}

/** Adds `column = value` for each value that is given. The columns are the code's own, never a caller's. */
export function whereEqual<Row extends ObjectLiteral>(
  query: SelectQueryBuilder<Row>,
  values: Record<string, string | undefined>,
): void {
  for (const [column, value] of Object.entries(values)) {
    if (value !== undefined) query.andWhere(`${query.alias}.${column} = :${column}`, { [column]: value });
  }
}

/** The rows after `after` in the order of `column`, and one more, which tells whether another page follows. */
export function pageRows<Row extends ObjectLiteral>(
  query: SelectQueryBuilder<Row>,
  column: string,
  after: string | number | undefined,
  { limit, order }: Paging,
): Promise<Row[]> {
  const key = `${query.alias}.${column}`;
  if (after !== undefined) query.andWhere(`${key} ${order === 'asc' ? '>' : '<'} :after`, { after });
  return query
    .orderBy(key, order === 'asc' ? 'ASC' : 'DESC')
    .limit(limit + 1)
    .getMany();
}

export function toPage<Row>(rows: Row[], limit: number, cursorOf: (row: Row) => string): Page<Row> {
  const last = rows.length > limit ? rows[limit - 1] : undefined;
  return { items: rows.slice(0, limit), nextCursor: last ? cursorOf(last) : null };
}
