import { isTerminating, type KubeObject, parseKey, refOf, resourceKey, type ResourceRef } from '#contracts';
import { concernsCopy, isAdoptable, isOrphan, isTether, type OpenIntent, type WorkerState } from '#domain';
import { isNewer } from '#kube';
import type { KubeCache } from './kube-cache.js';

// Watches lag, each by its own amount. These reads close the gaps in which a rule would draw a wrong conclusion.

async function refresh(
  cluster: KubeCache,
  namespace: string,
  resources: readonly ResourceRef[],
): Promise<void> {
  await Promise.all(
    resources.flatMap((resource) => cluster.cacheOf(resource)?.refresh(namespace, resource.name) ?? []),
  );
}

/** A watch that has not yet seen Slipway's own write would make it look undone. `tried` is the last executor's work. */
export async function catchUpWithWrites(
  cluster: KubeCache,
  key: string,
  state: WorkerState,
  tried: readonly OpenIntent[],
): Promise<void> {
  const { namespace } = parseKey(key);
  const behind = state.copies.filter(({ resource, written }) => {
    const cache = cluster.cacheOf(resource);
    if (
      !cache ||
      cache.faultIn(namespace) !== undefined ||
      cache.hasReached(namespace, written.resourceVersion)
    )
      return false;
    const cached = cache.get(namespace, resource.name);
    return !cached || isNewer(written.resourceVersion, cached.metadata.resourceVersion);
  });
  const unsure = tried.filter((intent) => {
    const { operation, resource } = intent;
    if (operation.type === 'delete')
      return cluster.cacheOf(resource)?.get(namespace, resource.name) !== undefined;
    const recorded = state.copies.find((copy) => resourceKey(copy.resource) === resourceKey(resource));
    return !(concernsCopy(intent) && recorded && recorded.appliedAt >= intent.at);
  });
  await refresh(
    cluster,
    namespace,
    [...behind, ...unsure].map(({ resource }) => resource),
  );
}

export interface Objects {
  worker: KubeObject | undefined;
  templates: KubeObject[];
  deployments: KubeObject[];
  copies: KubeObject[];
}

/**
 * A worker's objects. The garbage collector strips owner references while their owner is being deleted. An owner
 * from before that, beside a dependent from after it, would take the dependent back and so have it deleted;
 * a dependent from before, beside an owner from after, would hide that the delete was an orphaning one.
 */
export async function objectsOf(cluster: KubeCache, key: string): Promise<Objects> {
  const { namespace, name } = parseKey(key);
  const read = (): Objects => ({
    worker: cluster.workers.get(namespace, name),
    templates: cluster.templates.flatMap((cache) => cache.group(key)),
    deployments: cluster.deployments.group(key),
    copies: cluster.copies.of(key),
  });
  const { worker, templates, deployments, copies } = read();
  if (!worker) return read();
  if (isTerminating(worker)) {
    await refresh(cluster, namespace, [...deployments, ...copies.filter(isTether)].map(refOf));
    return { ...read(), worker };
  }
  const orphans = [...deployments, ...copies].some(isOrphan);
  const unowned = templates.some((template) => isAdoptable(template, worker));
  if (!orphans && !unowned) return { worker, templates, deployments, copies };
  await refresh(cluster, namespace, [worker, ...(orphans ? templates : [])].map(refOf));
  const owners = read();
  if (owners.worker && isTerminating(owners.worker)) return objectsOf(cluster, key);
  return { worker: owners.worker, templates: orphans ? owners.templates : templates, deployments, copies };
}
