import { createInterface } from 'node:readline';
import { type KubeObject, numberAt } from '#contracts';
import { backoff, sleep } from '#platform';
import { type Collection, type KubeClient, pathOf, type Selector } from './client.js';
import { hasStatus, KubeError } from './errors.js';

export interface Watcher {
  /** Reads the present state and gives the `resourceVersion` to watch from. It is called again after a gap. */
  list(): Promise<string>;
  changed(object: KubeObject, deleted: boolean): void;
  /** With the error when the watch breaks, and without one each time that it is established. */
  health(error?: unknown): void;
}

export interface WatchOptions extends Collection {
  selector?: Selector;
  metadataOnly?: boolean;
}

interface WatchEvent {
  type: 'ADDED' | 'MODIFIED' | 'DELETED' | 'BOOKMARK' | 'ERROR';
  object: KubeObject;
}

/** The server ends each watch after this long, so a connection that is silent for longer is dead. */
const WATCH_SECONDS = 20;
const SILENCE_MS = (WATCH_SECONDS + 5) * 1000;
const FORBIDDEN_MS = 60_000;
const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';

async function* changesAfter(
  client: KubeClient,
  options: WatchOptions,
  resourceVersion: string,
  signal: AbortSignal,
  established: () => void,
): AsyncGenerator<WatchEvent> {
  const response = await client.transport.open({
    path: pathOf(options),
    query: {
      ...options.selector,
      watch: 'true',
      allowWatchBookmarks: 'true',
      timeoutSeconds: String(WATCH_SECONDS),
      resourceVersion,
    },
    accept: options.metadataOnly ? METADATA_ONLY : undefined,
    timeoutMs: SILENCE_MS,
    signal,
  });
  established();
  try {
    for await (const line of createInterface({ input: response })) {
      const event = JSON.parse(line) as WatchEvent;
      if (event.type === 'ERROR') throw KubeError.from(numberAt(event.object, 'code') ?? 500, event.object);
      yield event;
    }
  } finally {
    response.destroy();
  }
}

function pauseAfter(error: unknown, failures: number, hasListed: boolean): number {
  // A right or a kind that was never there will not come soon. One that was may be a server starting up.
  if (hasStatus(error, 403, 404)) return hasListed ? backoff(failures, 500, FORBIDDEN_MS) : FORBIDDEN_MS;
  return (error instanceof KubeError && error.retryAfterMs) || backoff(failures, 100, 2000);
}

/** Lists and watches until the signal aborts, through restarts, expired versions and silent connections. */
export async function watch(
  client: KubeClient,
  options: WatchOptions,
  watcher: Watcher,
  signal: AbortSignal,
): Promise<void> {
  let resourceVersion: string | undefined;
  let failures = 0;
  let hasListed = false;
  while (!signal.aborted) {
    const started = performance.now();
    try {
      resourceVersion ??= await watcher.list();
      hasListed = true;
      for await (const { type, object } of changesAfter(client, options, resourceVersion, signal, () =>
        watcher.health(),
      )) {
        resourceVersion = object.metadata.resourceVersion;
        failures = 0;
        if (type !== 'BOOKMARK') watcher.changed(object, type === 'DELETED');
      }
      // A server that ends every watch at once must not be asked in a tight loop.
      failures = performance.now() - started < 1000 ? failures + 1 : 0;
      if (failures > 0) await sleep(pauseAfter(undefined, failures, hasListed), signal);
    } catch (error) {
      if (signal.aborted) return;
      // 504 is the answer to a version from the future, as after etcd was restored.
      if (hasStatus(error, 404, 410, 504)) resourceVersion = undefined;
      watcher.health(error);
      await sleep(pauseAfter(error, ++failures, hasListed), signal);
    }
  }
}
