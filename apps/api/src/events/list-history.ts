import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import {
  DEFAULT_LIMIT,
  type EventView,
  type HistoryParameters,
  type Page,
  type WorkerPath,
} from '#contracts';
import { EventQueries, WorkerQueries } from '#store';
import type { Caller } from '../access/caller.js';
import { unknownWorker } from '../workers/known-worker.js';
import { viewEvent } from './event-view.js';

export class ListHistory extends Query<Page<EventView>> {
  constructor(
    readonly caller: Caller,
    readonly path: WorkerPath,
    readonly parameters: HistoryParameters,
  ) {
    super();
  }
}

@QueryHandler(ListHistory)
export class ListHistoryHandler implements IQueryHandler<ListHistory> {
  constructor(
    private readonly events: EventQueries,
    private readonly workers: WorkerQueries,
  ) {}

  async execute({ caller, path, parameters }: ListHistory): Promise<Page<EventView>> {
    const { limit = DEFAULT_LIMIT, cursor, order, ...filter } = parameters;
    const { items, nextCursor } = await this.events.history(path, filter, { limit, cursor, order });
    if (items.length === 0 && !(await this.workers.has(path))) throw unknownWorker(path);
    return { items: await Promise.all(items.map((item) => viewEvent(caller, item))), nextCursor };
  }
}
