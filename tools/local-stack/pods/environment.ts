import type { V1Container, V1EnvVarSource, V1Pod } from '@kubernetes/client-node';
import type { KubeClient } from '../kube/client.js';

export type Environment = Record<string, string>;

interface Reference {
  name?: string;
  optional?: boolean;
}

type Read = (kind: 'ConfigMap' | 'Secret', reference: Reference) => Promise<Environment>;

/** Something that a kubelet would wait for. */
export class MissingConfigError extends Error {}

/** The environment of the pod's first container, once all that any container or volume needs exists. */
export async function resolveEnvironment(kube: KubeClient, pod: V1Pod): Promise<Environment> {
  const read: Read = async (kind, { name = '', optional }) => {
    const object = await kube.find<{ data?: Environment }>(kind, name, {
      namespace: pod.metadata?.namespace,
    });
    if (!object && !optional) throw new MissingConfigError(`${kind} "${name}" not found`);
    const data = object?.data ?? {};
    if (kind === 'ConfigMap') return data;
    return Object.fromEntries(Object.entries(data).map(([key, value]) => [key, fromBase64(value)]));
  };

  const { volumes = [], containers = [], initContainers = [] } = pod.spec ?? {};
  for (const { configMap, secret, projected } of volumes) {
    if (configMap) await read('ConfigMap', configMap);
    if (secret) await read('Secret', { name: secret.secretName, optional: secret.optional });
    for (const source of projected?.sources ?? []) {
      if (source.configMap) await read('ConfigMap', source.configMap);
      if (source.secret) await read('Secret', source.secret);
    }
  }
  const all = [...containers, ...initContainers].map((container) => environmentOf(container, pod, read));
  return (await Promise.all(all))[0] ?? {};
}

async function environmentOf(container: V1Container, pod: V1Pod, read: Read): Promise<Environment> {
  const env: Environment = {};
  for (const { prefix = '', configMapRef, secretRef } of container.envFrom ?? []) {
    const data = configMapRef ? await read('ConfigMap', configMapRef) : await read('Secret', secretRef ?? {});
    for (const [key, value] of Object.entries(data)) env[prefix + key] = value;
  }
  for (const { name, value = '', valueFrom } of container.env ?? []) {
    const resolved = valueFrom ? await valueOf(valueFrom, pod, read) : expand(value, env);
    if (resolved !== undefined) env[name] = resolved;
  }
  return env;
}

async function valueOf(source: V1EnvVarSource, pod: V1Pod, read: Read): Promise<string | undefined> {
  if (source.fieldRef) return podField(pod, source.fieldRef.fieldPath);
  const reference = source.configMapKeyRef ?? source.secretKeyRef;
  if (!reference) return undefined;
  const kind = source.configMapKeyRef ? 'ConfigMap' : 'Secret';
  const value = (await read(kind, reference))[reference.key];
  if (value === undefined && !reference.optional) {
    throw new MissingConfigError(`${kind} "${reference.name}" has no key "${reference.key}"`);
  }
  return value;
}

function podField({ metadata = {}, spec }: V1Pod, path: string): string {
  const [, map, key = ''] = /^metadata\.(labels|annotations)\['(.+)'\]$/.exec(path) ?? [];
  if (map) return metadata[map as 'labels' | 'annotations']?.[key] ?? '';
  const fields: Partial<Environment> = {
    'metadata.name': metadata.name,
    'metadata.namespace': metadata.namespace,
    'metadata.uid': metadata.uid,
    'spec.serviceAccountName': spec?.serviceAccountName,
  };
  return fields[path] ?? '';
}

function expand(value: string, env: Environment): string {
  return value.replaceAll(/\$\$|\$\(([^)]+)\)/g, (match, name?: string) =>
    name ? (env[name] ?? match) : '$',
  );
}

function fromBase64(value: string): string {
  return Buffer.from(value, 'base64').toString();
}
