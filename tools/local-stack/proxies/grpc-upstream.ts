import type { EventEmitter } from 'node:events';
import http2, { type ClientHttp2Session, type Http2Stream, type OutgoingHttpHeaders } from 'node:http2';

export interface GrpcReply {
  headers: OutgoingHttpHeaders;
  body: Buffer;
  /** Absent when the status came in the headers, as most errors do. */
  trailers?: OutgoingHttpHeaders;
}

/** A plaintext HTTP/2 connection to a gRPC server, made again whenever it has been lost. */
export class GrpcUpstream {
  private session?: ClientHttp2Session;

  constructor(private readonly address: string) {}

  /** Cancels the call if `client` closes first. */
  async call(headers: OutgoingHttpHeaders, body: Buffer, client?: EventEmitter): Promise<GrpcReply> {
    if (!this.session || this.session.closed || this.session.destroyed) {
      // Each open call fails with the same error, and reports it.
      this.session = http2.connect(`http://${this.address}`).on('error', () => {});
    }
    const stream = this.session.request({ ...headers, ':scheme': 'http', ':authority': this.address });
    const reply: Omit<GrpcReply, 'body'> = { headers: {} };
    stream.on('response', (received) => (reply.headers = received));
    stream.on('trailers', (received) => (reply.trailers = received));
    client?.once('close', () => stream.close(http2.constants.NGHTTP2_CANCEL));
    const received = await readBody(stream.end(body));
    if (!('grpc-status' in (reply.trailers ?? reply.headers))) throw new Error('The server sent no status');
    return { ...reply, body: received };
  }

  close(): void {
    this.session?.destroy();
  }
}

/** Unlike the stream consumers, leaves the other direction of the stream open. */
export function readBody(stream: Http2Stream): Promise<Buffer> {
  const chunks: Buffer[] = [];
  return new Promise((resolve, reject) => {
    stream.on('data', (chunk: Buffer) => chunks.push(chunk));
    stream.on('end', () => resolve(Buffer.concat(chunks)));
    stream.on('error', reject).on('close', () => reject(new Error('The stream was closed')));
  });
}
