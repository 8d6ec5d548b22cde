import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import type { WorkerPath, WorkerView } from '#contracts';
import { viewWorker } from '#domain';
import { WorkerQueries } from '#store';
import type { Caller } from '../access/caller.js';
import { seenBy } from '../access/visible.js';
import { knownWorker } from './known-worker.js';

export class GetWorker extends Query<WorkerView> {
  constructor(
    readonly caller: Caller,
    readonly path: WorkerPath,
    readonly at?: number,
  ) {
    super();
  }
}

@QueryHandler(GetWorker)
export class GetWorkerHandler implements IQueryHandler<GetWorker> {
  constructor(private readonly workers: WorkerQueries) {}

  async execute({ caller, path, at }: GetWorker): Promise<WorkerView> {
    const worker = await knownWorker(this.workers, path, at);
    const { state, placements, ...latest } = await seenBy(caller, path.namespace, worker);
    return viewWorker(path, state, placements, latest);
  }
}
