import { type DataSource, EntitySchema } from 'typeorm';
import type { AuditAction, AuditOutcome } from '#contracts';
import { type DatabaseOptions, openDatabase } from '../database/database.js';
import type { EventRow } from '../log/event-row.js';
import { AUDIT } from '../projections/audit.js';

export const EventTable = new EntitySchema<EventRow>({
  name: 'events',
  columns: {
    position: { type: 'bigint', primary: true },
    namespace: { type: 'text' },
    worker: { type: 'text' },
    version: { type: 'integer' },
    type: { type: 'text' },
    schema_version: { type: 'integer' },
    build_id: { type: 'text', nullable: true },
    occurred_at: { type: 'timestamptz' },
    recorded_at: { type: 'timestamptz' },
    actor: { type: 'json' },
    data: { type: 'json' },
  },
});

export interface AuditTableRow {
  position: string;
  namespace: string;
  worker: string;
  at: Date;
  build_id: string | null;
  template: string | null;
  kind: string;
  name: string;
  action: AuditAction;
  outcome: AuditOutcome;
  error: string | null;
}

export const AuditTable = new EntitySchema<AuditTableRow>({
  name: AUDIT.name,
  columns: {
    namespace: { type: 'text' },
    worker: { type: 'text' },
    ...Object.fromEntries(
      Object.entries(AUDIT.columns).map(([name, [type]]) => [name, { type, primary: name === 'position' }]),
    ),
  },
});

/** The database with the tables that the query side maps. */
export function openDatabaseForQueries(options: DatabaseOptions): Promise<DataSource> {
  return openDatabase({ ...options, entities: [EventTable, AuditTable] });
}
