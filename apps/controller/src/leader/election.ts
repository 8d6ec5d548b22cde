import { randomUUID } from 'node:crypto';
import { hostname } from 'node:os';
import { Inject, Injectable } from '@nestjs/common';
import { ContextIdFactory, ModuleRef } from '@nestjs/core';
import { FaultLog, type Logger, LOGGER, within } from '#platform';
import { Lease, LEASE_MS, LEASE_RELEASED, listenForWakeUps } from '#store';
import { LeaderScope } from '../runtime/leader-scope.js';
import { Metrics } from '../runtime/metrics.js';
import { type ControllerOptions, OPTIONS } from '../runtime/options.js';
import { WakeUps } from '../workqueue/wake-ups.js';
import { LeaderSession } from './leader-session.js';

const RENEW_MS = 1000;

/** Stands for election, and runs a session for as long as this replica holds the lease. */
@Injectable()
export class Election {
  private readonly holder = `${hostname()}/${randomUUID()}`;
  private readonly stopping = new AbortController();
  private readonly database: FaultLog;
  private scope: LeaderScope | undefined;
  private session: LeaderSession | undefined;
  private renewal: NodeJS.Timeout | undefined;
  private expiry: NodeJS.Timeout | undefined;
  private standing: Promise<void> | undefined;

  constructor(
    private readonly lease: Lease,
    private readonly modules: ModuleRef,
    private readonly wakeUps: WakeUps,
    metrics: Metrics,
    @Inject(OPTIONS) private readonly options: ControllerOptions,
    @Inject(LOGGER) private readonly logger: Logger,
  ) {
    this.database = new FaultLog(logger, 'cannot use Postgres');
    metrics.observe(() => this.session);
  }

  get obstacle(): string | undefined {
    return (
      this.database.fault ?? (this.scope && (this.session ? this.session.obstacle : 'listing the cluster'))
    );
  }

  async start(): Promise<void> {
    const heard = (key: string): void =>
      key === LEASE_RELEASED ? void this.stand() : this.wakeUps.queue?.add(key);
    void listenForWakeUps(this.options.databaseUrl, this.logger, this.stopping.signal, heard);
    await this.stand();
  }

  /** Hands over at once: the others hear of it and do not wait for the lease to run out. */
  async stop(): Promise<void> {
    this.stopping.abort();
    clearTimeout(this.renewal);
    this.endSession('shutting down');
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
      if (epoch !== this.scope?.epoch) this.endSession('the lease was lost');
      if (epoch === undefined || this.stopping.signal.aborted) return;
      if (!this.scope) void this.beginSession((this.scope = new LeaderScope(epoch)));
      clearTimeout(this.expiry);
      this.expiry = setTimeout(
        () => this.endSession('the lease ran out'),
        askedAt + LEASE_MS - performance.now(),
      );
    } catch (error) {
      this.database.failed(error);
    }
  }

  /** Makes anew every provider that injects the scope. */
  private async beginSession(scope: LeaderScope): Promise<void> {
    this.logger.info({ epoch: scope.epoch }, 'this replica now observes');
    try {
      const context = ContextIdFactory.create();
      this.modules.registerRequestByContextId(scope, context);
      const session = await this.modules.resolve(LeaderSession, context);
      if (this.scope !== scope) return;
      this.session = session;
      this.wakeUps.queue = session.queue;
      await session.start();
    } catch (error) {
      this.logger.warn({ error }, 'cannot begin to observe');
      if (this.scope === scope) this.endSession('it is tried again');
    }
  }

  private endSession(why: string): void {
    clearTimeout(this.expiry);
    if (!this.scope) return;
    this.logger.info(`this replica no longer observes: ${why}`);
    this.scope.end();
    this.scope = this.session = this.wakeUps.queue = undefined;
  }
}
