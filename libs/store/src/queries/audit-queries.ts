import type { DataSource, SelectQueryBuilder } from 'typeorm';
import {
  type AuditEntry,
  type AuditParameters,
  describeCommand,
  Kinds,
  type Page,
  UnreadableEvent,
} from '#contracts';
import type { EventRow } from '../log/event-row.js';
import { tryReadEvent } from './event-queries.js';
import { pageRows, type Paging, toPage, whereEqual } from './paging.js';
import { AUDIT_TIME_INDEX, wherePeriod } from './period.js';
import { AuditTable, type AuditTableRow } from './tables.js';

export type AuditFilter = Omit<AuditParameters, keyof Paging | 'format' | 'namespace'> & {
  /** Absent for all. */
  namespaces?: readonly string[];
};

type IntentRow = EventRow & { cause: string | null };

/** The part of an entry that only its event has. */
function detailsOf(
  row: AuditTableRow,
  eventRow: EventRow | undefined,
): Pick<AuditEntry, 'resource' | 'reason' | 'actor' | 'diff'> {
  const read = eventRow && tryReadEvent(eventRow);
  const event = read instanceof UnreadableEvent ? undefined : read;
  const { kind, name } = row;
  if (event?.type === 'ActionIntended') return { ...event.data, actor: event.actor };
  if (event?.type === 'CommandHandled') {
    const resource = { apiVersion: Kinds.WorkerCommand.apiVersion, kind, name };
    return { resource, reason: describeCommand(event.data), actor: event.actor, diff: [] };
  }
  const reason = `Event ${row.position} cannot be read.`;
  return {
    resource: { apiVersion: '', kind, name },
    reason,
    actor: { source: 'slipway', name: null },
    diff: [],
  };
}

function toEntry(row: AuditTableRow, intentRow: IntentRow | undefined): AuditEntry {
  const { resource, reason, actor, diff } = detailsOf(row, intentRow);
  return {
    id: row.position,
    at: row.at.toISOString(),
    namespace: row.namespace,
    worker: row.worker || null,
    buildID: row.build_id,
    template: row.template,
    resource,
    action: row.action,
    outcome: row.outcome,
    reason,
    causeEventId: intentRow?.cause ?? null,
    actor,
    diff,
    error: row.error,
    redacted: false,
  };
}

export class AuditQueries {
  constructor(private readonly database: DataSource) {}

  async list(filter: AuditFilter, paging: Paging): Promise<Page<AuditEntry>> {
    const { namespaces, worker, buildID, template, kind, name, action, outcome } = filter;
    if (namespaces?.length === 0) return { items: [], nextCursor: null };
    const query = this.database.createQueryBuilder(AuditTable, 'audit');
    if (namespaces) query.andWhere('audit.namespace IN (:...namespaces)', { namespaces });
    const namespace = namespaces?.length === 1 ? namespaces[0] : undefined;
    const values = { worker, build_id: buildID, template, kind, name, action, outcome };
    whereEqual(query, values);
    await this.narrow(query, { namespace, ...values });
    await wherePeriod(this.database, query, AUDIT_TIME_INDEX, filter);
    const rows = await pageRows(query, 'position', paging.cursor, paging);
    const { items, nextCursor } = toPage(rows, paging.limit, (row) => row.position);
    const intents = await this.intents(items.map((row) => row.position));
    return { items: items.map((row) => toEntry(row, intents.get(row.position))), nextCursor };
  }

  /**
   * The planner takes a frequent value to be spread evenly, and so reads from one end of the table until it has a
   * page. For a value that came into use late, that is most of the table; this tells it where each value starts and ends.
   */
  private async narrow(
    query: SelectQueryBuilder<AuditTableRow>,
    values: Record<string, string | undefined>,
  ): Promise<void> {
    const given = Object.entries(values).filter(([, value]) => value !== undefined);
    if (given.length === 0) return;
    // Not `=`, which would let it make the same choice here.
    const edges = (operator: string, direction: string): string[] =>
      given.map(
        ([column], i) =>
          `(SELECT position FROM audit WHERE ${column} ${operator} $${i + 1} ORDER BY ${column} ${direction}, position ${direction} LIMIT 1)`,
      );
    const [span] = await this.database.query<{ lowest: string | null; highest: string | null }[]>(
      `SELECT greatest(${edges('>=', 'ASC').join()}) AS lowest, least(${edges('<=', 'DESC').join()}) AS highest`,
      given.map(([, value]) => value),
    );
    query.andWhere('audit.position BETWEEN :lowest AND :highest', span);
  }

  private async intents(positions: string[]): Promise<Map<string, IntentRow>> {
    if (positions.length === 0) return new Map();
    const rows = await this.database.query<IntentRow[]>(
      `SELECT intent.*, (
         SELECT position FROM events cause
         WHERE (cause.namespace, cause.worker, cause.version) = (audit.namespace, audit.worker, audit.cause)) AS cause
       FROM audit JOIN events intent USING (position) WHERE position = ANY($1)`,
      [positions],
    );
    return new Map(rows.map((row) => [row.position, row]));
  }
}
