import { Inject, Injectable } from '@nestjs/common';
import type { Decision, Snapshot } from '#domain';
import { type Logger, LOGGER } from '#platform';
import { LeaderScope } from '../runtime/leader-scope.js';
import { type ControllerOptions, OPTIONS } from '../runtime/options.js';
import { WorkQueue } from '../workqueue/work-queue.js';
import { TemporalAnswers } from './answers.js';
import { Poller, type PollerHost } from './poller.js';
import { type ReadingSource, WorkerReadings } from './worker-readings.js';

/** What Temporal has said about each worker, kept as fresh as the worker's last decision needs it. */
@Injectable()
export class TemporalCache {
  private readonly workers = new Map<string, WorkerReadings>();
  private readonly periods: ReadingSource['periods'];
  private readonly poller: Poller;

  constructor(
    private readonly scope: LeaderScope,
    private readonly answers: TemporalAnswers,
    private readonly queue: WorkQueue,
    @Inject(OPTIONS) private readonly options: ControllerOptions,
    @Inject(LOGGER) logger: Logger,
  ) {
    const { temporalPollInterval: poll, temporalResyncInterval: resync, wakePollInterval: wake } = options;
    this.periods = { poll, wake, resync, idle: 4 * resync, rare: 8 * resync, seldom: 120 * resync };
    const host: PollerHost = {
      list: (key, endpoint) => answers.list(key, endpoint),
      described: (key, endpoint) => this.workers.get(key)?.description(endpoint),
      hint: (key) => this.invalidate(key),
    };
    this.poller = new Poller(host, poll, logger, scope.signal);
  }

  readings(key: string, now: number): Snapshot['readings'] {
    return this.workers.get(key)?.readings(now) ?? new Map();
  }

  /** Fetches what the decision lacked, and goes on asking what it used. */
  follow(key: string, { needs, dispatch }: Decision): void {
    if (this.options.statusSource !== 'temporal') return;
    const readings =
      this.workers.get(key) ??
      new WorkerReadings(this.scope, {
        ask: (question, sent) => this.answers.answer(key, question, sent),
        changed: () => this.queue.resume(key),
        periods: this.periods,
      });
    readings.follow(needs, dispatch.length > 0);
    if (readings.size > 0) this.workers.set(key, readings);
    else this.workers.delete(key);
    this.poller.follow(key, readings.endpoints());
  }

  invalidate(key: string): void {
    this.workers.get(key)?.invalidate();
  }
}
