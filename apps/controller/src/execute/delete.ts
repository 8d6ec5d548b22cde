import type { OperationOf } from '#contracts';
import type { Outcome } from '#domain';
import { type ClusterTask, guarded, succeeded } from './cluster-task.js';

export function deleteObject(task: ClusterTask, operation: OperationOf<'delete'>): Promise<Outcome> {
  const write = async (resourceVersion: string): Promise<Outcome> =>
    succeeded(await task.kube.delete(task.location, { uid: operation.uid, resourceVersion }));
  return guarded(task, operation, write, (live) => (live ? undefined : succeeded(undefined)));
}
