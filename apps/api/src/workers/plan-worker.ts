import { Inject } from '@nestjs/common';
import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import type { Plan, PlanRequest, WorkerPath } from '#contracts';
import { bodiesForDryRun, dryRun } from '#domain';
import { Bodies, WorkerQueries } from '#store';
import type { Caller } from '../access/caller.js';
import { readableAmong } from '../access/visible.js';
import { InvalidRequest } from '../http/problems.js';
import { type ApiOptions, OPTIONS } from '../options.js';
import { knownWorker } from './known-worker.js';
import { PlanEnvironment } from './plan-environment.js';
import { examineProposed, requestErrors } from './plan-request.js';

export class PlanWorker extends Query<Plan> {
  constructor(
    readonly caller: Caller,
    readonly path: WorkerPath,
    readonly request: PlanRequest,
  ) {
    super();
  }
}

@QueryHandler(PlanWorker)
export class PlanWorkerHandler implements IQueryHandler<PlanWorker> {
  constructor(
    private readonly workers: WorkerQueries,
    private readonly bodies: Bodies,
    private readonly environment: PlanEnvironment,
    @Inject(OPTIONS) private readonly options: ApiOptions,
  ) {}

  async execute({ caller, path, request }: PlanWorker): Promise<Plan> {
    const { state } = await knownWorker(this.workers, path);
    const environment = await this.environment.read(caller, path.namespace, request.templates);
    const proposed = examineProposed(state, request.templates, environment);
    const errors = [...requestErrors(path, state, request, proposed)];
    if (errors.length > 0) throw new InvalidRequest(errors);

    const bodies = await this.bodies.load(bodiesForDryRun(state));
    const stripTemporalPrefix = this.options.wrtHpaMatchLabelsStripTemporalPrefix;
    const { statuses } = request;
    const { items, ...rest } = dryRun({ path, state, statuses, proposed, bodies, stripTemporalPrefix });
    const mayRead = await readableAmong(
      caller,
      path.namespace,
      items.map(({ resource }) => resource),
    );
    return {
      items: items.map((item) => (mayRead(item.resource) ? item : { ...item, diff: [], redacted: true })),
      ...rest,
    };
  }
}
