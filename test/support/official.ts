import { createHash } from 'node:crypto';
import { eventually } from '../../tools/local-stack/index.js';
import { podTemplate } from './manifests.js';
import type { Scenario } from './scenario.js';
import { workerIn } from './workers.js';

export const OFFICIAL_IDENTITY =
  'temporal-worker-controller/temporal-system/0b6f6c0e-53a1-4c1d-9d58-7c2f1e0a4b11';

/** It creates and updates under the name of its binary, and applies copies under its own. */
const AS_BINARY = { query: { fieldManager: 'manager' } };
const AS_CONTROLLER = { query: { fieldManager: 'temporal-worker-controller' } };

const sha256 = (text: string) => createHash('sha256').update(text).digest('hex');

function ownedBy({ apiVersion, kind, metadata: { name, uid } }: any) {
  return [{ apiVersion, kind, name, uid, controller: true, blockOwnerDeletion: true }];
}

/** Much of this is respelled or filled in by the API server, so a live pod template differs from it. */
function podsOf(tag: string) {
  const container = {
    env: [
      // Its Deployment gets this variable twice, which no apply can repeat.
      ...(tag === 'v1' ? [{ name: 'TEMPORAL_ADDRESS', value: 'overridden:7233' }] : []),
      { name: 'POD', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
    ],
    ports: [{ containerPort: 9090 }],
    resources: { requests: { cpu: '0.5', memory: '1024Mi' } },
    readinessProbe: { httpGet: { port: 9090 } },
    livenessProbe: { grpc: { port: 9091 } },
    volumeMounts: [{ name: 'scratch', mountPath: '/scratch' }],
  };
  const volumes = [
    { name: 'scratch', emptyDir: {} },
    { name: 'host', hostPath: { path: '/data' } },
  ];
  return {
    metadata: { labels: { team: 'payments' }, annotations: { scrape: 'true' } },
    ...podTemplate(tag, container, { serviceAccountName: 'default', volumes }),
  };
}

export function officialLease(renewedAt = new Date()) {
  const renewTime = renewedAt.toISOString().replace('Z', '000Z');
  return {
    apiVersion: 'coordination.k8s.io/v1',
    kind: 'Lease',
    metadata: { name: '98e39f52.temporal.io' },
    spec: { holderIdentity: 'official-0', leaseDurationSeconds: 600, renewTime },
  };
}

/** Plays the official controller, v1.8, for one worker: each step leaves what that would leave. */
export function officialWorkerIn(s: Scenario, name: string) {
  const worker = workerIn(s, name);
  const { workflowService } = s.temporal;
  const request = { namespace: s.temporalNamespace, deploymentName: worker.key, identity: OFFICIAL_IDENTITY };
  const labelsOf = (buildID: string) => ({
    'temporal.io/deployment-name': name,
    'temporal.io/build-id': buildID,
  });

  function apply(tag: string, spec: any = {}) {
    const { deployment: _newer, ...common } = worker.manifest(tag).spec;
    const sunset = { scaledownDelay: '1h', deleteDelay: '24h' };
    const defaults = { replicas: 1, minReadySeconds: 0, progressDeadlineSeconds: 600, sunset };
    return s.kube.apply({
      ...worker.manifest(tag),
      spec: { ...common, ...defaults, template: podsOf(tag), ...spec },
    });
  }

  function deploymentOf(owner: any, buildID: string) {
    const { metadata, spec } = structuredClone(owner.spec.template);
    const labels = labelsOf(buildID);
    // Appended, even where the user has a variable of the same name.
    spec.containers[0].env.push(
      { name: 'TEMPORAL_ADDRESS', value: s.temporalAddress },
      { name: 'TEMPORAL_NAMESPACE', value: s.temporalNamespace },
      { name: 'TEMPORAL_DEPLOYMENT_NAME', value: worker.key },
      { name: 'TEMPORAL_WORKER_BUILD_ID', value: buildID },
    );
    const annotations = {
      ...metadata.annotations,
      'temporal.io/connection-spec-hash': sha256(s.temporalAddress),
      'temporal.io/pod-template-spec-hash': sha256(JSON.stringify(owner.spec.template)),
    };
    return {
      apiVersion: 'apps/v1',
      kind: 'Deployment',
      metadata: {
        name: `${name}-${buildID}`,
        labels,
        annotations: metadata.annotations,
        ownerReferences: ownedBy(owner),
      },
      spec: {
        replicas: 1,
        selector: { matchLabels: labels },
        template: { metadata: { labels: { ...metadata.labels, ...labels }, annotations }, spec },
      },
    };
  }

  return {
    ...worker,
    /** The user's part alone. */
    apply,

    /** Applies the worker, makes its Deployment, and gives the Build ID once Temporal knows it. */
    async build(tag: string, spec: any = {}): Promise<string> {
      await apply(tag, spec);
      const finalized = { metadata: { finalizers: ['temporal.io/delete-protection'] } };
      const owner = await s.kube.mergePatch('WorkerDeployment', name, finalized, AS_BINARY);
      await s.kube.mergePatch('Connection', 'temporal', finalized, AS_BINARY);
      const buildID = spec.workerOptions?.unsafeCustomBuildID ?? `${tag}-${sha256(tag).slice(0, 4)}`;
      await s.kube.create(deploymentOf(owner, buildID), AS_BINARY);
      await worker.one('Deployment', buildID, { status: { availableReplicas: 1 } });
      await eventually(async () =>
        (await worker.describe()).versionSummaries.some(
          (version: any) => version.deploymentVersion.buildId === buildID,
        ),
      );
      return buildID;
    },

    async promote(buildId: string) {
      await workflowService.setWorkerDeploymentManager({ ...request, self: true });
      await eventually(() => workflowService.setWorkerDeploymentCurrentVersion({ ...request, buildId }));
    },
    ramp: (buildId: string, percentage: number) =>
      eventually(() =>
        workflowService.setWorkerDeploymentRampingVersion({ ...request, buildId, percentage }),
      ),

    /** Takes the builds' statuses, the target's first. */
    async report(statuses: Record<string, string>, drainedSince?: string) {
      const versions = await Promise.all(
        Object.entries(statuses).map(async ([buildID, status]) => {
          const { name: own, namespace, uid } = (await worker.deployment(buildID)).metadata;
          const deployment = { apiVersion: 'apps/v1', kind: 'Deployment', name: own, namespace, uid };
          return { buildID, status, deployment, ...(status === 'Drained' && { drainedSince }) };
        }),
      );
      const status = {
        targetVersion: versions[0],
        currentVersion: versions.find((version) => version.status === 'Current') ?? null,
        deprecatedVersions: versions.slice(1).filter((version) => version.status !== 'Current'),
        managerIdentity: OFFICIAL_IDENTITY,
        lastModifierIdentity: OFFICIAL_IDENTITY,
        versionCount: versions.length,
      };
      await s.kube.mergePatch('WorkerDeployment', name, { status }, { ...AS_BINARY, subresource: 'status' });
    },

    /** Serves a WorkerResourceTemplate of an autoscaler for these builds. */
    async autoscale(template: string, object: any, buildIDs: string[]) {
      const created = await worker.template(template, object);
      const full = created.metadata.name!;
      const metadata = { ownerReferences: ownedBy(await worker.get()) };
      await s.kube.mergePatch(created.kind, full, { metadata }, AS_BINARY);
      for (const buildID of buildIDs) {
        const copy = `${`${name}-${full}-${buildID}`.slice(0, 38)}-${sha256(name + full + buildID).slice(0, 8)}`;
        const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: `${name}-${buildID}` };
        await s.kube.apply(
          {
            ...object,
            metadata: { name: copy, labels: labelsOf(buildID), ownerReferences: ownedBy(created) },
            spec: { ...object.spec, scaleTargetRef },
          },
          AS_CONTROLLER,
        );
      }
    },

    /** The names and UIDs of all that runs, which a restart or a re-creation would change. */
    async identities(): Promise<string[]> {
      const kinds = ['Deployment', 'ReplicaSet', 'Pod', 'HorizontalPodAutoscaler'];
      const objects = await Promise.all(kinds.map((kind) => worker.objects(kind)));
      return objects.flat().map(({ metadata }) => `${metadata.name} ${metadata.uid}`);
    },
  };
}
