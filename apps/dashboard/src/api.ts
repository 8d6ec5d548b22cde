import { createContext } from 'preact';
import { useContext, useEffect, useRef, useState } from 'preact/hooks';
import type { EventView, WorkerPath } from '#contracts';
import { type ApiClient, ApiError } from '../../../libs/contracts/src/rest/client.js';

export { ApiClient, ApiError, workerPath } from '../../../libs/contracts/src/rest/client.js';

/** Is told of each event, and of none when some may have been missed. */
export type Listener = (event?: EventView) => void;

export interface Connection {
  api: ApiClient;
  listeners: Set<Listener>;
  onRefused: (error: ApiError) => void;
}

export const ConnectionContext = createContext<Connection | undefined>(undefined);

export interface Answer<T> {
  /** The last answer, which stays while the next is read. */
  data?: T;
  error?: Error;
  retry: () => void;
}

const REFRESH_MS = 400;

/** Reads from the API, and again when `key` changes or an event comes for the worker, or for any without one. */
export function useAnswer<T>(
  read: (api: ApiClient) => Promise<T>,
  key: unknown,
  worker?: WorkerPath,
): Answer<T> {
  const connection = useContext(ConnectionContext);
  const [answer, setAnswer] = useState<Omit<Answer<T>, 'retry'>>({});
  const refresh = useRef<Listener>(() => undefined);

  useEffect(() => {
    if (!connection) return undefined;
    let [active, busy, stale] = [true, false, false];
    const listener: Listener = (event) => {
      if (event && worker && (event.namespace !== worker.namespace || event.worker !== worker.name)) return;
      stale = true;
      if (!busy) void load(connection);
    };
    // One read at a time, with a pause after it: a rollout comes as a burst of events.
    async function load({ api, onRefused }: Connection): Promise<void> {
      busy = true;
      while (active && stale) {
        stale = false;
        const next = await read(api).then(
          (data) => ({ data, error: undefined }),
          (error: Error) => ({ error }),
        );
        if (!active) return;
        if (next.error instanceof ApiError && next.error.status === 401) onRefused(next.error);
        setAnswer(next);
        await new Promise((resolve) => setTimeout(resolve, REFRESH_MS));
      }
      busy = false;
    }
    refresh.current = listener;
    connection.listeners.add(listener);
    listener();
    return () => {
      active = false;
      connection.listeners.delete(listener);
    };
  }, [connection, JSON.stringify(key)]);

  return { ...answer, retry: () => refresh.current() };
}

/** Follows the event stream, and says whether it is open. */
export function useLive(connection: Connection, wanted: boolean): boolean {
  const [live, setLive] = useState(false);
  const [hidden, setHidden] = useState(document.hidden);
  useEffect(() => {
    const changed = (): void => setHidden(document.hidden);
    document.addEventListener('visibilitychange', changed);
    return () => document.removeEventListener('visibilitychange', changed);
  }, []);

  useEffect(() => {
    // A browser opens only six connections to a server, which hidden tabs would use up.
    if (!wanted || hidden) return undefined;
    const stop = new AbortController();
    const tell: Listener = (event) => connection.listeners.forEach((listener) => listener(event));
    const onOpen = (): void => {
      setLive(true);
      tell();
    };
    connection.api
      .follow(undefined, { onOpen, onEvent: tell, onLost: () => setLive(false) }, stop.signal)
      .catch((error: ApiError) => (error.status === 401 ? connection.onRefused(error) : undefined));
    return () => {
      stop.abort();
      setLive(false);
    };
  }, [connection, wanted, hidden]);
  return live;
}
