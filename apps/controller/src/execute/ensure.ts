import type { Outcome } from '#domain';
import { hasStatus } from '#kube';
import { type ClusterTask, succeeded } from './cluster-task.js';

export async function ensure({
  kube,
  location: { kind, namespace },
  body,
  check,
}: ClusterTask): Promise<Outcome> {
  check();
  try {
    return succeeded(await kube.create({ kind, namespace }, body));
  } catch (error) {
    if (!hasStatus(error, 409)) throw error;
    return { result: 'superseded', reason: 'Another created it first.' };
  }
}
