import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import {
  DEFAULT_LIMIT,
  type Page,
  UnreadableEvent,
  type WorkersParameters,
  type WorkerView,
} from '#contracts';
import { INITIAL_STATE, viewWorker } from '#domain';
import { type FoldedWorker, WorkerQueries } from '#store';
import type { Caller } from '../access/caller.js';
import { seenBy, visibleNamespaces } from '../access/visible.js';

export class ListWorkers extends Query<Page<WorkerView>> {
  constructor(
    readonly caller: Caller,
    readonly parameters: WorkersParameters,
  ) {
    super();
  }
}

async function toView(caller: Caller, { fold, ...path }: FoldedWorker): Promise<WorkerView> {
  if (fold instanceof UnreadableEvent)
    return { ...viewWorker(path, INITIAL_STATE, []), present: true, unreadable: fold.message };
  const { state, placements, ...latest } = await seenBy(caller, path.namespace, fold);
  return viewWorker(path, state, placements, latest);
}

@QueryHandler(ListWorkers)
export class ListWorkersHandler implements IQueryHandler<ListWorkers> {
  constructor(private readonly workers: WorkerQueries) {}

  async execute({ caller, parameters }: ListWorkers): Promise<Page<WorkerView>> {
    const { namespace, name, includeDeleted, limit = DEFAULT_LIMIT, cursor, order } = parameters;
    const namespaces = await visibleNamespaces(caller, namespace, this.workers);
    const filter = { namespaces, name, includeDeleted: includeDeleted === 'true' };
    const { items, nextCursor } = await this.workers.list(filter, { limit, cursor, order });
    return { items: await Promise.all(items.map((item) => toView(caller, item))), nextCursor };
  }
}
