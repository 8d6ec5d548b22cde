import { setTimeout as sleep } from 'node:timers/promises';
import type { Connection } from '@temporalio/client';
import { numberAt } from '#contracts';
import type { KubeClient, KubeObject } from '../tools/local-stack/index.js';
import { BARE_NAMESPACE, COPIES, type Member } from './fleet.js';
import { timed } from './report.js';

// Each gives one sample, in milliseconds.

const BUDGET = 'PodDisruptionBudget';
const AUTOSCALER = 'HorizontalPodAutoscaler';

const buildOf = ({ metadata }: KubeObject): string | undefined => metadata.labels?.['temporal.io/build-id'];

function budgetOnlyOn(member: Member, tag: string): Promise<number> {
  return member.until(() => member.objects(BUDGET).map(buildOf).join() === member.builds.get(tag));
}

/** From here on only the Current build has a budget, so each change of routing deletes one copy and makes one. */
export async function selectCurrent(member: Member): Promise<void> {
  await member.template('pdb', COPIES.pdb, ['Current']);
  await budgetOnlyOn(member, 'v3');
}

async function describe(
  temporal: Connection,
  { namespace, name }: Member,
): Promise<{ manager: string; changedAt: number }> {
  const { workerDeploymentInfo: info } = await temporal.workflowService.describeWorkerDeployment({
    namespace,
    deploymentName: `${namespace}/${name}`,
  });
  const time = info?.routingConfig?.currentVersionChangedTime;
  return {
    manager: info?.managerIdentity ?? '',
    changedAt: Number(time?.seconds) * 1000 + (time?.nanos ?? 0) / 1e6,
  };
}

/** From Temporal's own timestamp of a promotion that the controller makes. */
export async function ownPromotion(temporal: Connection, member: Member): Promise<number> {
  await member.apply('v2');
  const rightAt = await budgetOnlyOn(member, 'v2');
  return rightAt - (await describe(temporal, member)).changedAt;
}

/** From Temporal's own timestamp of a change that an operator makes, at a random point of any polling cycle. */
export async function outsideRouting(temporal: Connection, member: Member): Promise<number> {
  const { namespace, name } = member;
  await member.deploy('v2', 'Manual');
  const { manager: identity } = await describe(temporal, member);
  await sleep(Math.random() * 1000);
  const request = {
    namespace,
    deploymentName: `${namespace}/${name}`,
    buildId: member.builds.get('v3'),
    identity,
  };
  const [rightAt] = await Promise.all([
    budgetOnlyOn(member, 'v3'),
    temporal.workflowService.setWorkerDeploymentCurrentVersion(request),
  ]);
  return rightAt - (await describe(temporal, member)).changedAt;
}

/** From sending the edit until all three copies have it. */
export async function templateEdit(member: Member, maxReplicas: number): Promise<number> {
  const start = Date.now();
  await member.template('hpa', {
    apiVersion: 'autoscaling/v2',
    kind: AUTOSCALER,
    spec: { scaleTargetRef: {}, minReplicas: 1, maxReplicas },
  });
  return (
    (await member.until(() =>
      member.objects(AUTOSCALER).every((hpa) => numberAt(hpa, 'spec', 'maxReplicas') === maxReplicas),
    )) - start
  );
}

export async function copyDeletion(kube: KubeClient, member: Member): Promise<number> {
  const { name, uid } = member.objects(AUTOSCALER)[0]?.metadata ?? {};
  const start = Date.now();
  await kube.delete(AUTOSCALER, name, { namespace: member.namespace });
  return (
    (await member.until(() =>
      member.objects(AUTOSCALER).some(({ metadata }) => metadata.name === name && metadata.uid !== uid),
    )) - start
  );
}

/** One write with no controller behind it: what the API server alone takes just now. */
export function bareWrite(kube: KubeClient): Promise<number> {
  const metadata = { namespace: BARE_NAMESPACE, name: 'probe' };
  return timed(() =>
    kube.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata, data: { at: String(Date.now()) } }),
  );
}
