import type { Connection } from '@temporalio/client';
import { sleep } from '#platform';
import type { Budget, RateLimit } from './budget.js';
import { connect, type Endpoint, WRITE_DEADLINE_MS } from './connection.js';
import { isKind, TemporalError, toTemporalError } from './errors.js';

export type Service = Connection['workflowService'];
export type Call<T> = (service: Service) => Promise<T>;
export type CallListener = (method: string, outcome: string) => void;

export interface ReadOptions {
  limit?: RateLimit;
  /** Called as the call leaves, after any wait for the budget. The age of its answer runs from then. */
  sent?: () => void;
}

/** Calls to one endpoint, each inside its namespace's budget. */
export class Session {
  readonly namespace: string;
  private connection: Connection;

  constructor(
    private readonly endpoint: Endpoint,
    readonly budget: Budget,
    private readonly called: CallListener,
  ) {
    this.namespace = endpoint.namespace;
    this.connection = connect(endpoint);
  }

  /** Tried twice, so that one dropped connection or one refusal does not show as an outage. */
  async read<T>(method: string, call: Call<T>, { limit = this.budget.reads, sent }: ReadOptions): Promise<T> {
    for (let retried = false; ; retried = true) {
      do {
        if (this.budget.pauseMs > 0) await sleep(this.budget.pauseMs);
        await limit.take();
      } while (this.budget.pauseMs > 0);
      sent?.();
      try {
        return await this.send(method, call);
      } catch (error) {
        if (retried || !isKind(error, 'unavailable', 'exhausted')) throw error;
        await sleep(250);
      }
    }
  }

  /** Never waits or repeats: by then the writer may have lost the right to write. */
  write<T>(method: string, call: Call<T>): Promise<T> {
    if (this.budget.pauseMs > 0)
      return Promise.reject(new TemporalError('exhausted', 'Temporal is limiting requests'));
    return this.send(method, call);
  }

  /** Calls in flight run to their deadlines first. */
  close(connection = this.connection): void {
    setTimeout(() => void connection.close(), WRITE_DEADLINE_MS).unref();
  }

  private async send<T>(method: string, call: Call<T>): Promise<T> {
    const { connection } = this;
    try {
      const answer = await call(connection.workflowService);
      this.budget.answered();
      this.called(method, 'ok');
      return answer;
    } catch (cause) {
      const error = toTemporalError(cause);
      this.called(method, error.kind);
      if (error.kind === 'exhausted') this.budget.exhausted();
      // A connection that has gone silent stays so for as long as it is kept.
      if (error.kind === 'timeout' && connection === this.connection) {
        this.close(connection);
        this.connection = connect(this.endpoint);
      }
      throw error;
    }
  }
}
