import type { WorkerPath } from './requests.js';
import type { EventView, Page, Problem } from './responses.js';

// For the command line and the dashboard. It imports only types, so that neither has to load the schemas.

export type QueryValues = Record<string, string | number | undefined>;

export class ApiError extends Error {
  constructor(
    /** 0 when there was no answer. */
    readonly status: number,
    message: string,
    readonly errors: Problem['errors'] = [],
  ) {
    super(message);
  }
}

export interface Follower {
  onEvent: (event: EventView) => void;
  /** Called at each connection. What is read from then on misses nothing. */
  onOpen: () => void;
  onLost: (error: unknown) => void;
}

const ANSWER_TIMEOUT_MS = 30_000;
const RECONNECT_MS = 1000;

export function workerPath({ namespace, name }: WorkerPath): string {
  return `v1/namespaces/${encodeURIComponent(namespace)}/workers/${encodeURIComponent(name)}`;
}

export class ApiClient {
  private readonly base: string;

  constructor(
    server: string,
    private readonly token?: string,
  ) {
    this.base = server.replace(/\/?$/, '/');
  }

  async get<T>(path: string, query: QueryValues = {}): Promise<T> {
    return this.json(await this.open(path, query, { signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS) }));
  }

  async post<T>(path: string, body: unknown): Promise<T> {
    const init = {
      method: 'POST',
      body: JSON.stringify(body),
      signal: AbortSignal.timeout(ANSWER_TIMEOUT_MS),
    };
    return this.json(await this.open(path, {}, init, { 'content-type': 'application/json' }));
  }

  /** Reads page after page, up to `most` items. */
  async list<Item>(path: string, query: QueryValues = {}, most = Infinity): Promise<Item[]> {
    const items: Item[] = [];
    for (let cursor: string | undefined; ;) {
      const limit = Math.min(most - items.length, 1000);
      const page = await this.get<Page<Item>>(path, { ...query, limit, cursor });
      items.push(...page.items);
      if (page.nextCursor === null || items.length >= most) return items;
      cursor = page.nextCursor;
    }
  }

  /** Follows the event stream from now, and again after each break. It ends on a refusal or an abort. */
  async follow(namespace: string | undefined, follower: Follower, signal?: AbortSignal): Promise<void> {
    while (!signal?.aborted) {
      try {
        const response = await this.open('v1/events/stream', { namespace }, { signal });
        follower.onOpen();
        for await (const line of lines(response)) {
          if (line.startsWith('data: ')) follower.onEvent(JSON.parse(line.slice(6)) as EventView);
        }
        throw new ApiError(0, 'the event stream ended');
      } catch (error) {
        if (signal?.aborted) return;
        if (error instanceof ApiError && [400, 401, 403, 404].includes(error.status)) throw error;
        follower.onLost(error);
      }
      await new Promise((resolve) => setTimeout(resolve, RECONNECT_MS));
    }
  }

  /** A successful answer whose body is still to be read. */
  async open(
    path: string,
    query: QueryValues,
    init: RequestInit = {},
    headers: Record<string, string> = {},
  ): Promise<Response> {
    const url = new URL(path, this.base);
    for (const [name, value] of Object.entries(query)) {
      if (value !== undefined) url.searchParams.set(name, String(value));
    }
    // `fetch` would refuse it too, in a message that quotes it.
    if (/[^!-~]/.test(this.token ?? ''))
      throw new ApiError(401, 'The token has characters that no token has.');
    const authorization = this.token ? { authorization: `Bearer ${this.token}` } : undefined;
    const response = await fetch(url, { ...init, headers: { ...headers, ...authorization } }).catch(
      (error: Error) => {
        const cause = error.cause instanceof Error && error.cause.message ? error.cause : error;
        throw new ApiError(0, `Cannot reach the API at ${url.origin}: ${cause.message}`);
      },
    );
    if (response.ok) return response;
    const problem = (await response.json().catch(() => undefined)) as Partial<Problem> | undefined;
    throw new ApiError(
      response.status,
      problem?.detail ?? `The API answered ${response.status}.`,
      problem?.errors,
    );
  }

  private async json<T>(response: Response): Promise<T> {
    if (response.headers.get('content-type')?.includes('json')) return (await response.json()) as T;
    throw new ApiError(0, `${new URL(this.base).origin} did not answer with JSON; is it Slipway's API?`);
  }
}

async function* lines({ body }: Response): AsyncGenerator<string> {
  const reader = body?.pipeThrough(new TextDecoderStream()).getReader();
  for (let rest = ''; reader;) {
    const { done, value } = await reader.read();
    if (done) return;
    const parts = (rest + value).split('\n');
    rest = parts.pop() ?? '';
    yield* parts;
  }
}
