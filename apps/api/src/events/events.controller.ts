import { Controller, Headers, Param, Query, Res } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import type { FastifyReply } from 'fastify';
import {
  EventId,
  type EventView,
  type HistoryParameters,
  type Page,
  ROUTES,
  type StreamParameters,
  WorkerPath,
} from '#contracts';
import { WhoAsks } from '../access/access.guard.js';
import type { Caller } from '../access/caller.js';
import { parse, Serves } from '../http/route.js';
import { closeSignal, Streams } from '../http/streams.js';
import { FollowEvents, type Following } from './follow-events.js';
import { ListHistory } from './list-history.js';

const KEEP_ALIVE_MS = 10_000;

async function* messages({ from, batches }: Following, resumed: boolean): AsyncGenerator<string> {
  // An ID without data raises no event, yet lets a client that is cut off before the first one resume.
  yield `retry: 1000\n${resumed ? '' : `id: ${from}\n`}\n`;
  let sentAt = performance.now();
  for await (const events of batches) {
    // By the clock and not for each empty batch, which would tell when a hidden namespace is busy.
    if (events.length === 0 && performance.now() - sentAt < KEEP_ALIVE_MS) continue;
    yield events.map((event) => `id: ${event.id}\ndata: ${JSON.stringify(event)}\n\n`).join('') || ':\n\n';
    sentAt = performance.now();
  }
}

@Controller()
export class EventsController {
  constructor(
    private readonly queries: QueryBus,
    private readonly streams: Streams,
  ) {}

  @Serves(ROUTES.listHistory)
  history(
    @WhoAsks() caller: Caller,
    @Param({ schema: WorkerPath }) path: WorkerPath,
    @Query({ schema: ROUTES.listHistory.query }) parameters: HistoryParameters,
  ): Promise<Page<EventView>> {
    return this.queries.execute(new ListHistory(caller, path, parameters));
  }

  @Serves(ROUTES.streamEvents)
  async stream(
    @WhoAsks() caller: Caller,
    @Query({ schema: ROUTES.streamEvents.query }) { namespace }: StreamParameters,
    @Headers('last-event-id') header: string | undefined,
    @Res() reply: FastifyReply,
  ): Promise<void> {
    const last = header ? parse(EventId, header, 'Last-Event-ID') : undefined;
    const following = await this.queries.execute(
      new FollowEvents(caller, namespace, last, closeSignal(reply)),
    );
    const headers = { 'content-type': 'text/event-stream', 'x-accel-buffering': 'no' };
    await this.streams.send(reply, headers, messages(following, last !== undefined));
  }
}
