import { Injectable } from '@nestjs/common';
import { LRUCache } from 'lru-cache';
import { type JsonObject, type KubeObject, objectAt, without } from '#contracts';
import { digestOf } from '#domain';

/** The length of the history is added to a status that is written anyway. Its growth is no reason to write one. */
export function statusDigest(status: JsonObject | undefined): string {
  return digestOf(without(status ?? {}, 'recordedEvents'));
}

/** The statuses that Slipway last wrote. Seeing one of them come back is no reason to look at its worker. */
@Injectable()
export class OwnStatuses {
  /** Digests, by UID. `stored` differs from `sent` under a CRD that lacks some of the fields. */
  readonly written = new LRUCache<string, { sent: string; stored: string }>({ max: 100_000 });

  has(object: KubeObject): boolean {
    return this.written.peek(object.metadata.uid)?.stored === statusDigest(objectAt(object, 'status'));
  }
}
