import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import type { WorkerPath, WorkerView } from '#contracts';
import { viewWorker } from '#domain';
import { WorkerQueries } from '#store';
import type { Caller } from '../access/caller.js';
import { stateSeenBy } from '../access/visible.js';
import { knownState } from './known-worker.js';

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
    const state = await knownState(this.workers, path, at);
    return viewWorker(path, await stateSeenBy(caller, path.namespace, state));
  }
}
