import { Connection } from '@temporalio/client';
import { sleep } from '#platform';
import type { Budget, RateLimit } from './budget.js';
import { isKind, TemporalError, toTemporalError } from './errors.js';

/** A Temporal namespace and the way in. It holds credentials: never log or store it. */
export interface Endpoint {
  address: string;
  namespace: string;
  tls?: { serverName?: string; ca?: Buffer; client?: { crt: Buffer; key: Buffer } };
  apiKey?: string;
}

export type Service = Connection['workflowService'];
export type Call<T> = (service: Service) => Promise<T>;
export type CallListener = (method: string, outcome: string) => void;

const READ_DEADLINE_MS = 5000;
/** A routing change waits for every task queue to take it in. */
const WRITE_DEADLINE_MS = 20_000;

function connect({ address, namespace, tls, apiKey }: Endpoint): Connection {
  // Lazy, since connecting eagerly makes a call without a namespace, which some servers refuse.
  return Connection.lazy({
    address,
    apiKey,
    tls: tls
      ? { serverNameOverride: tls.serverName, serverRootCACertificate: tls.ca, clientCertPair: tls.client }
      : false,
    metadata: { 'temporal-namespace': namespace },
    // The SDK's own retries would go round the budget.
    interceptors: [],
    channelArgs: {
      'grpc.initial_reconnect_backoff_ms': 200,
      'grpc.max_reconnect_backoff_ms': 2000,
      'grpc.use_local_subchannel_pool': 1,
      'grpc.enable_channelz': 0,
    },
  });
}

/** Calls to one endpoint, each with a deadline and inside its namespace's budget. */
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
  async read<T>(method: string, call: Call<T>, limit: RateLimit = this.budget.reads): Promise<T> {
    for (let retried = false; ; retried = true) {
      do {
        if (this.budget.pauseMs > 0) await sleep(this.budget.pauseMs);
        await limit.take();
      } while (this.budget.pauseMs > 0);
      try {
        return await this.send(method, call, READ_DEADLINE_MS);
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
    return this.send(method, call, WRITE_DEADLINE_MS);
  }

  /** Calls in flight run to their deadlines first. */
  close(connection = this.connection): void {
    setTimeout(() => void connection.close(), WRITE_DEADLINE_MS).unref();
  }

  private async send<T>(method: string, call: Call<T>, deadlineMs: number): Promise<T> {
    const { connection } = this;
    try {
      const answer = await connection.withDeadline(Date.now() + deadlineMs, () =>
        call(connection.workflowService),
      );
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
