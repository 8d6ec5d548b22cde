import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import { type AuditEntry, type AuditParameters, DEFAULT_LIMIT, type Page } from '#contracts';
import { AuditQueries, WorkerQueries } from '#store';
import type { Caller } from '../access/caller.js';
import { mayReadContent, visibleNamespaces } from '../access/visible.js';
import { WITHHELD } from '../access/withhold.js';

export class ListAudit extends Query<Page<AuditEntry>> {
  constructor(
    readonly caller: Caller,
    readonly parameters: Omit<AuditParameters, 'format'>,
  ) {
    super();
  }
}

async function asSeenBy(caller: Caller, entry: AuditEntry): Promise<AuditEntry> {
  if (await mayReadContent(caller, entry.namespace, entry.resource)) return entry;
  return { ...entry, diff: [], error: entry.error && WITHHELD, redacted: true };
}

@QueryHandler(ListAudit)
export class ListAuditHandler implements IQueryHandler<ListAudit> {
  constructor(
    private readonly audit: AuditQueries,
    private readonly workers: WorkerQueries,
  ) {}

  async execute({ caller, parameters }: ListAudit): Promise<Page<AuditEntry>> {
    const { namespace, limit = DEFAULT_LIMIT, cursor, order, ...filter } = parameters;
    const namespaces = await visibleNamespaces(caller, namespace, this.workers);
    const { items, nextCursor } = await this.audit.list({ ...filter, namespaces }, { limit, cursor, order });
    return { items: await Promise.all(items.map((entry) => asSeenBy(caller, entry))), nextCursor };
  }
}
