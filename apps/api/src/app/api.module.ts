import { type DynamicModule, Module } from '@nestjs/common';
import { APP_FILTER, APP_GUARD, APP_PIPE } from '@nestjs/core';
import { CqrsModule } from '@nestjs/cqrs';
import { Registry } from 'prom-client';
import { DataSource } from 'typeorm';
import { LOGGER, type Logger } from '#platform';
import { AuditQueries, Bodies, EventQueries, UsageQueries, WorkerQueries } from '#store';
import { AccessGuard } from '../access/access.guard.js';
import { Access, OpenAccess } from '../access/caller.js';
import { KubernetesAccess } from '../access/kubernetes-access.js';
import { AuditController } from '../audit/audit.controller.js';
import { ListAuditHandler } from '../audit/list-audit.js';
import { Cluster } from '../cluster.js';
import { CommandsController } from '../commands/commands.controller.js';
import { EventFeed } from '../events/event-feed.js';
import { EventsController } from '../events/events.controller.js';
import { FollowEventsHandler } from '../events/follow-events.js';
import { ListHistoryHandler } from '../events/list-history.js';
import { ProblemFilter } from '../http/problems.js';
import { SchemaPipe } from '../http/route.js';
import { Streams } from '../http/streams.js';
import { type ApiOptions, OPTIONS } from '../options.js';
import { HealthController } from '../site/health.controller.js';
import { SiteController } from '../site/site.controller.js';
import { GetUsageHandler } from '../usage/get-usage.js';
import { UsageController } from '../usage/usage.controller.js';
import { ExplainWorkerHandler } from '../workers/explain-worker.js';
import { GetWorkerHandler } from '../workers/get-worker.js';
import { ListWorkersHandler } from '../workers/list-workers.js';
import { PlanEnvironment } from '../workers/plan-environment.js';
import { PlanWorkerHandler } from '../workers/plan-worker.js';
import { WorkersController } from '../workers/workers.controller.js';

interface Resources {
  options: ApiOptions;
  logger: Logger;
  registry: Registry;
  cluster: Cluster;
  database: DataSource;
}

@Module({
  imports: [CqrsModule.forRoot()],
  controllers: [
    WorkersController,
    CommandsController,
    EventsController,
    AuditController,
    UsageController,
    HealthController,
    SiteController,
  ],
  providers: [
    { provide: APP_GUARD, useClass: AccessGuard },
    { provide: APP_PIPE, useClass: SchemaPipe },
    { provide: APP_FILTER, useClass: ProblemFilter },
    ListWorkersHandler,
    GetWorkerHandler,
    ExplainWorkerHandler,
    PlanWorkerHandler,
    ListHistoryHandler,
    FollowEventsHandler,
    ListAuditHandler,
    GetUsageHandler,
    PlanEnvironment,
    EventFeed,
    Streams,
  ],
})
export class ApiModule {
  static of({ options, logger, registry, cluster, database }: Resources): DynamicModule {
    return {
      module: ApiModule,
      providers: [
        { provide: OPTIONS, useValue: options },
        { provide: LOGGER, useValue: logger },
        { provide: Registry, useValue: registry },
        { provide: Cluster, useValue: cluster },
        { provide: DataSource, useValue: database },
        { provide: Access, useClass: options.auth === 'none' ? OpenAccess : KubernetesAccess },
        ...[WorkerQueries, EventQueries, AuditQueries, UsageQueries, Bodies].map((Queries) => ({
          provide: Queries,
          useValue: new Queries(database),
        })),
      ],
    };
  }
}
