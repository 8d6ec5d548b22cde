import { Inject, Injectable } from '@nestjs/common';
import type { ApiKind, KubeObject } from '#contracts';
import { type CacheOptions, KubeClient, ObjectCache } from '#kube';
import { FaultLog, type Logger, LOGGER } from '#platform';
import { LeaderScope } from '../runtime/leader-scope.js';
import { type ControllerOptions, OPTIONS } from '../runtime/options.js';
import { WorkQueue } from '../workqueue/work-queue.js';
import { trim } from './trim.js';

export type WatchSpec = Partial<Omit<CacheOptions, 'kind' | 'health'>> & {
  /** By default, any change of an object makes its group due. */
  matters?: (before: KubeObject, after: KubeObject) => boolean;
  /** Hears of every change, whether it matters to the group or not. */
  noted?: CacheOptions['changed'];
};

/** Starts caches whose changes make workers due, and stops them with the leader's session. */
@Injectable()
export class Watches {
  readonly namespaces: readonly string[] | undefined;
  /** Hears that an obstacle to deciding may have come or gone. */
  onAllDue: (() => void) | undefined;

  constructor(
    readonly client: KubeClient,
    readonly queue: WorkQueue,
    readonly scope: LeaderScope,
    @Inject(OPTIONS) options: ControllerOptions,
    @Inject(LOGGER) readonly logger: Logger,
  ) {
    this.namespaces = options.watchNamespaces;
  }

  allDue(): void {
    this.onAllDue?.();
    this.queue.addAll();
  }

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
          if (key !== undefined) this.queue.add(key);
        }
      },
      ...spec,
      health: (error) => {
        const wasBroken = log.fault !== undefined;
        if (error === undefined) log.recovered();
        else log.failed(error);
        healthChanged(error);
        if (wasBroken !== (error !== undefined)) this.allDue();
      },
    });
    this.scope.signal.addEventListener('abort', () => cache.stop(), { once: true });
    if (this.scope.signal.aborted) cache.stop();
    return cache;
  }
}
