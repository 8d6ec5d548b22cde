import { once } from 'node:events';
import http2, { type Http2Server, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';
import type { Socket } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import type { TLSSocket } from 'node:tls';
import { status as GrpcStatus } from '@grpc/grpc-js';
import type { Certificates } from '../system/certificates.js';
import { listen, LOOPBACK } from '../system/ports.js';
import { GrpcUpstream, readBody, type GrpcReply } from './grpc-upstream.js';

export interface GrpcCall {
  /** Such as `DescribeWorkerDeployment`. */
  method: string;
  headers: IncomingHttpHeaders;
  /** The request's protobuf bytes, for `decode` of its type in `@temporalio/proto`. */
  message: Buffer;
  at: number;
  /** Under TLS: the name that the client asked for, and its certificate's SHA-256 fingerprint. */
  serverName?: string;
  clientFingerprint?: string;
}

/** `undefined` passes the call on. */
export type GrpcVerdict =
  | undefined
  | { action: 'answer'; code: GrpcStatus; message?: string }
  /** Never forwarded and never answered. */
  | { action: 'hold' }
  /** `after` runs once Temporal has answered, before the client hears of it. A dropped reply reads as UNAVAILABLE. */
  | { action: 'forward'; delayMs?: number; after?: () => unknown; dropReply?: boolean };

export interface GrpcProxyOptions {
  /** Listens with TLS; see `generateCertificates`. */
  tls?: Certificates;
  /** Also demands a client certificate from the same CA. */
  mutual?: boolean;
}

export interface GrpcProxy {
  address: string;
  calls: GrpcCall[];
  /** Runs before forwarding, so a hook that waits delays the call. */
  hook?: (call: GrpcCall) => GrpcVerdict | Promise<GrpcVerdict>;
  /** Changes what a TLS listener presents and trusts, and cuts the connections made before. */
  rotate: (tls: Certificates) => void;
  cutConnections: () => void;
  close: () => Promise<void>;
}

const FRAME_HEADER_BYTES = 5;
const GRPC_HEADERS = { ':status': 200, 'content-type': 'application/grpc' };

/** For unary calls, which is all that Temporal's workflow service has. */
export async function startGrpcProxy(
  target: string,
  { tls, mutual }: GrpcProxyOptions = {},
): Promise<GrpcProxy> {
  const upstream = new GrpcUpstream(target);
  const sockets = new Set<Socket>();
  const secure =
    tls &&
    http2.createSecureServer({ ...tls.server, ca: tls.ca, requestCert: mutual, rejectUnauthorized: mutual });
  const server: Http2Server = secure ?? http2.createServer();

  async function serve(stream: ServerHttp2Stream, headers: IncomingHttpHeaders): Promise<void> {
    const peer = secure ? describePeer(stream.session?.socket as TLSSocket) : {};
    const body = await readBody(stream);
    const method = headers[':path']?.split('/').at(-1) ?? '';
    const call = { method, headers, message: body.subarray(FRAME_HEADER_BYTES), at: Date.now(), ...peer };
    proxy.calls.push(call);

    const verdict = await proxy.hook?.(call);
    if (verdict?.action === 'hold') return;
    if (verdict?.action === 'answer') return answer(stream, verdict.code, verdict.message);
    if (verdict?.delayMs) await sleep(verdict.delayMs);
    // A call that a hook asked to forward lands even if its client has gone; a plain long poll must not linger.
    const reply = await upstream.call(headers, body, verdict ? undefined : stream);
    await verdict?.after?.();
    if (verdict?.dropReply) answer(stream, GrpcStatus.UNAVAILABLE, 'The reply was lost');
    else relay(stream, reply);
  }

  server.on('connection', (socket: Socket) => {
    sockets.add(socket.on('close', () => sockets.delete(socket)));
  });
  server.on('stream', (stream, headers) => {
    // Clients cancel calls and vanish, which is often the point of the test.
    stream.on('error', () => {});
    serve(stream, headers).catch((error: Error) => answer(stream, GrpcStatus.UNAVAILABLE, error.message));
  });

  function cutConnections(): void {
    for (const socket of sockets) socket.destroy();
  }

  const proxy: GrpcProxy = {
    address: `${LOOPBACK}:${await listen(server)}`,
    calls: [],
    rotate(next) {
      if (!secure) throw new Error('The proxy listens without TLS');
      secure.setSecureContext({ ...next.server, ca: next.ca });
      cutConnections();
    },
    cutConnections,
    async close() {
      const closed = once(server, 'close');
      server.close();
      cutConnections();
      upstream.close();
      await closed;
    },
  };
  return proxy;
}

function describePeer(socket: TLSSocket): Pick<GrpcCall, 'serverName' | 'clientFingerprint'> {
  return {
    serverName: socket.servername || undefined,
    clientFingerprint: socket.getPeerCertificate().fingerprint256,
  };
}

function answer(stream: ServerHttp2Stream, code: GrpcStatus, message = 'Answered by the proxy'): void {
  const headers = {
    ...GRPC_HEADERS,
    'grpc-status': String(code),
    'grpc-message': encodeURIComponent(message),
  };
  relay(stream, { headers, body: Buffer.alloc(0) });
}

function relay(stream: ServerHttp2Stream, { headers, body, trailers }: GrpcReply): void {
  if (stream.destroyed || stream.closed || stream.headersSent) return;
  if (!trailers) return stream.respond(headers, { endStream: true });
  stream.respond(headers, { waitForTrailers: true });
  stream.once('wantTrailers', () => stream.sendTrailers(trailers)).end(body);
}
