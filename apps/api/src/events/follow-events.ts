import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import type { EventView } from '#contracts';
import { EventQueries } from '#store';
import { requireNamespace } from '../access/access.guard.js';
import type { Caller } from '../access/caller.js';
import { InvalidRequest } from '../http/problems.js';
import { EventFeed } from './event-feed.js';
import { viewEvent } from './event-view.js';

export interface Following {
  /** The position after which the batches start. */
  from: number;
  batches: AsyncGenerator<EventView[]>;
}

export class FollowEvents extends Query<Following> {
  constructor(
    readonly caller: Caller,
    readonly namespace: string | undefined,
    readonly lastEventId: string | undefined,
    readonly signal: AbortSignal,
  ) {
    super();
  }
}

@QueryHandler(FollowEvents)
export class FollowEventsHandler implements IQueryHandler<FollowEvents> {
  constructor(
    private readonly events: EventQueries,
    private readonly feed: EventFeed,
  ) {}

  async execute(query: FollowEvents): Promise<Following> {
    const head = await this.events.head();
    const from = Number(query.lastEventId ?? head);
    // As after the database was restored. To wait for that position would skip events without a word.
    if (from > head)
      throw new InvalidRequest([{ path: ['Last-Event-ID'], message: 'is past the end of the log' }]);
    return { from, batches: this.visible(query, from) };
  }

  private async *visible(
    { caller, namespace, signal }: FollowEvents,
    from: number,
  ): AsyncGenerator<EventView[]> {
    for await (const batch of this.feed.read(from, namespace, signal)) {
      await (namespace === undefined ? caller.confirm() : requireNamespace(caller, namespace));
      const seen = await Promise.all(batch.map(({ row }) => caller.sees(row.namespace)));
      yield Promise.all(batch.filter((_item, index) => seen[index]).map((item) => viewEvent(caller, item)));
    }
  }
}
