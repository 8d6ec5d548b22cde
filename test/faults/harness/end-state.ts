import { conditionOf } from '../../support/index.js';
import type { Run } from './run.js';

const KINDS = ['Deployment', 'ConfigMap', 'PodDisruptionBudget', 'HorizontalPodAutoscaler'];

/** All that a run leaves in the cluster and in Temporal, without the names and times that are the run's own. */
export async function endState({ s, orders, foreign, temporal }: Run) {
  const objects: Record<string, unknown> = {};
  for (const kind of KINDS) {
    for (const { metadata, spec, data, status } of await orders.objects(kind)) {
      if (foreign.some((other) => other.metadata.uid === metadata.uid)) continue;
      const owners = metadata.ownerReferences?.map((owner: any) => `${owner.kind}/${owner.name}`);
      const pods = status?.availableReplicas;
      objects[`${kind}/${metadata.name}`] = { labels: metadata.labels, owners, spec, data, pods };
    }
  }
  const worker = await orders.get();
  const { targetVersion, currentVersion, deprecatedVersions = [] } = worker.status;
  const { routingConfig, versionSummaries, managerIdentity } = await orders.describe();
  const state = {
    objects,
    finalizers: worker.metadata.finalizers,
    ready: conditionOf(worker)?.reason,
    statuses: [targetVersion, currentVersion, ...deprecatedVersions].map((v) => `${v?.buildID} ${v?.status}`),
    templates: (await s.kube.list<any>('WorkerResourceTemplate')).map((template) => ({
      name: template.metadata.name,
      ready: conditionOf(template)?.reason,
      builds: template.status?.versions?.map(({ buildID }: any) => buildID).toSorted(),
    })),
    current: routingConfig.currentDeploymentVersion?.buildId,
    ramp: routingConfig.rampingVersionPercentage,
    versions: versionSummaries.map((v: any) => `${v.deploymentVersion.buildId} ${v.status}`).toSorted(),
    manager: managerIdentity.split('/')[0],
  };
  return JSON.parse(
    JSON.stringify(state)
      .replaceAll(s.namespace, 'NAMESPACE')
      .replaceAll(s.temporalNamespace, 'TEMPORAL_NAMESPACE')
      .replaceAll(temporal.address, 'ADDRESS'),
  );
}
