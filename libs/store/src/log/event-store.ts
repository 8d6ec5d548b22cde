import type { DataSource } from 'typeorm';
import { parseKey, workerKey } from '#contracts';
import {
  type Attempt,
  type BuildFigures,
  INITIAL_STATE,
  type LatestChecks,
  STATE_VERSION,
  type WorkerState,
} from '#domain';
import { foldEvents } from '../projections/projection.js';
import {
  type ExecutorFence,
  type Append,
  appendStatement,
  type LeaderFence,
  refoldStatement,
} from './append-statement.js';
import { type EventRow, readEvent } from './event-row.js';
import { figuresStatement } from './figures-statement.js';

export const CLAIM_MS = 5000;

export interface Stream {
  state: WorkerState;
  /** Counts the claims so far. */
  turn: number;
  attempts: Attempt[];
  /** The intents that the leader last dispatched. */
  dispatch: number[];
}

export interface LoadedStream extends Stream {
  /** How much longer an executor has the stream; 0 when none does. */
  claimedForMs: number;
  /** No executor has taken the dispatched intents yet. */
  waiting: boolean;
  figures: BuildFigures[];
}

export interface Claim extends Stream {
  dispatchedAgoMs: number;
}

interface StreamRow {
  version: number;
  turn: number;
  attempts: Attempt[];
  /** The `cleared` columns hold the dispatch. */
  cleared: number[];
  state: WorkerState | null;
}

const FOLD = `LEFT JOIN workers w ON (w.namespace, w.worker, w.state_version) = (s.namespace, s.worker, ${STATE_VERSION})`;
const CLAIM_END = `clock_timestamp() + interval '${CLAIM_MS} ms'`;
const millis = (interval: string): string => `(extract(epoch FROM ${interval}) * 1000)::float8`;

/** The write side: streams, and the turns that the leader and the executors take on them. */
export class EventStore {
  constructor(private readonly database: DataSource) {}

  async load(key: string): Promise<LoadedStream> {
    const [row] = await this.query<
      StreamRow & { claimed_for: number; waiting: boolean; figures: BuildFigures[] | null }
    >(
      key,
      `SELECT s.version, turn, attempts, cleared, state, cleared_epoch IS NOT NULL AND cleared <> '{}' AS waiting,
         greatest(${millis('claimed_until - clock_timestamp()')}, 0) AS claimed_for,
         (SELECT builds FROM figures WHERE namespace = $1 AND worker = $2) AS figures
       FROM streams s ${FOLD} WHERE s.namespace = $1 AND s.worker = $2`,
    );
    if (!row)
      return {
        state: INITIAL_STATE,
        turn: 0,
        attempts: [],
        dispatch: [],
        claimedForMs: 0,
        waiting: false,
        figures: [],
      };
    const { claimed_for: claimedForMs, waiting, figures } = row;
    return { ...(await this.toStream(key, row)), claimedForMs, waiting, figures: figures ?? [] };
  }

  /** False, with nothing written, when the stream has moved on or the lease or claim is lost. */
  async append(append: Append, fence: LeaderFence | ExecutorFence): Promise<boolean> {
    if (append.before.version === 0) {
      await this.query(
        append.key,
        'INSERT INTO streams (namespace, worker) VALUES ($1, $2) ON CONFLICT DO NOTHING',
      );
    }
    const rows = await this.database.query<unknown[]>(...appendStatement(append, fence));
    return rows.length > 0;
  }

  /** For the API to show. Nothing is decided on these. */
  async showChecks(key: string, latest: LatestChecks): Promise<void> {
    const update = 'UPDATE streams SET latest_checks = $3 WHERE namespace = $1 AND worker = $2';
    await this.query(key, update, JSON.stringify(latest));
  }

  async showFigures(key: string, figures: readonly BuildFigures[], epoch: number): Promise<void> {
    await this.database.query(...figuresStatement(key, figures, epoch));
  }

  /** Takes the intents that the present leader has dispatched. A dispatch is good for one claim. */
  async claim(key: string): Promise<Claim | undefined> {
    const [row] = await this.query<StreamRow & { cleared_ago: number }>(
      key,
      `WITH s AS (
         UPDATE streams SET turn = turn + 1, claimed_until = ${CLAIM_END}, cleared_epoch = NULL
         WHERE namespace = $1 AND worker = $2 AND cleared <> '{}'
           AND cleared_epoch = (SELECT epoch FROM lease WHERE expires_at > clock_timestamp())
         RETURNING *)
       SELECT s.version, turn, attempts, cleared, state, ${millis('clock_timestamp() - cleared_at')} AS cleared_ago
       FROM s ${FOLD}`,
    );
    return row && { ...(await this.toStream(key, row)), dispatchedAgoMs: row.cleared_ago };
  }

  async extendClaim(key: string, turn: number): Promise<boolean> {
    const rows = await this.query(
      key,
      `WITH s AS (
         UPDATE streams SET claimed_until = ${CLAIM_END}
         WHERE namespace = $1 AND worker = $2 AND turn = $3 AND claimed_until > clock_timestamp() RETURNING turn)
       SELECT turn FROM s`,
      turn,
    );
    return rows.length > 0;
  }

  /** The streams that a new leader must load even if the cluster has nothing of them: unfinished, or with no good fold. */
  async unfinishedKeys(): Promise<string[]> {
    const rows = await this.database.query<
      { namespace: string; worker: string; state: WorkerState | null }[]
    >(`SELECT s.namespace, s.worker, CASE WHEN NOT present AND coalesce(json_array_length(builds), 0) = 0 THEN state END AS state
       FROM streams s ${FOLD} LEFT JOIN figures f ON (f.namespace, f.worker) = (s.namespace, s.worker)`);
    return rows
      .filter(
        ({ state }) => !state || state.templates.length + state.intents.length + state.copies.length > 0,
      )
      .map(({ namespace, worker }) => workerKey(namespace, worker));
  }

  /**
   * The stored fold is a shortcut. Where it is missing, behind or of another release, the events decide, and it is
   * stored anew: a stream at rest has no append that would do so.
   */
  private async toStream(key: string, row: StreamRow): Promise<Stream> {
    let state = row.state ?? INITIAL_STATE;
    if (state.version < row.version) {
      const rows = await this.query<EventRow>(
        key,
        'SELECT * FROM events WHERE namespace = $1 AND worker = $2 AND version > $3 AND version <= $4 ORDER BY version',
        state.version,
        row.version,
      );
      const stretch = foldEvents(state, rows.map(readEvent));
      await this.database.query(...refoldStatement(key, stretch));
      state = stretch.state;
    }
    return { state, turn: row.turn, attempts: row.attempts, dispatch: row.cleared };
  }

  private query<Row>(key: string, sql: string, ...rest: unknown[]): Promise<Row[]> {
    const { namespace, name } = parseKey(key);
    return this.database.query<Row[]>(sql, [namespace, name, ...rest]);
  }
}
