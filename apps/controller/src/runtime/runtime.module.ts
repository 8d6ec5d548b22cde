import { type DynamicModule, Module, Scope } from '@nestjs/common';
import { REQUEST } from '@nestjs/core';
import type { Registry } from 'prom-client';
import type { DataSource } from 'typeorm';
import type { Settings } from '#domain';
import { Discovery, KubeClient } from '#kube';
import { type Logger, LOGGER } from '#platform';
import { Bodies, EventStore, Lease } from '#store';
import { TemporalPool } from '#temporal';
import { LeaderScope } from './leader-scope.js';
import { Metrics } from './metrics.js';
import { type ControllerOptions, OPTIONS, SETTINGS } from './options.js';

/** What has been opened and checked before the modules are made. */
export interface Connected {
  options: ControllerOptions;
  settings: Settings;
  logger: Logger;
  registry: Registry;
  database: DataSource;
  kube: KubeClient;
  discovery: Discovery;
}

/** What every part of the controller may inject. */
@Module({})
export class RuntimeModule {
  static of({ options, settings, logger, registry, database, kube, discovery }: Connected): DynamicModule {
    const metrics = new Metrics(registry);
    const pool = new TemporalPool((method, outcome) => metrics.temporalCalls.inc({ method, outcome }));
    const providers = [
      { provide: OPTIONS, useValue: options },
      { provide: SETTINGS, useValue: settings },
      { provide: LOGGER, useValue: logger },
      { provide: Metrics, useValue: metrics },
      { provide: KubeClient, useValue: kube },
      { provide: Discovery, useValue: discovery },
      { provide: TemporalPool, useValue: pool },
      { provide: EventStore, useValue: new EventStore(database) },
      { provide: Bodies, useValue: new Bodies(database) },
      { provide: Lease, useValue: new Lease(database) },
      {
        provide: LeaderScope,
        scope: Scope.REQUEST,
        inject: [REQUEST],
        useFactory: (scope: LeaderScope) => scope,
      },
    ];
    return { module: RuntimeModule, global: true, providers, exports: providers };
  }
}
