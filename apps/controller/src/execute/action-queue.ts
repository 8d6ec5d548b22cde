import { Queue, Worker } from 'bullmq';
import { Redis } from 'ioredis';
import { FaultLog, type Logger, messageOf, redactUrl, within } from '#platform';

interface Job {
  key: string;
}

const QUEUE = 'actions';
const CONCURRENCY = 16;
const TIMEOUT_MS = 2000;

function connect(url: string, options: { enableOfflineQueue: boolean }): Redis {
  return new Redis(url, {
    ...options,
    lazyConnect: true,
    maxRetriesPerRequest: null,
    retryStrategy: (tries) => Math.min(tries * 100, 1000),
  });
}

/** Carries the keys that have work to whichever replica is free. It may lose them: the leader offers them again. */
export class ActionQueue {
  private readonly queue: Queue<Job>;
  private worker: Worker<Job> | undefined;
  private consumer: Redis | undefined;

  private constructor(
    private readonly url: string,
    private readonly producer: Redis,
    private readonly prefix: string,
    private readonly log: FaultLog,
  ) {
    this.queue = new Queue<Job>(QUEUE, {
      connection: producer,
      prefix,
      streams: { events: { maxLen: 100 } },
    });
    this.queue.on('error', (error) => log.failed(error));
    producer.on('ready', () => log.recovered());
  }

  /** `install` keeps the jobs of this database apart from those of others on the same Redis. */
  static async open(url: string, install: string, logger: Logger): Promise<ActionQueue> {
    // Without an offline queue, adding a job fails while Redis is down, where it would otherwise hang.
    const producer = connect(url, { enableOfflineQueue: false });
    let cause: unknown;
    producer.on('error', (error) => (cause = error));
    try {
      await within(5000, producer.connect());
    } catch (error) {
      producer.disconnect();
      throw new Error(`cannot connect to Redis at ${redactUrl(url)}: ${messageOf(cause ?? error)}`, {
        cause: error,
      });
    }
    return new ActionQueue(url, producer, `{slipway:${install}}`, new FaultLog(logger, 'cannot use Redis'));
  }

  get obstacle(): string | undefined {
    return this.producer.status === 'ready' ? undefined : (this.log.fault ?? 'reconnecting to Redis');
  }

  /** Of two keys, the one with the smaller `backlog` goes first, so that a busy namespace delays only itself. */
  async add(key: string, backlog: number): Promise<void> {
    const options = {
      // Plain deduplication would lose a key that is added while its job runs.
      deduplication: { id: key, keepLastIfActive: true },
      priority: backlog,
      removeOnComplete: true,
      removeOnFail: true,
    };
    await within(TIMEOUT_MS, this.queue.add('act', { key }, options)).catch((error: unknown) =>
      this.log.failed(error),
    );
  }

  /** `act` must not throw: a job that fails would not be heard of again. */
  work(act: (key: string) => Promise<void>): void {
    this.consumer = connect(this.url, { enableOfflineQueue: true });
    this.worker = new Worker<Job>(QUEUE, (job) => act(job.data.key), {
      connection: this.consumer,
      prefix: this.prefix,
      concurrency: CONCURRENCY,
      lockDuration: 5000,
      stalledInterval: 2000,
      maxStalledCount: 100,
      runRetryDelay: 1000,
    });
    this.worker.on('error', (error) => this.log.failed(error));
  }

  /** Lets running jobs finish, for a while. What is left unfinished returns to others when its claim runs out. */
  async close(graceMs: number): Promise<void> {
    if (this.worker)
      await within(graceMs, this.worker.close(this.obstacle !== undefined)).catch(() => undefined);
    this.consumer?.disconnect();
    this.producer.disconnect();
  }
}
