import { randomUUID } from 'node:crypto';
import { expect } from 'vitest';
import { eventually } from '../../tools/local-stack/index.js';
import * as manifests from './manifests.js';
import type { Scenario } from './scenario.js';

/** Flags under which a controller notices within a second what would otherwise take a resync. */
export const BRISK = ['--temporal-resync-interval', '1s'];

export function conditionOf(object: any, type = 'Ready'): any {
  const found = object?.status?.conditions?.find((condition: any) => condition.type === type);
  return found?.observedGeneration === object?.metadata.generation ? found : undefined;
}

/** Temporal judges drainage by visibility, which lags behind the workflow itself. */
export async function untilPinned({ client, workflowId }: any) {
  const query = `WorkflowId = '${workflowId}' AND TemporalWorkflowVersioningBehavior = 'Pinned'`;
  await eventually(async () => (await client.count(query)).count === 1);
}

export interface Deploy {
  /** Laid over the first container, the pod's spec, `spec.deployment`, `spec.workerOptions` and `spec`. */
  container?: any;
  pod?: any;
  deployment?: any;
  options?: any;
  spec?: any;
}

/** One worker of a scenario, as a user would drive it. `defaults` hold for each of its deploys. */
export function workerIn(s: Scenario, name: string, defaults: Deploy = {}) {
  const key = `${s.namespace}/${name}`;
  const labelled = (buildID?: string) => ({
    query: {
      labelSelector: `temporal.io/deployment-name=${name}${buildID ? `,temporal.io/build-id=${buildID}` : ''}`,
    },
  });
  const until = async (kind: string, objectName: string, reason: string, type = 'Ready') =>
    eventually(async () => {
      const object: any = await s.kube.get(kind, objectName);
      expect(conditionOf(object, type)).toMatchObject({ reason });
      return { ...conditionOf(object, type), object };
    });

  const worker = {
    name,
    key,
    manifest(tag: string, given: Deploy = {}) {
      const part = (field: keyof Deploy) => ({ ...defaults[field], ...given[field] });
      return {
        apiVersion: 'temporal.io/v1alpha1',
        kind: 'WorkerDeployment',
        metadata: { name },
        spec: {
          workerOptions: {
            connectionRef: { name: 'temporal' },
            temporalNamespace: s.temporalNamespace,
            ...part('options'),
          },
          rollout: { strategy: 'AllAtOnce' },
          deployment: {
            template: manifests.podTemplate(tag, part('container'), part('pod')),
            ...part('deployment'),
          },
          ...part('spec'),
        },
      };
    },
    apply: (tag: string, given?: Deploy) => s.kube.apply(worker.manifest(tag, given)),
    /** Applies the worker, waits for this reason on `Ready`, and gives the target's Build ID. */
    async deploy(tag: string, given?: Deploy, reason = 'RolloutComplete'): Promise<string> {
      await worker.apply(tag, given);
      return (await worker.until(reason)).object.status.targetVersion?.buildID;
    },
    get: (): Promise<any> => s.kube.get('WorkerDeployment', name),
    /** Waits for a reason on a condition of the present generation. */
    until: (reason: string, type?: string) => until('WorkerDeployment', name, reason, type),
    async statusOf(buildID: string): Promise<string | undefined> {
      const { targetVersion, currentVersion, deprecatedVersions = [] } = (await worker.get()).status ?? {};
      return [targetVersion, currentVersion, ...deprecatedVersions].find(
        (version) => version?.buildID === buildID,
      )?.status;
    },
    untilStatus: (buildID: string, status: string | undefined) =>
      eventually(async () => expect(await worker.statusOf(buildID)).toBe(status)),

    /** The template is named `<worker>-<template>`, since workers share a namespace. */
    template: (template: string, object: any, spec?: any, kind?: string) =>
      s.kube.apply(manifests.template(name, `${name}-${template}`, object, spec, kind)),
    untilTemplate: (
      template: string,
      reason = 'AllVersionsApplied',
      kind = 'WorkerResourceTemplate',
      type?: string,
    ) => until(kind, `${name}-${template}`, reason, type),
    /** The objects of a kind that carry the worker's labels, or one build's. */
    objects: (kind: string, buildID?: string): Promise<any[]> => s.kube.list(kind, labelled(buildID)),
    deployment: async (buildID: string): Promise<any> => (await worker.objects('Deployment', buildID))[0],
    /** Waits until a build has exactly one object of a kind, and it matches. */
    one: (kind: string, buildID: string, match: any = {}): Promise<any> =>
      eventually(async () => {
        const found = await worker.objects(kind, buildID);
        expect(found).toMatchObject([match]);
        return found[0];
      }),
    none: (kind: string, buildID?: string) =>
      eventually(async () => expect(await worker.objects(kind, buildID)).toEqual([])),

    /** Starts a workflow that stays pinned to the current build, or by override to `buildID`, until `finish`. */
    async park(buildID?: string) {
      const buildId = buildID ?? (await worker.describe()).routingConfig.currentDeploymentVersion.buildId;
      let workflowId = randomUUID();
      // Routing reaches a task queue some time after it is set, and until then a workflow goes to the build before.
      return eventually(async () => {
        const handle = await s.temporal.workflow.start('park', {
          taskQueue: key,
          workflowId,
          // A try that failed halfway must not leave a second workflow pinned.
          workflowIdConflictPolicy: 'USE_EXISTING',
          versioningOverride: buildID ? { pinnedTo: { deploymentName: key, buildId } } : undefined,
        });
        await untilPinned(handle);
        const { versioningInfo } = (await handle.describe()).raw.workflowExecutionInfo!;
        if (buildID || versioningInfo?.deploymentVersion?.buildId === buildId)
          return { workflowId, finish: () => handle.terminate() };
        await handle.terminate();
        workflowId = randomUUID();
        return false;
      });
    },
    /** Waits until Temporal has forgotten the build's last task, which takes it 30 to 40 s. */
    untilQuiet: (buildId: string) =>
      eventually(async () => {
        const { versionTaskQueues } = await s.temporal.workflowService.describeWorkerDeploymentVersion({
          namespace: s.temporalNamespace,
          deploymentVersion: { deploymentName: key, buildId },
          reportTaskQueueStats: true,
        });
        return versionTaskQueues.every(({ stats }) => !stats?.tasksAddRate && !stats?.tasksDispatchRate);
      }),
    untilReplicas: (buildID: string, replicas: number) =>
      worker.one('Deployment', buildID, { spec: { replicas } }),
    /** What Temporal itself says. */
    async describe(): Promise<any> {
      const request = { namespace: s.temporalNamespace, deploymentName: key };
      return (await s.temporal.workflowService.describeWorkerDeployment(request)).workerDeploymentInfo;
    },
    /** Current, ramping and the percentage. */
    async routing(): Promise<unknown[]> {
      const config = (await worker.describe()).routingConfig;
      return [
        config.currentDeploymentVersion?.buildId,
        config.rampingDeploymentVersion?.buildId,
        config.rampingVersionPercentage,
      ];
    },
    /** The reasons of its Kubernetes Events of type Warning. */
    async warnings(): Promise<string[]> {
      const query = { fieldSelector: `involvedObject.name=${name},type=Warning` };
      return (await s.kube.list<any>('Event', { apiVersion: 'v1', query })).map(({ reason }) => reason);
    },
    /** Moves the routing as an operator would. */
    setCurrent: (buildId: string, identity = 'operator') =>
      s.temporal.workflowService.setWorkerDeploymentCurrentVersion({
        namespace: s.temporalNamespace,
        deploymentName: key,
        buildId,
        identity,
      }),

    events: (type?: string): Promise<any[]> =>
      s.sql('SELECT * FROM events WHERE worker = $1 AND ($2::text IS NULL OR type = $2) ORDER BY position', [
        name,
        type ?? null,
      ]),
    /** Audit rows with their intents, oldest first, narrowed to those whose columns match. */
    async audit(match: Record<string, unknown> = {}): Promise<any[]> {
      const rows = await s.sql(
        'SELECT a.*, e.data, e.actor FROM audit a JOIN events e USING (position) WHERE a.worker = $1 ORDER BY position',
        [name],
      );
      return rows.filter((row: any) =>
        Object.entries(match).every(([column, value]) => row[column] === value),
      );
    },
  };
  return worker;
}

export type TestWorker = ReturnType<typeof workerIn>;
