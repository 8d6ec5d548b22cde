import { NotFoundException } from '@nestjs/common';
import { workerKey, type WorkerPath } from '#contracts';
import type { WorkerState } from '#domain';
import type { WorkerQueries } from '#store';

export function unknownWorker({ namespace, name }: WorkerPath): NotFoundException {
  return new NotFoundException(`Slipway has no record of the worker ${workerKey(namespace, name)}.`);
}

export async function knownState(
  workers: WorkerQueries,
  path: WorkerPath,
  at?: number,
): Promise<WorkerState> {
  const state = await workers.state(path, at);
  if (!state) throw unknownWorker(path);
  return state;
}
