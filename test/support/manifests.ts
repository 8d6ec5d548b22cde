/** Manifests for tests. Whatever is passed as `spec` is laid over the defaults. */

export function connection(hostPort: string, name = 'temporal', spec: any = {}) {
  return {
    apiVersion: 'temporal.io/v1alpha1',
    kind: 'Connection',
    metadata: { name },
    spec: { hostPort, ...spec },
  };
}

export function podTemplate(tag: string, container: any = {}, pod: any = {}) {
  return {
    spec: { containers: [{ name: 'worker', image: `example.test/worker:${tag}`, ...container }], ...pod },
  };
}

export function template(
  worker: string,
  name: string,
  object: any,
  spec: any = {},
  kind = 'WorkerResourceTemplate',
) {
  return {
    apiVersion: kind === 'WorkerResourceTemplate' ? 'temporal.io/v1alpha1' : 'slipway.dev/v1alpha1',
    kind,
    metadata: { name },
    spec: { workerDeploymentRef: { name: worker }, template: object, ...spec },
  };
}

export function budget(spec: any = { minAvailable: 1 }) {
  return {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    spec: { selector: { matchLabels: {} }, ...spec },
  };
}

export function hpa(minReplicas: number, maxReplicas: number, spec: any = {}) {
  return {
    apiVersion: 'autoscaling/v2',
    kind: 'HorizontalPodAutoscaler',
    spec: { scaleTargetRef: {}, minReplicas, maxReplicas, ...spec },
  };
}

export function scaledObject(spec: any = {}) {
  const metadata = {
    endpoint: 'temporal:7233',
    namespace: '',
    workerDeploymentName: '',
    workerDeploymentBuildId: '',
  };
  return {
    apiVersion: 'keda.sh/v1alpha1',
    kind: 'ScaledObject',
    spec: { scaleTargetRef: {}, minReplicaCount: 1, triggers: [{ type: 'temporal', metadata }], ...spec },
  };
}

export function configMap(name: string | undefined, data: Record<string, string>, rest: any = {}) {
  return { apiVersion: 'v1', kind: 'ConfigMap', ...(name && { metadata: { name } }), data, ...rest };
}

export function command(worker: string, action: string, buildID: string, spec: any = {}) {
  return {
    apiVersion: 'slipway.dev/v1alpha1',
    kind: 'WorkerCommand',
    metadata: { generateName: `${worker}-` },
    spec: { workerDeploymentRef: { name: worker }, action, buildID, ...spec },
  };
}
