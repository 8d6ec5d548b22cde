import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingHttpHeaders, IncomingMessage, ServerResponse } from 'node:http';
import { Agent, createServer, request as httpsRequest } from 'node:https';
import { buffer } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import type { Cluster } from '../kube/cluster.js';
import { listen, LOOPBACK } from '../system/ports.js';

export interface KubeRequest {
  /** Its ID in the API server's audit log. */
  id: string;
  at: number;
  method: string;
  /** Without the query. */
  path: string;
  query: Record<string, string>;
  headers: IncomingHttpHeaders;
  body: string;
  isWatch: boolean;
  /** Set once it is answered, by the API server or the hook. */
  status?: number;
}

/** `undefined` passes the request on. */
export type KubeVerdict =
  | undefined
  /** The body is a Kubernetes `Status` unless one is given. */
  | { action: 'answer'; status: number; body?: unknown; headers?: Record<string, string> }
  /** Never forwarded and never answered. */
  | { action: 'hold' }
  /** `after` runs once the API server has answered, before the client hears of it. */
  | { action: 'forward'; after?: (status: number) => unknown; dropReply?: boolean };

export interface KubeProxy {
  /** For a kubeconfig's `server`; the cluster's CA and tokens work unchanged. */
  url: string;
  requests: KubeRequest[];
  /** Runs before forwarding, so a hook that waits delays the request. It is forwarded even if the client has died. */
  hook?: (request: KubeRequest) => KubeVerdict | Promise<KubeVerdict>;
  cutConnections: () => void;
  close: () => Promise<void>;
}

export async function startKubeProxy(cluster: Cluster): Promise<KubeProxy> {
  const agent = new Agent({ ca: cluster.ca, keepAlive: true });

  async function serve(incoming: IncomingMessage, response: ServerResponse): Promise<void> {
    const url = new URL(cluster.server + (incoming.url ?? '/'));
    const { method = 'GET', headers } = incoming;
    const query = Object.fromEntries(url.searchParams);
    const isWatch = query.watch === 'true' || query.watch === '1';
    const body = await buffer(incoming);
    const request: KubeRequest = {
      id: randomUUID(),
      at: Date.now(),
      method,
      path: url.pathname,
      query,
      headers,
      body: body.toString(),
      isWatch,
    };
    proxy.requests.push(request);

    const verdict = await proxy.hook?.(request);
    if (verdict?.action === 'hold') return;
    if (verdict?.action === 'answer') {
      request.status = verdict.status;
      response.writeHead(verdict.status, { 'content-type': 'application/json', ...verdict.headers });
      response.end(JSON.stringify(verdict.body ?? statusBody(verdict.status)));
      return;
    }

    const upstream = await new Promise<IncomingMessage>((resolve, reject) => {
      httpsRequest(url, { method, headers: { ...headers, 'audit-id': request.id }, agent }, resolve)
        .on('error', reject)
        .end(body);
    });
    request.status = upstream.statusCode ?? 502;
    await verdict?.after?.(request.status);
    if (verdict?.dropReply) {
      upstream.destroy();
      response.destroy();
      return;
    }
    // A watch must see its headers before any event comes.
    response.writeHead(request.status, upstream.headers).flushHeaders();
    await pipeline(upstream, response);
  }

  const server = createServer({ ...cluster.serving, keepAliveTimeout: 0 }, (incoming, response) => {
    serve(incoming, response).catch(() => response.destroy());
  });
  const proxy: KubeProxy = {
    url: `https://${LOOPBACK}:${await listen(server)}`,
    requests: [],
    cutConnections: () => server.closeAllConnections(),
    async close() {
      const closed = once(server.close(), 'close');
      server.closeAllConnections();
      agent.destroy();
      await closed;
    },
  };
  return proxy;
}

const REASONS: Record<number, string> = {
  401: 'Unauthorized',
  403: 'Forbidden',
  404: 'NotFound',
  409: 'Conflict',
  410: 'Expired',
  422: 'Invalid',
  429: 'TooManyRequests',
  500: 'InternalError',
  503: 'ServiceUnavailable',
};

function statusBody(code: number): object {
  const message = `The proxy answered ${code}`;
  return { apiVersion: 'v1', kind: 'Status', status: 'Failure', code, reason: REASONS[code], message };
}
