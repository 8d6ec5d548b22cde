import http from 'node:http';
import https from 'node:https';
import { text } from 'node:stream/consumers';
import { sleep } from '#platform';
import type { KubeAccess } from './config.js';
import { type Credentials, credentialsOf } from './credentials.js';
import { KubeError } from './errors.js';

export interface Request {
  method?: 'GET' | 'POST' | 'PATCH' | 'DELETE';
  path: string;
  query?: Record<string, string | undefined>;
  body?: unknown;
  contentType?: string;
  accept?: string;
  /** How long the connection may be silent. */
  timeoutMs?: number;
  signal?: AbortSignal;
}

const TIMEOUT_MS = 10_000;
const CREDENTIALS_MS = 10_000;
const MAX_THROTTLED = 3;

function parseJson(body: string): unknown {
  try {
    return JSON.parse(body);
  } catch {
    return undefined;
  }
}

/**
 * Plain JSON over kept-alive connections. The library's own clients drop fields that they do not know, open a
 * connection for each request and never time out.
 */
export class Transport {
  readonly server: URL;
  private readonly agent: http.Agent;
  private readonly readCredentials: Credentials;
  private credentials: { options: Promise<https.RequestOptions>; until: number } | undefined;

  constructor(readonly access: KubeAccess) {
    this.server = new URL(access.cluster.server);
    this.readCredentials = credentialsOf(access);
    this.agent = new this.protocol.Agent({ keepAlive: true, timeout: 30_000 });
  }

  private get protocol(): typeof http | typeof https {
    return this.server.protocol === 'http:' ? http : https;
  }

  /** Waits out a few 429s, since a throttled request was not carried out. */
  async json<T>(request: Request): Promise<T> {
    for (let throttled = 0; ; throttled++) {
      try {
        return JSON.parse(await text(await this.open(request))) as T;
      } catch (error) {
        // A write is not repeated here: by then its writer may have lost the right to make it.
        const mayRepeat = error instanceof KubeError && error.status === 429 && !request.method;
        if (!mayRepeat || throttled === MAX_THROTTLED) throw error;
        await sleep(Math.min(error.retryAfterMs ?? 1000, TIMEOUT_MS), request.signal);
      }
    }
  }

  /** The body of a successful answer, as a stream. */
  async open(request: Request): Promise<http.IncomingMessage> {
    const response = await this.send(request, await this.authenticate());
    const status = response.statusCode ?? 0;
    if (status < 300) return response;
    if (status === 401) this.credentials = undefined;
    throw KubeError.from(status, parseJson(await text(response)), response.headers['retry-after']);
  }

  close(): void {
    this.agent.destroy();
  }

  /** Tokens rotate and exec plugins expire, but asking for every request would read files each time. */
  private authenticate(): Promise<https.RequestOptions> {
    if (!this.credentials || this.credentials.until < performance.now())
      this.credentials = { options: this.readCredentials(), until: performance.now() + CREDENTIALS_MS };
    return this.credentials.options;
  }

  private send(request: Request, credentials: https.RequestOptions): Promise<http.IncomingMessage> {
    const { method = 'GET', body, timeoutMs = TIMEOUT_MS, signal } = request;
    const url = new URL(this.server.href.replace(/\/$/, '') + request.path);
    for (const [name, value] of Object.entries(request.query ?? {})) {
      if (value !== undefined) url.searchParams.set(name, value);
    }
    const payload = body === undefined ? undefined : Buffer.from(JSON.stringify(body));
    const headers = {
      ...(credentials.headers as http.OutgoingHttpHeaders | undefined),
      accept: request.accept ?? 'application/json',
      'user-agent': 'slipway',
      ...(payload && {
        'content-type': request.contentType ?? 'application/json',
        'content-length': payload.length,
      }),
    };
    const agent = this.access.cluster.proxyUrl ? credentials.agent : this.agent;
    return new Promise((resolve, reject) => {
      let response: http.IncomingMessage | undefined;
      const options = { ...credentials, method, headers, agent, signal, timeout: timeoutMs };
      const outgoing = this.protocol.request(url, options, (incoming) => resolve((response = incoming)));
      outgoing.on('timeout', () => {
        (response ?? outgoing).destroy(new Error(`the API server was silent for ${timeoutMs / 1000} s`));
      });
      outgoing.on('error', reject).end(payload);
    });
  }
}
