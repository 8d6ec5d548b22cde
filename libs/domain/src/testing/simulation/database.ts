import type { DomainEvent, JsonObject } from '#contracts';
import { auditAfter, type AuditRow } from '../../../../store/src/projections/audit.js';
import { foldEvents } from '../../../../store/src/projections/projection.js';
import type { BuildFigures } from '../../model/figures.js';
import type { Attempt } from '../../model/snapshot.js';
import { INITIAL_STATE, type WorkerState } from '../../model/state.js';

/** One stream with its projections. It is a value, so a backup is a reference to an earlier one. */
export interface Database {
  log: DomainEvent[];
  state: WorkerState;
  audit: AuditRow[];
  attempts: Attempt[];
  figures: BuildFigures[];
  bodies: ReadonlyMap<string, JsonObject>;
  /** As it was before its last append. */
  before?: Database;
}

export const EMPTY: Database = {
  log: [],
  state: INITIAL_STATE,
  audit: [],
  attempts: [],
  figures: [],
  bodies: new Map(),
};

export function append(database: Database, events: DomainEvent[], bodies = EMPTY.bodies): Database {
  if (events.length === 0) return database;
  const stretch = foldEvents(database.state, events);
  return {
    ...database,
    before: database,
    state: stretch.state,
    log: [...database.log, ...events],
    audit: auditAfter(database.audit, stretch),
    bodies: bodies.size > 0 ? new Map([...database.bodies, ...bodies]) : database.bodies,
  };
}

/** Every backup that could have been taken of it, the newest first. */
export function backupsOf({ before }: Database): Database[] {
  return before ? [before, ...backupsOf(before)] : [];
}
