import { InterceptingCall, type Interceptor } from '@grpc/grpc-js';
import { Connection, type Metadata } from '@temporalio/client';

/** A Temporal namespace and the way in. It holds credentials: never log or store it. */
export interface Endpoint {
  address: string;
  namespace: string;
  tls?: { serverName?: string; ca?: Buffer; client?: { crt: Buffer; key: Buffer } };
  apiKey?: string;
}

const READ = /\/(Describe|List|Count)\w+$/;
const READ_DEADLINE_MS = 5000;
/** A routing change waits for every task queue to take it in. */
export const WRITE_DEADLINE_MS = 20_000;

const withDeadline: Interceptor = (options, nextCall) => {
  const allowed = READ.test(options.method_definition.path) ? READ_DEADLINE_MS : WRITE_DEADLINE_MS;
  return new InterceptingCall(nextCall({ ...options, deadline: Date.now() + allowed }));
};

/**
 * The SDK passes deadlines and the namespace header in an AsyncLocalStorage of each connection's own. Before
 * Node 24, every promise of the process pays for each of those that has been used, so here none is.
 */
class NamespaceConnection extends Connection {
  override withMetadata<Result>(_namespace: Metadata, call: () => Promise<Result>): Promise<Result> {
    return call();
  }
}

/** Every call on it has a deadline, and is sent once. */
export function connect({ address, namespace, tls, apiKey }: Endpoint): Connection {
  // Lazy, since connecting eagerly makes a call without a namespace, which some servers refuse.
  return NamespaceConnection.lazy({
    address,
    apiKey,
    tls: tls
      ? { serverNameOverride: tls.serverName, serverRootCACertificate: tls.ca, clientCertPair: tls.client }
      : false,
    metadata: { 'temporal-namespace': namespace },
    // In place of the SDK's own retries, which would go round the budget.
    interceptors: [withDeadline],
    channelArgs: {
      'grpc.initial_reconnect_backoff_ms': 200,
      'grpc.max_reconnect_backoff_ms': 2000,
      'grpc.use_local_subchannel_pool': 1,
      'grpc.enable_channelz': 0,
    },
  });
}
