import { useEffect, useState } from 'preact/hooks';
import type { WorkerPath } from '#contracts';

// All that a view shows is in the URL's fragment, so that any view can be linked to.

export type Query = Record<string, string | undefined>;

export interface Place {
  path: string;
  query: Query;
}

function current(): Place {
  const [, path = '', search] = /^#?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  const entries = [...new URLSearchParams(search)].filter(([, value]) => value !== '');
  return { path: path || '/', query: Object.fromEntries(entries) };
}

export function usePlace(): Place {
  const [place, setPlace] = useState(current);
  useEffect(() => {
    const changed = (): void => setPlace(current());
    addEventListener('hashchange', changed);
    changed();
    return () => removeEventListener('hashchange', changed);
  }, []);
  return place;
}

export function link(path: string, query: Query = {}): string {
  const given = Object.entries(query).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return `#${path}${given.length > 0 ? `?${new URLSearchParams(given).toString()}` : ''}`;
}

/** This view with some parameters changed or, where they are empty, dropped. */
export function linkWith(changes: Query): string {
  const { path, query } = current();
  return link(path, { ...query, ...changes });
}

/** For controls, whose every step should not be one more press of the back button. */
export function change(changes: Query): void {
  location.replace(linkWith(changes));
}

export function workerLink({ namespace, name }: WorkerPath, query?: Query): string {
  return link(`/workers/${namespace}/${name}`, query);
}

export function workerOf({ path }: Place): WorkerPath | undefined {
  const [, namespace, name] = /^\/workers\/([^/]+)\/([^/]+)$/.exec(path) ?? [];
  return namespace && name ? { namespace, name } : undefined;
}
