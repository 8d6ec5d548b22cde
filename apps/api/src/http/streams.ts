import { once } from 'node:events';
import type { OutgoingHttpHeaders, ServerResponse } from 'node:http';
import { Inject, Injectable } from '@nestjs/common';
import type { FastifyReply } from 'fastify';
import { Counter, Gauge, Registry } from 'prom-client';
import { LOGGER, type Logger, within } from '#platform';
import { type ApiOptions, OPTIONS } from '../options.js';

/** Aborts when the client has gone. */
export function closeSignal({ raw }: FastifyReply): AbortSignal {
  const closed = new AbortController();
  if (raw.destroyed) closed.abort();
  raw.once('close', () => closed.abort());
  return closed.signal;
}

/** Sends answers of any length at the client's own pace, so that a slow one holds no more than a chunk. */
@Injectable()
export class Streams {
  private readonly open: Gauge;
  private readonly dropped: Counter;

  constructor(
    @Inject(OPTIONS) private readonly options: ApiOptions,
    @Inject(LOGGER) private readonly logger: Logger,
    registry: Registry,
  ) {
    const registers = [registry];
    this.open = new Gauge({
      name: 'slipway_api_streams',
      help: 'Open event streams and exports.',
      registers,
    });
    this.dropped = new Counter({
      name: 'slipway_api_streams_dropped_total',
      help: 'Clients that were dropped because they stopped reading.',
      registers,
    });
  }

  async send(
    reply: FastifyReply,
    headers: OutgoingHttpHeaders,
    chunks: AsyncGenerator<string>,
  ): Promise<void> {
    // Until there is a first chunk, a failure can still be answered as a problem.
    const first = await chunks.next();
    const response = reply.hijack().raw;
    const signal = closeSignal(reply);
    response.writeHead(200, { ...(reply.getHeaders() as OutgoingHttpHeaders), ...headers }).flushHeaders();
    this.open.inc();
    try {
      if (reply.request.method !== 'HEAD') {
        if (!first.done) await this.write(response, first.value, signal);
        for await (const chunk of chunks) await this.write(response, chunk, signal);
      }
      response.end();
    } catch (error) {
      if (!signal.aborted) this.logger.info({ error }, 'a stream was cut off');
      // Not `end`, with which a partial export would pass for a whole one.
      response.destroy();
    } finally {
      this.open.dec();
    }
  }

  private async write(response: ServerResponse, chunk: string, signal: AbortSignal): Promise<void> {
    signal.throwIfAborted();
    if (response.write(chunk)) return;
    try {
      await within(this.options.sendTimeout, once(response, 'drain', { signal }));
    } catch (error) {
      if (!signal.aborted) this.dropped.inc();
      throw new Error('the client stopped reading', { cause: error });
    }
  }
}
