import { type DomainEvent, type JsonObject, parseKey, schemaVersionOf } from '#contracts';
import { type Attempt, place, project, STATE_VERSION, type WorkerState } from '#domain';
import { LOCKS, storable } from './database.js';

export const WAKE_CHANNEL = 'slipway_wake';

export interface Append {
  key: string;
  /** The state and turn that the events were decided on. */
  before: WorkerState;
  turn: number;
  events: readonly DomainEvent[];
  bodies?: ReadonlyMap<string, JsonObject>;
}

/** The observer appends under its lease, and says which intents may be carried out. */
export interface ObserverFence {
  epoch: number;
  cleared: readonly number[];
}

/** An actor appends under its claim, and thereby ends it. */
export interface ActorFence {
  attempts: readonly Attempt[];
  /** Tell the observer, which runs in another process. */
  notify: boolean;
}

class Parameters {
  readonly values: unknown[] = [];

  add(value: unknown, type: string): string {
    return `$${this.values.push(value)}::${type}`;
  }

  /** Rows as one array for each column, so that the statement's text does not depend on their number. */
  table<Row>(
    rows: readonly Row[],
    columns: Record<string, [type: string, value: (row: Row) => unknown]>,
  ): string {
    const arrays = Object.values(columns).map(([type, value]) => this.add(rows.map(value), `${type}[]`));
    return `unnest(${arrays.join(', ')}) AS item(${Object.keys(columns).join(', ')})`;
  }
}

const time = (at: number): string => new Date(at).toISOString();
const text = (value: string | null): string | null => value && storable(value);

function fenceClause(fence: ObserverFence | ActorFence, p: Parameters): { set: string; where: string } {
  if ('attempts' in fence) {
    return {
      set: `claimed_until = NULL, attempts = ${p.add(JSON.stringify(fence.attempts), 'json')}`,
      where: 'claimed_until IS NOT NULL',
    };
  }
  const epoch = p.add(fence.epoch, 'integer');
  return {
    // Emptying an expired claim is what refuses the late append of a frozen actor.
    set: `claimed_until = NULL, cleared = ${p.add(fence.cleared, 'integer[]')},
          cleared_epoch = ${epoch}, cleared_at = clock_timestamp()`,
    where: `(claimed_until IS NULL OR claimed_until < clock_timestamp())
            AND EXISTS (SELECT FROM lease WHERE epoch = ${epoch} AND expires_at > clock_timestamp())`,
  };
}

function writeClauses(
  { before, events, bodies = new Map<string, JsonObject>() }: Append,
  p: Parameters,
): string[] {
  const { state, opened, settled, checkpoints } = project(before, events);
  const stateVersion = p.add(STATE_VERSION, 'integer');
  const clauses = [
    // Positions are drawn under a lock that is held until the commit, so a cursor never skips one.
    `ordered AS MATERIALIZED (SELECT namespace, worker, pg_advisory_xact_lock(${LOCKS.eventOrder}) FROM stream)`,
    `appended AS (
      INSERT INTO events (namespace, worker, recorded_at, version, type, schema_version, build_id, occurred_at, actor, data)
      SELECT namespace, worker, clock_timestamp(), item.* FROM ordered, ${p.table(events, {
        version: ['integer', (event) => event.version],
        type: ['text', (event) => event.type],
        schema_version: ['integer', (event) => schemaVersionOf(event.type)],
        build_id: ['text', (event) => text(event.buildID)],
        occurred_at: ['timestamptz', (event) => time(event.occurredAt)],
        actor: ['json', (event) => JSON.stringify(event.actor)],
        data: ['json', (event) => JSON.stringify(event.data)],
      })} ORDER BY item.version
      RETURNING position, namespace, worker, version)`,
    `folded AS (
      INSERT INTO workers (namespace, worker, version, present, state_version, state, placements)
      SELECT namespace, worker, version, ${p.add(state.worker !== null, 'boolean')}, ${stateVersion},
        ${p.add(JSON.stringify(state), 'json')}, ${p.add(JSON.stringify(place(state)), 'json')} FROM stream
      ON CONFLICT (namespace, worker) DO UPDATE SET (version, present, state_version, state, placements) =
        (excluded.version, excluded.present, excluded.state_version, excluded.state, excluded.placements))`,
  ];
  if (bodies.size > 0) {
    // Under the same lock: two appends that store the same bodies in another order would deadlock.
    clauses.push(`stored AS (
      INSERT INTO bodies (digest, content) SELECT item.* FROM ordered, ${p.table([...bodies], {
        digest: ['text', ([digest]) => digest],
        content: ['json', ([, content]) => JSON.stringify(content)],
      })} ON CONFLICT DO NOTHING)`);
  }
  if (opened.length > 0) {
    clauses.push(`opened AS (
      INSERT INTO audit (position, namespace, worker, version, at, build_id, template, kind, name, action, cause, outcome, error)
      SELECT position, namespace, worker, item.* FROM appended JOIN ${p.table(opened, {
        version: ['integer', (row) => row.version],
        at: ['timestamptz', (row) => time(row.at)],
        build_id: ['text', (row) => text(row.buildID)],
        template: ['text', (row) => row.template],
        kind: ['text', (row) => row.kind],
        name: ['text', (row) => text(row.name)],
        action: ['text', (row) => row.action],
        cause: ['integer', (row) => row.cause],
        outcome: ['text', (row) => row.outcome],
        error: ['text', (row) => text(row.error)],
      })} USING (version))`);
  }
  if (settled.length > 0) {
    clauses.push(`settled AS (
      UPDATE audit SET outcome = item.outcome, error = item.error FROM stream, ${p.table(settled, {
        version: ['integer', (row) => row.version],
        outcome: ['text', (row) => row.outcome],
        error: ['text', (row) => text(row.error)],
      })}
      WHERE (audit.namespace, audit.worker, audit.version) = (stream.namespace, stream.worker, item.version))`);
  }
  if (checkpoints.length > 0) {
    clauses.push(`checkpointed AS (
      INSERT INTO checkpoints (namespace, worker, state_version, version, latest_at, state)
      SELECT namespace, worker, ${stateVersion}, item.* FROM stream, ${p.table(checkpoints, {
        version: ['integer', (checkpoint) => checkpoint.version],
        latest_at: ['timestamptz', (checkpoint) => time(checkpoint.latestAt)],
        state: ['json', (checkpoint) => JSON.stringify(checkpoint)],
      })})`);
  }
  return clauses;
}

/**
 * Fence, events and projections as one statement, which gives a row only if the fence held. A transaction of
 * several statements would let a frozen process keep the lock that orders all events.
 */
export function appendStatement(append: Append, fence: ObserverFence | ActorFence): [string, unknown[]] {
  const { key, before, turn, events } = append;
  const { namespace, name } = parseKey(key);
  const p = new Parameters();
  const { set, where } = fenceClause(fence, p);
  const stream = `stream AS (
    UPDATE streams SET version = ${p.add(before.version + events.length, 'integer')}, ${set}
    WHERE namespace = ${p.add(namespace, 'text')} AND worker = ${p.add(name, 'text')}
      AND version = ${p.add(before.version, 'integer')} AND turn = ${p.add(turn, 'integer')} AND ${where}
    RETURNING namespace, worker, version)`;
  const clauses = [stream, ...(events.length > 0 ? writeClauses(append, p) : [])];
  const notify =
    'notify' in fence && fence.notify ? `, pg_notify('${WAKE_CHANNEL}', namespace || '/' || worker)` : '';
  return [`WITH ${clauses.join(',\n')}\nSELECT version${notify} FROM stream`, p.values];
}
