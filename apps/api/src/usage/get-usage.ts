import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import type { Usage, UsageParameters } from '#contracts';
import { UsageQueries, WorkerQueries } from '#store';
import type { Caller } from '../access/caller.js';
import { visibleNamespaces } from '../access/visible.js';

export class GetUsage extends Query<Usage> {
  constructor(
    readonly caller: Caller,
    readonly parameters: UsageParameters,
  ) {
    super();
  }
}

@QueryHandler(GetUsage)
export class GetUsageHandler implements IQueryHandler<GetUsage> {
  constructor(
    private readonly usage: UsageQueries,
    private readonly workers: WorkerQueries,
  ) {}

  async execute({ caller, parameters: { namespace, ...filter } }: GetUsage): Promise<Usage> {
    const namespaces = await visibleNamespaces(caller, namespace, this.workers);
    return { items: await this.usage.list({ ...filter, namespaces }) };
  }
}
