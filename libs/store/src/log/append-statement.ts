import { type DomainEvent, type JsonObject, parseKey, schemaVersionOf } from '#contracts';
import type { Attempt, WorkerState } from '#domain';
import { LOCKS } from '../database/database.js';
import { type Columns, Parameters } from '../database/rows.js';
import { WAKE_CHANNEL } from '../database/wake-ups.js';
import { FOLDS, PROJECTIONS } from '../projections/all.js';
import { foldEvents, type Stretch } from '../projections/projection.js';

export interface Append {
  key: string;
  /** The state and turn that the events were decided on. */
  before: WorkerState;
  turn: number;
  events: readonly DomainEvent[];
  bodies?: ReadonlyMap<string, JsonObject>;
}

/** The leader appends under its lease, and says which intents may be carried out. */
export interface LeaderFence {
  epoch: number;
  dispatch: readonly number[];
}

/** An executor appends under its claim, and thereby ends it. */
export interface ExecutorFence {
  attempts: readonly Attempt[];
  /** Tell the leader, which runs in another process. */
  notify: boolean;
}

const EVENT: Columns<DomainEvent> = {
  version: ['integer', (event) => event.version],
  type: ['text', (event) => event.type],
  schema_version: ['integer', (event) => schemaVersionOf(event.type)],
  build_id: ['text', (event) => event.buildID],
  occurred_at: ['timestamptz', (event) => event.occurredAt],
  actor: ['json', (event) => event.actor],
  data: ['json', (event) => event.data],
};

const BODY: Columns<[string, JsonObject]> = {
  digest: ['text', ([digest]) => digest],
  content: ['json', ([, content]) => content],
};

function fenceClause(fence: LeaderFence | ExecutorFence, p: Parameters): { set: string; where: string } {
  if ('attempts' in fence) {
    return {
      set: `claimed_until = NULL, attempts = ${p.add(JSON.stringify(fence.attempts), 'json')}`,
      where: 'claimed_until IS NOT NULL',
    };
  }
  const epoch = p.add(fence.epoch, 'integer');
  return {
    // Emptying an expired claim is what refuses the late append of a frozen executor.
    set: `claimed_until = NULL, cleared = ${p.add(fence.dispatch, 'integer[]')},
          cleared_epoch = ${epoch}, cleared_at = clock_timestamp()`,
    where: `(claimed_until IS NULL OR claimed_until < clock_timestamp())
            AND EXISTS (SELECT FROM lease WHERE epoch = ${epoch} AND expires_at > clock_timestamp())`,
  };
}

function writeClauses({ before, events, bodies }: Append, p: Parameters): string[] {
  const clauses = [
    // Positions are drawn under a lock that is held until the commit, so a cursor never skips one.
    `ordered AS MATERIALIZED (SELECT namespace, worker, pg_advisory_xact_lock(${LOCKS.eventOrder}) FROM stream)`,
    `appended AS (
      INSERT INTO events (namespace, worker, recorded_at, ${Object.keys(EVENT).join(', ')})
      SELECT namespace, worker, clock_timestamp(), item.* FROM ordered, ${p.items(EVENT, events)} ORDER BY item.version
      RETURNING position, namespace, worker, version)`,
  ];
  if (bodies?.size) {
    // Under the same lock: two appends that store the same bodies in another order would deadlock.
    clauses.push(`stored AS (
      INSERT INTO bodies (digest, content) SELECT item.* FROM ordered, ${p.items(BODY, [...bodies])} ON CONFLICT DO NOTHING)`);
  }
  const stretch = foldEvents(before, events);
  return [...clauses, ...PROJECTIONS.flatMap((projection) => projection.write(p, stretch))];
}

/**
 * Fence, events and projections as one statement, which gives a row only if the fence held. A transaction of
 * several statements would let a frozen process keep the lock that orders all events.
 */
export function appendStatement(append: Append, fence: LeaderFence | ExecutorFence): [string, unknown[]] {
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

/**
 * Stores the folds of events that are in the log already, unless the stream has moved on. It needs no fence: an append
 * that races with it began with a load or a claim, which has stored the same rows.
 */
export function refoldStatement(key: string, stretch: Stretch): [string, unknown[]] {
  const { namespace, name } = parseKey(key);
  const p = new Parameters();
  const stream = `stream AS (
    SELECT namespace, worker FROM streams WHERE namespace = ${p.add(namespace, 'text')} AND worker = ${p.add(name, 'text')}
      AND version = ${p.add(stretch.state.version, 'integer')} FOR UPDATE)`;
  const clauses = [stream, ...FOLDS.flatMap((projection) => projection.write(p, stretch))];
  return [`WITH ${clauses.join(',\n')}\nSELECT FROM stream`, p.values];
}
