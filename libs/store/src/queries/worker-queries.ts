import type { DataSource, SelectQueryBuilder, ObjectLiteral } from 'typeorm';
import { type Page, parseKey, UnreadableEvent, workerKey, type WorkerPath } from '#contracts';
import {
  type BuildFigures,
  evolve,
  INITIAL_STATE,
  type Latest,
  type LatestChecks,
  place,
  type Placement,
  STATE_VERSION,
  type WorkerState,
} from '#domain';
import { storable } from '../database/rows.js';
import { type EventRow, readEvent } from '../log/event-row.js';
import { selectPlacements } from '../projections/placements.js';
import { type Paging, toPage, UnknownCursor, whereEqual } from './paging.js';
import { blocksOf, streamTimeIndex } from './period.js';

export interface WorkerFilter {
  /** Absent for all. */
  namespaces?: readonly string[];
  name?: string;
  includeDeleted: boolean;
}

export interface PlacedState extends Latest {
  state: WorkerState;
  /** In no order. */
  placements: Placement[];
}

export interface FoldedWorker extends WorkerPath {
  fold: PlacedState | UnreadableEvent;
}

interface StreamRow extends WorkerPath {
  state: WorkerState | null;
  checks: LatestChecks | null;
  figures: BuildFigures[] | null;
  placements: Placement[];
}

function cursorOf({ namespace, name }: WorkerPath): string {
  return Buffer.from(workerKey(namespace, name)).toString('base64url');
}

function readCursor(cursor: string): WorkerPath {
  const path = parseKey(storable(Buffer.from(cursor, 'base64url').toString()));
  if (cursorOf(path) !== cursor) throw new UnknownCursor();
  return path;
}

/** Workers' states and placements, from the stored folds where those are good and otherwise from the events. */
export class WorkerQueries {
  constructor(private readonly database: DataSource) {}

  async namespaces(): Promise<string[]> {
    const rows = await this.database.query<{ namespace: string }[]>('SELECT DISTINCT namespace FROM streams');
    return rows.map(({ namespace }) => namespace);
  }

  async has({ namespace, name }: WorkerPath): Promise<boolean> {
    const rows = await this.database.query<unknown[]>(
      'SELECT FROM streams WHERE namespace = $1 AND worker = $2 AND version > 0',
      [namespace, name],
    );
    return rows.length > 0;
  }

  async list(filter: WorkerFilter, { limit, cursor, order }: Paging): Promise<Page<FoldedWorker>> {
    const { namespaces, name, includeDeleted } = filter;
    const direction = order === 'asc' ? 'ASC' : 'DESC';
    const query = this.streams()
      .orderBy({ 'stream.namespace': direction, 'stream.worker': direction })
      .limit(limit + 1);
    whereEqual(query, { worker: name });
    if (namespaces) query.andWhere('stream.namespace = ANY(:namespaces)', { namespaces });
    if (!includeDeleted) query.andWhere('fold.present IS NOT FALSE');
    if (cursor !== undefined) {
      const beyond = order === 'asc' ? '>' : '<';
      query.andWhere(`(stream.namespace, stream.worker) ${beyond} (:namespace, :name)`, readCursor(cursor));
    }
    const page = toPage(await query.getRawMany<StreamRow>(), limit, cursorOf);
    const items: FoldedWorker[] = [];
    for (const row of page.items) {
      const fold = await this.foldOf(row).catch((error: unknown) => {
        if (error instanceof UnreadableEvent) return error;
        throw error;
      });
      if (includeDeleted || fold instanceof UnreadableEvent || fold.state.worker) {
        items.push({ namespace: row.namespace, name: row.name, fold });
      }
    }
    return { items, nextCursor: page.nextCursor };
  }

  /** The fold of what had occurred by `at`, or of everything; `undefined` for a worker that was never seen. */
  async get({ namespace, name }: WorkerPath, at?: number): Promise<PlacedState | undefined> {
    const query = this.streams();
    whereEqual(query, { namespace, worker: name });
    const row = await query.getRawOne<StreamRow>();
    return row && this.foldOf(row, at);
  }

  /** One statement, so that the placements are those of the state. */
  private streams(): SelectQueryBuilder<ObjectLiteral> {
    return this.database
      .createQueryBuilder()
      .select('stream.namespace, stream.worker AS name, stream.latest_checks AS checks, fold.state')
      .addSelect(selectPlacements('fold'), 'placements')
      .addSelect(
        '(SELECT builds FROM figures f WHERE (f.namespace, f.worker) = (stream.namespace, stream.worker))',
        'figures',
      )
      .from('streams', 'stream')
      .leftJoin(
        'workers',
        'fold',
        '(fold.namespace, fold.worker, fold.version, fold.state_version) = ' +
          `(stream.namespace, stream.worker, stream.version, ${STATE_VERSION})`,
      )
      .where(`stream.worker <> '' AND stream.version > 0`);
  }

  private async foldOf(
    { state: stored, placements, checks, figures, ...path }: StreamRow,
    at?: number,
  ): Promise<PlacedState> {
    const latest =
      at === undefined ? { latestChecks: checks ?? undefined, figures: figures ?? undefined } : {};
    if (stored && stored.latestAt <= (at ?? Infinity)) return { state: stored, placements, ...latest };
    const state = await this.replay(path, at);
    return { state, placements: place(state), ...latest };
  }

  private async replay({ namespace, name }: WorkerPath, at?: number): Promise<WorkerState> {
    const moment = at === undefined ? 'infinity' : new Date(at);
    const [checkpoint] = await this.database.query<{ state: WorkerState }[]>(
      `SELECT state FROM checkpoints WHERE namespace = $1 AND worker = $2 AND latest_at <= $3 AND state_version = $4
       ORDER BY latest_at DESC, version DESC LIMIT 1`,
      [namespace, name, moment, STATE_VERSION],
    );
    let state = checkpoint?.state ?? INITIAL_STATE;
    // An event may be recorded long after it occurred, so any later block can hold one that counts.
    const index = streamTimeIndex(namespace, name);
    const blocks = await blocksOf(this.database, index, { until: at === undefined ? undefined : at + 1 });
    for (const block of blocks) {
      const end = (block + 1) * index.blockSize;
      if (end <= state.version + 1) continue;
      const rows = await this.database.query<EventRow[]>(
        `SELECT * FROM events WHERE namespace = $1 AND worker = $2 AND occurred_at <= $3
         AND version >= $4 AND version < $5 ORDER BY version`,
        [namespace, name, moment, Math.max(state.version + 1, block * index.blockSize), end],
      );
      state = rows.map(readEvent).reduce(evolve, state);
    }
    return state;
  }
}
