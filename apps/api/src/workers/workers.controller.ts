import { Body, Controller, Param, Query } from '@nestjs/common';
import { QueryBus } from '@nestjs/cqrs';
import {
  type Explanation,
  type MomentParameters,
  type Page,
  type Plan,
  type PlanRequest,
  ROUTES,
  WorkerPath,
  type WorkersParameters,
  type WorkerView,
} from '#contracts';
import { WhoAsks } from '../access/access.guard.js';
import type { Caller } from '../access/caller.js';
import { Serves } from '../http/route.js';
import { ExplainWorker } from './explain-worker.js';
import { GetWorker } from './get-worker.js';
import { ListWorkers } from './list-workers.js';
import { PlanWorker } from './plan-worker.js';

@Controller()
export class WorkersController {
  constructor(private readonly queries: QueryBus) {}

  @Serves(ROUTES.listWorkers)
  list(
    @WhoAsks() caller: Caller,
    @Query({ schema: ROUTES.listWorkers.query }) parameters: WorkersParameters,
  ): Promise<Page<WorkerView>> {
    return this.queries.execute(new ListWorkers(caller, parameters));
  }

  @Serves(ROUTES.getWorker)
  get(
    @WhoAsks() caller: Caller,
    @Param({ schema: WorkerPath }) path: WorkerPath,
    @Query({ schema: ROUTES.getWorker.query }) { at }: MomentParameters,
  ): Promise<WorkerView> {
    return this.queries.execute(new GetWorker(caller, path, at));
  }

  @Serves(ROUTES.explain)
  explain(
    @WhoAsks() caller: Caller,
    @Param({ schema: WorkerPath }) path: WorkerPath,
    @Query({ schema: ROUTES.explain.query }) { at }: MomentParameters,
  ): Promise<Explanation> {
    return this.queries.execute(new ExplainWorker(caller, path, at));
  }

  @Serves(ROUTES.plan)
  plan(
    @WhoAsks() caller: Caller,
    @Param({ schema: WorkerPath }) path: WorkerPath,
    @Query({ schema: ROUTES.plan.query }) _none: unknown,
    @Body({ schema: ROUTES.plan.body }) request: PlanRequest,
  ): Promise<Plan> {
    return this.queries.execute(new PlanWorker(caller, path, request));
  }
}
