import { type DynamicModule, Module } from '@nestjs/common';
import { CqrsModule } from '@nestjs/cqrs';
import { Registry } from 'prom-client';
import type { DataSource } from 'typeorm';
import type { Settings } from '#domain';
import { Discovery, KubeClient } from '#kube';
import { type Logger, LOGGER } from '#platform';
import { Bodies, EventStore, Lease } from '#store';
import { TemporalPool } from '#temporal';
import { ActOnWorkerHandler } from './act/act-on-worker.js';
import { ClusterWrites } from './act/cluster-writes.js';
import { TemporalWrites } from './act/temporal-writes.js';
import { Endpoints } from './credentials/endpoints.js';
import { Secrets } from './credentials/secrets.js';
import { CountRecorded, Metrics } from './health/metrics.js';
import { TemporalAnswers } from './observe/answers.js';
import { Leadership } from './observe/leadership.js';
import { ObserveWorkerHandler } from './observe/observe-worker.js';
import { type ControllerOptions, OPTIONS, SETTINGS } from './options.js';
import { ActionQueue } from './queue/action-queue.js';

/** What has been opened and checked before the module is made. */
export interface Connected {
  options: ControllerOptions;
  settings: Settings;
  logger: Logger;
  registry: Registry;
  database: DataSource;
  queue: ActionQueue;
  kube: KubeClient;
  discovery: Discovery;
}

@Module({})
export class ControllerModule {
  static of({
    options,
    settings,
    logger,
    registry,
    database,
    queue,
    kube,
    discovery,
  }: Connected): DynamicModule {
    return {
      module: ControllerModule,
      imports: [CqrsModule.forRoot()],
      providers: [
        { provide: OPTIONS, useValue: options },
        { provide: SETTINGS, useValue: settings },
        { provide: LOGGER, useValue: logger },
        { provide: Registry, useValue: registry },
        { provide: ActionQueue, useValue: queue },
        { provide: KubeClient, useValue: kube },
        { provide: Discovery, useValue: discovery },
        { provide: EventStore, useValue: new EventStore(database) },
        { provide: Bodies, useValue: new Bodies(database) },
        { provide: Lease, useValue: new Lease(database) },
        {
          provide: TemporalPool,
          inject: [Metrics],
          useFactory: ({ temporalCalls }: Metrics) =>
            new TemporalPool((method, outcome) => temporalCalls.inc({ method, outcome })),
        },
        Metrics,
        CountRecorded,
        Secrets,
        Endpoints,
        TemporalAnswers,
        Leadership,
        ObserveWorkerHandler,
        ClusterWrites,
        TemporalWrites,
        ActOnWorkerHandler,
      ],
    };
  }
}
