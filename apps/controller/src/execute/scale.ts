import type { OperationOf } from '#contracts';
import { type Outcome, replicasOf } from '#domain';
import { CHANGED, type ClusterTask, guarded, succeeded } from './cluster-task.js';
import { Declined } from './failures.js';

export function scale(task: ClusterTask, operation: OperationOf<'scale'>): Promise<Outcome> {
  const { uid, from, to } = operation;
  const write = async (resourceVersion: string): Promise<Outcome> => {
    const scaled = await task.kube.patch(task.location, {
      metadata: { uid, resourceVersion },
      spec: { replicas: to },
    });
    if (replicasOf(scaled) !== to)
      throw new Declined('Refused', `an admission webhook set replicas to ${replicasOf(scaled)}`);
    return succeeded(scaled);
  };
  return guarded(task, operation, write, (live) => {
    if (live && replicasOf(live) === to) return succeeded(live);
    return live && replicasOf(live) === from ? undefined : CHANGED;
  });
}
