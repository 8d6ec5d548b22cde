import { type DomainEvent, readActor, readFact, UnreadableEvent } from '#contracts';

export interface EventRow {
  /** A bigint, which the driver gives as text. */
  position: string;
  namespace: string;
  worker: string;
  version: number;
  type: string;
  schema_version: number;
  build_id: string | null;
  occurred_at: Date;
  recorded_at: Date;
  actor: unknown;
  data: unknown;
}

export function readEvent(row: EventRow): DomainEvent {
  try {
    return {
      ...readFact(row.type, row.schema_version, row.data),
      version: row.version,
      buildID: row.build_id,
      occurredAt: row.occurred_at.getTime(),
      actor: readActor(row.actor),
    };
  } catch (error) {
    if (!(error instanceof UnreadableEvent)) throw error;
    throw new UnreadableEvent(
      `event ${row.position} of ${row.namespace}/${row.worker} cannot be read: ${error.message}`,
    );
  }
}
