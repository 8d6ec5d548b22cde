import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import type { WorkerPath, WorkerView } from '#contracts';
import { viewWorker } from '#domain';
import { WorkerQueries } from '#store';
import { knownState } from './known-worker.js';

export class GetWorker extends Query<WorkerView> {
  constructor(
    readonly path: WorkerPath,
    readonly at?: number,
  ) {
    super();
  }
}

@QueryHandler(GetWorker)
export class GetWorkerHandler implements IQueryHandler<GetWorker> {
  constructor(private readonly workers: WorkerQueries) {}

  async execute({ path, at }: GetWorker): Promise<WorkerView> {
    return viewWorker(path, await knownState(this.workers, path, at));
  }
}
