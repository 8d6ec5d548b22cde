import { objectAt, objectsAt, type OperationOf, referencedController } from '#contracts';
import type { Outcome } from '#domain';
import { CHANGED, type ClusterTask, succeeded } from './cluster-task.js';

export async function adopt(
  { kube, location, body, check }: ClusterTask,
  { uid }: OperationOf<'adopt'>,
): Promise<Outcome> {
  const live = await kube.get(location);
  const metadata = objectAt(body, 'metadata');
  const claims = objectsAt(metadata, 'ownerReferences').some(({ controller }) => controller);
  if (live?.metadata.uid !== uid || (claims && referencedController(live))) return CHANGED;
  check();
  return succeeded(await kube.patch(location, { metadata: { ...metadata, uid } }));
}
