import { type IQueryHandler, Query, QueryHandler } from '@nestjs/cqrs';
import type { Explanation, WorkerPath } from '#contracts';
import { explain } from '#domain';
import { WorkerQueries } from '#store';
import type { Caller } from '../access/caller.js';
import { seenBy } from '../access/visible.js';
import { knownWorker } from './known-worker.js';

export class ExplainWorker extends Query<Explanation> {
  constructor(
    readonly caller: Caller,
    readonly path: WorkerPath,
    readonly at?: number,
  ) {
    super();
  }
}

@QueryHandler(ExplainWorker)
export class ExplainWorkerHandler implements IQueryHandler<ExplainWorker> {
  constructor(private readonly workers: WorkerQueries) {}

  async execute({ caller, path, at }: ExplainWorker): Promise<Explanation> {
    const worker = await knownWorker(this.workers, path, at);
    const { state, placements, latestChecks } = await seenBy(caller, path.namespace, worker);
    return explain(path.name, state, placements, latestChecks);
  }
}
