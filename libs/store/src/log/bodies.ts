import { LRUCache } from 'lru-cache';
import type { DataSource } from 'typeorm';
import type { JsonObject } from '#contracts';

const CACHED_BYTES = 16 * 1024 * 1024;

/** Pod templates, rendered copies and config, by digest. A body never changes, so a cached one is never stale. */
export class Bodies {
  private readonly cache = new LRUCache<string, JsonObject>({
    maxSize: CACHED_BYTES,
    sizeCalculation: (body) => JSON.stringify(body).length,
  });

  constructor(private readonly database: DataSource) {}

  remember(bodies: ReadonlyMap<string, JsonObject>): void {
    for (const [digest, body] of bodies) this.cache.set(digest, body);
  }

  /** Every one of the bodies, however large they are together, or an error. The caller has `held` from before. */
  async load(
    digests: readonly string[],
    held?: ReadonlyMap<string, JsonObject>,
  ): Promise<Map<string, JsonObject>> {
    const found = new Map<string, JsonObject>();
    for (const digest of digests) {
      const body = held?.get(digest) ?? this.cache.get(digest);
      if (body) found.set(digest, body);
    }
    const missing = digests.filter((digest) => !found.has(digest));
    if (missing.length === 0) return found;
    const rows = await this.database.query<{ digest: string; content: JsonObject }[]>(
      'SELECT digest, content FROM bodies WHERE digest = ANY($1)',
      [missing],
    );
    for (const { digest, content } of rows) {
      found.set(digest, content);
      this.cache.set(digest, content);
    }
    const lost = missing.find((digest) => !found.has(digest));
    if (lost) throw new Error(`the database has no body ${lost}`);
    return found;
  }
}
