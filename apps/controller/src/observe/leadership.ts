import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { Inject, Injectable } from '@nestjs/common';
import { CommandBus } from '@nestjs/cqrs';
import { UnreadableEvent } from '#contracts';
import type { Settings } from '#domain';
import { Discovery, hasStatus, KubeClient } from '#kube';
import { FaultLog, type Logger, LOGGER, within } from '#platform';
import { EventStore, Lease, LEASE_MS, LEASE_RELEASED, listenForWakeUps } from '#store';
import { Metrics } from '../health/metrics.js';
import { type ControllerOptions, OPTIONS, SETTINGS } from '../options.js';
import { TemporalAnswers } from './answers.js';
import type { Result } from './due-keys.js';
import { ObserveWorker } from './observe-worker.js';
import { Term } from './term.js';

const RENEW_MS = 1000;

/** Stands for election, and runs a term for as long as this replica holds the lease. */
@Injectable()
export class Leadership {
  private readonly holder = `${hostname()}/${randomUUID()}`;
  private readonly stopping = new AbortController();
  private readonly database: FaultLog;
  private term: Term | undefined;
  private renewal: NodeJS.Timeout | undefined;
  private expiry: NodeJS.Timeout | undefined;
  private standing: Promise<void> | undefined;

  constructor(
    private readonly lease: Lease,
    private readonly store: EventStore,
    private readonly kube: KubeClient,
    private readonly discovery: Discovery,
    private readonly answers: TemporalAnswers,
    private readonly commands: CommandBus,
    private readonly metrics: Metrics,
    @Inject(OPTIONS) private readonly options: ControllerOptions,
    @Inject(SETTINGS) private readonly settings: Settings,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {
    this.database = new FaultLog(logger, 'cannot use Postgres');
    metrics.observe(() => this.term);
  }

  get isLeader(): boolean {
    return this.term !== undefined;
  }

  get obstacle(): string | undefined {
    return this.database.fault ?? this.term?.obstacle;
  }

  async start(): Promise<void> {
    const heard = (key: string): void => (key === LEASE_RELEASED ? void this.stand() : this.wake(key));
    void listenForWakeUps(this.options.databaseUrl, this.logger, this.stopping.signal, heard);
    await this.stand();
  }

  wake(key: string): void {
    this.term?.wake(key);
  }

  /** Hands over at once: the others hear of it and do not wait for the lease to run out. */
  async stop(): Promise<void> {
    this.stopping.abort();
    clearTimeout(this.renewal);
    this.endTerm('shutting down');
    const released = Promise.resolve(this.standing).then(() => this.lease.release(this.holder));
    await within(2000, released).catch((error: unknown) => this.database.failed(error));
  }

  private stand(): Promise<void> {
    return (this.standing ??= this.holdLease().finally(() => {
      this.standing = undefined;
      clearTimeout(this.renewal);
      if (!this.stopping.signal.aborted) this.renewal = setTimeout(() => void this.stand(), RENEW_MS);
    }));
  }

  private async holdLease(): Promise<void> {
    const askedAt = performance.now();
    try {
      const epoch = await within(LEASE_MS / 2, this.lease.hold(this.holder));
      this.database.recovered();
      if (epoch !== this.term?.epoch) this.endTerm('the lease was lost');
      if (epoch === undefined || this.stopping.signal.aborted) return;
      this.term ??= this.beginTerm(epoch);
      clearTimeout(this.expiry);
      this.expiry = setTimeout(
        () => this.endTerm('the lease ran out'),
        askedAt + LEASE_MS - performance.now(),
      );
    } catch (error) {
      this.database.failed(error);
    }
  }

  private beginTerm(epoch: number): Term {
    const { options, settings, kube, discovery, answers, logger } = this;
    logger.info({ epoch }, 'this replica now observes');
    const observe = (term: Term, key: string): Promise<Result> => this.observe(term, key);
    const failed = (key: string, error: unknown): void => this.failed(key, error);
    const term = new Term(epoch, { options, settings, kube, discovery, answers, logger, observe, failed });
    this.store
      .unfinishedKeys()
      .then((keys) => term.start(keys))
      .catch((error: unknown) => {
        logger.warn({ error }, 'cannot begin to observe');
        if (this.term === term) this.endTerm('it is tried again');
      });
    return term;
  }

  private endTerm(why: string): void {
    clearTimeout(this.expiry);
    if (!this.term) return;
    this.logger.info(`this replica no longer observes: ${why}`);
    this.term.end();
    this.term = undefined;
  }

  private async observe(term: Term, key: string): Promise<Result> {
    const done = this.metrics.passes.startTimer();
    try {
      return await this.commands.execute(new ObserveWorker(term, key));
    } finally {
      done();
    }
  }

  private failed(worker: string, error: unknown): void {
    // An object that changed under a finalizer's update is simply read again.
    if (hasStatus(error, 409)) return;
    const unreadable = error instanceof UnreadableEvent;
    this.metrics.passFailures.inc({ cause: unreadable ? 'unreadable_event' : 'other' });
    this.logger[unreadable ? 'error' : 'warn'](
      { worker, error },
      'cannot observe the worker; it is tried again',
    );
  }
}
