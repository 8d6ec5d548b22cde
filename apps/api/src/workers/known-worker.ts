import { NotFoundException } from '@nestjs/common';
import { workerKey, type WorkerPath } from '#contracts';
import type { PlacedState, WorkerQueries } from '#store';

export function unknownWorker({ namespace, name }: WorkerPath): NotFoundException {
  return new NotFoundException(`Slipway has no record of the worker ${workerKey(namespace, name)}.`);
}

export async function knownWorker(
  workers: WorkerQueries,
  path: WorkerPath,
  at?: number,
): Promise<PlacedState> {
  const worker = await workers.get(path, at);
  if (!worker) throw unknownWorker(path);
  return worker;
}
