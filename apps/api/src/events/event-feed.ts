import { EventEmitter, once } from 'node:events';
import { Inject, Injectable } from '@nestjs/common';
import { FaultLog, LOGGER, type Logger, sleep } from '#platform';
import { EventQueries, type LoggedEvent } from '#store';

const POLL_MS = 100;
const BATCH = 500;
const IDLE_MS = 5000;

interface Batch {
  after: number;
  upTo: number;
  events: LoggedEvent[];
}

/**
 * The log as it grows. One poller serves every reader that has caught up, and runs only while there are
 * readers. A reader that is behind reads the table itself, so nothing is ever queued for it.
 */
@Injectable()
export class EventFeed {
  private readonly grown = new EventEmitter().setMaxListeners(0);
  private readonly faults: FaultLog;
  private latest: Batch = { after: 0, upTo: 0, events: [] };
  /** How often the log has become shorter, as a restore makes it. Each time ends every reader. */
  private rewinds = 0;
  private readers = 0;
  private polling = false;

  constructor(
    private readonly events: EventQueries,
    @Inject(LOGGER) logger: Logger,
  ) {
    this.faults = new FaultLog(logger, 'following the event log');
  }

  /** The events after a position. An empty batch comes whenever nothing has happened for a while. */
  async *read(
    from: number,
    namespace: string | undefined,
    signal: AbortSignal,
  ): AsyncGenerator<LoggedEvent[]> {
    this.readers++;
    if (!this.polling) void this.poll();
    try {
      const { rewinds } = this;
      for (let position = from; !signal.aborted && rewinds === this.rewinds;) {
        const { after, upTo, events } = this.latest;
        if (position >= upTo) {
          if (!(await this.waitForMore(signal))) yield [];
        } else if (position >= after) {
          yield events.filter(
            ({ row }) => Number(row.position) > position && (namespace ?? row.namespace) === row.namespace,
          );
          position = upTo;
        } else {
          const next = Math.min(position + BATCH, after);
          yield await this.events.between(position, next, namespace);
          position = next;
        }
      }
    } finally {
      this.readers--;
    }
  }

  private async waitForMore(signal: AbortSignal): Promise<boolean> {
    const done = new AbortController();
    const stop = (): void => done.abort();
    const timer = setTimeout(stop, IDLE_MS);
    signal.addEventListener('abort', stop);
    try {
      await once(this.grown, 'batch', { signal: done.signal });
      return true;
    } catch {
      return false;
    } finally {
      clearTimeout(timer);
      signal.removeEventListener('abort', stop);
    }
  }

  private async poll(): Promise<void> {
    this.polling = true;
    while (this.readers > 0) {
      try {
        const upTo = await this.events.head();
        if (upTo !== this.latest.upTo) {
          if (upTo < this.latest.upTo) this.rewinds++;
          const after = Math.min(Math.max(this.latest.upTo, upTo - BATCH), upTo);
          this.latest = { after, upTo, events: await this.events.between(after, upTo) };
          this.grown.emit('batch');
        }
        this.faults.recovered();
      } catch (error) {
        this.faults.failed(error);
      }
      await sleep(POLL_MS);
    }
    this.polling = false;
  }
}
