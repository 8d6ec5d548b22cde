import type { DomainEvent, JsonObject } from '#contracts';
import type { Attempt } from '../../decide/retry.js';
import { type AuditRow, project } from '../../state/project.js';
import { INITIAL_STATE, type WorkerState } from '../../state/state.js';

/** One stream with its projections. It is a value, so a backup is a reference to an earlier one. */
export interface Database {
  log: DomainEvent[];
  state: WorkerState;
  audit: AuditRow[];
  attempts: Attempt[];
  bodies: ReadonlyMap<string, JsonObject>;
  /** As it was before its last append. */
  before?: Database;
}

export const EMPTY: Database = { log: [], state: INITIAL_STATE, audit: [], attempts: [], bodies: new Map() };

export function append(database: Database, events: DomainEvent[], bodies = EMPTY.bodies): Database {
  if (events.length === 0) return database;
  const { state, opened, settled } = project(database.state, events);
  const audit = database.audit.map((row) => {
    const result = settled.find(({ version }) => version === row.version);
    return result ? { ...row, ...result } : row;
  });
  return {
    ...database,
    before: database,
    state,
    log: [...database.log, ...events],
    audit: [...audit, ...opened],
    bodies: bodies.size > 0 ? new Map([...database.bodies, ...bodies]) : database.bodies,
  };
}

/** Every backup that could have been taken of it, the newest first. */
export function backupsOf({ before }: Database): Database[] {
  return before ? [before, ...backupsOf(before)] : [];
}
