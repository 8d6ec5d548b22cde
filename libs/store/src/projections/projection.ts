import type { DomainEvent } from '#contracts';
import { evolve, type WorkerState } from '#domain';
import type { Columns, Parameters, Row } from '../database/rows.js';

/** An event has no position until it is appended. */
type StreamEvent = DomainEvent & { position?: string };

export interface Step {
  before: WorkerState;
  event: StreamEvent;
  after: WorkerState;
}

/** Consecutive events of one stream, and the state in which they leave it. */
export interface Stretch {
  steps: Step[];
  state: WorkerState;
}

export function foldEvents(start: WorkerState, events: readonly StreamEvent[]): Stretch {
  let state = start;
  const steps = events.map((event) => ({ before: state, event, after: (state = evolve(state, event)) }));
  return { steps, state };
}

/** Every table also has the columns `namespace` and `worker`, which begin its key. */
export interface Table {
  name: string;
  key: string[];
  columns: Columns;
  /** `latest`: the rows are all that the stream has, and replace those before. `history`: they add to them. */
  holds: 'latest' | 'history';
  rows(stretch: Stretch): Row[];
  /** A condition on an event `e` of the same stream, without which the row `t` has no right to be there. */
  justifiedBy?: string;
}

export interface Projection extends Table {
  /** Clauses for a statement whose `stream` clause names the stream and has locked it. */
  write(p: Parameters, stretch: Stretch): string[];
}

/** The clause that stores what `select` gives: the namespace, the worker and then the table's columns. */
export function upsert({ name, key, columns }: Table, select: string): string {
  const names = Object.keys(columns);
  return `${name}_written AS (
    INSERT INTO ${name} (namespace, worker, ${names.join(', ')}) ${select}
    ON CONFLICT (${['namespace', 'worker', ...key].join(', ')})
    DO UPDATE SET (${names.join(', ')}) = (excluded.${names.join(', excluded.')}))`;
}

export function writeRows(table: Table, p: Parameters, stretch: Stretch): string[] {
  const rows = table.rows(stretch);
  if (rows.length === 0) return [];
  return [upsert(table, `SELECT namespace, worker, item.* FROM stream, ${p.rows(table.columns, rows)}`)];
}
