import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { Kinds, objectAt, parseKey, workerKey } from '#contracts';
import { hasStatus, KubeClient } from '#kube';

/** Its message names the Secret and never shows its content. */
export class SecretProblem extends Error {}

export type SecretData = ReadonlyMap<string, Buffer>;

const KEEP_MS = 5000;
const FORBIDDEN_MS = 60_000;

/** Reads the Secrets that are referenced, one by one. Watching them would need the right to list them all. */
@Injectable()
export class Secrets {
  private readonly cache = new LRUCache<string, SecretData | SecretProblem>({
    max: 2000,
    ttl: KEEP_MS,
    // While the API server is away, the credentials that worked a moment ago still do.
    allowStaleOnFetchRejection: true,
    fetchMethod: async (id, _stale, { options }) => {
      const { namespace, name } = parseKey(id);
      try {
        const secret = await this.kube.get({ kind: Kinds.Secret, namespace, name });
        if (!secret) return new SecretProblem(`Secret ${name} does not exist`);
        const entries = Object.entries(objectAt(secret, 'data') ?? {});
        return new Map(entries.map(([key, value]) => [key, Buffer.from(String(value), 'base64')]));
      } catch (error) {
        if (!hasStatus(error, 403)) throw error;
        options.ttl = FORBIDDEN_MS;
        return new SecretProblem(`Secret ${name} cannot be read: ${error.message}`);
      }
    },
  });

  constructor(private readonly kube: KubeClient) {}

  async read(namespace: string, name: string): Promise<SecretData> {
    const secret = await this.cache.forceFetch(workerKey(namespace, name));
    if (secret instanceof SecretProblem) throw secret;
    return secret;
  }

  async value(namespace: string, name: string, key: string): Promise<Buffer> {
    const value = (await this.read(namespace, name)).get(key);
    if (!value?.length) throw new SecretProblem(`Secret ${name} has no key ${key}`);
    return value;
  }
}
