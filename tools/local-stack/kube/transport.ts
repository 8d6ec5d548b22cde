import type { IncomingMessage } from 'node:http';
import { Agent, request } from 'node:https';
import { text } from 'node:stream/consumers';

export interface RequestOptions {
  /** Sent as JSON. */
  body?: unknown;
  headers?: Record<string, string>;
  signal?: AbortSignal;
}

export interface KubeResponse<T = unknown> {
  status: number;
  /** Parsed if it is JSON. */
  body: T;
}

export class KubeError extends Error {
  constructor(
    readonly status: number,
    readonly body: unknown,
    call: string,
  ) {
    const message = (body as { message?: string } | undefined)?.message ?? JSON.stringify(body);
    super(`${call} answered ${status}: ${message}`);
  }
}

const TIMEOUT_MS = 30_000;

/** Plain JSON over keep-alive connections: typed clients drop the fields that they do not know. */
export class Transport {
  private readonly agent: Agent;

  constructor(
    private readonly server: string,
    ca: string,
    private readonly token: string,
  ) {
    this.agent = new Agent({ ca, keepAlive: true, maxSockets: 32 });
  }

  open(method: string, path: string, { body, headers, signal }: RequestOptions): Promise<IncomingMessage> {
    const payload = body === undefined ? '' : JSON.stringify(body);
    const allHeaders = {
      authorization: `Bearer ${this.token}`,
      'content-type': 'application/json',
      // Node sends the body of a DELETE only if its length is given.
      'content-length': Buffer.byteLength(payload),
      'user-agent': 'local-stack',
      ...headers,
    };
    return new Promise((resolve, reject) => {
      request(new URL(path, this.server), { method, headers: allHeaders, agent: this.agent, signal }, resolve)
        .on('error', reject)
        .end(payload);
    });
  }

  async request<T>(method: string, path: string, options: RequestOptions = {}): Promise<KubeResponse<T>> {
    const response = await this.open(method, path, { signal: AbortSignal.timeout(TIMEOUT_MS), ...options });
    const content = await text(response);
    const isJson = response.headers['content-type']?.startsWith('application/json');
    return { status: response.statusCode ?? 0, body: (isJson ? JSON.parse(content) : content) as T };
  }

  async expectOk<T>(method: string, path: string, options?: RequestOptions): Promise<T> {
    const { status, body } = await this.request<T>(method, path, options);
    if (status >= 300) throw new KubeError(status, body, `${method} ${path}`);
    return body;
  }

  close(): void {
    this.agent.destroy();
  }
}
