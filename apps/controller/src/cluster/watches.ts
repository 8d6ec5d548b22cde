import type { ApiKind, KubeObject } from '#contracts';
import { type CacheOptions, type KubeClient, ObjectCache } from '#kube';
import { FaultLog, type Logger } from '#platform';
import { trim } from './trim.js';

export interface Triggers {
  due(this: void, key: string): void;
  allDue(this: void): void;
}

export type WatchSpec = Partial<Omit<CacheOptions, 'kind' | 'health'>> & {
  /** By default, any change of an object makes its group due. */
  matters?: (before: KubeObject, after: KubeObject) => boolean;
  /** Hears of every change, whether it matters to the group or not. */
  noted?: CacheOptions['changed'];
};

/** Starts the caches of one term, and stops them with it. */
export class Watches {
  constructor(
    readonly client: KubeClient,
    readonly namespaces: readonly string[] | undefined,
    readonly triggers: Triggers,
    readonly logger: Logger,
    readonly signal: AbortSignal,
  ) {}

  start(
    kind: ApiKind,
    spec: WatchSpec,
    healthChanged: (error: unknown) => void = () => undefined,
  ): ObjectCache {
    const { groupOf, matters, noted } = spec;
    const log = new FaultLog(this.logger, `cannot watch ${kind.plural}`);
    const cache = new ObjectCache(this.client, {
      kind,
      namespaces: this.namespaces,
      trim,
      changed: (before, after) => {
        noted?.(before, after);
        if (before && after && matters?.(before, after) === false) return;
        for (const key of new Set([before, after].map((object) => object && groupOf?.(object)))) {
          if (key !== undefined) this.triggers.due(key);
        }
      },
      ...spec,
      health: (error) => {
        const wasBroken = log.fault !== undefined;
        if (error === undefined) log.recovered();
        else log.failed(error);
        healthChanged(error);
        if (wasBroken !== (error !== undefined)) this.triggers.allDue();
      },
    });
    this.signal.addEventListener('abort', () => cache.stop(), { once: true });
    if (this.signal.aborted) cache.stop();
    return cache;
  }
}
