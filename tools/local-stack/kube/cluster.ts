import { randomUUID } from 'node:crypto';
import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { KeyPair } from '../system/certificates.js';
import { KubeClient } from './client.js';
import { Transport } from './transport.js';

/** `alice` and `bob` have no rights until they are given some; the others are cluster admins. */
export type User = 'admin' | 'slipway' | 'alice' | 'bob' | 'controller-manager' | 'pod-runner';

export interface Cluster {
  server: string;
  ca: string;
  /** The API server's own certificate, so that a proxy can pass for it. */
  serving: KeyPair;
  tokens: Record<User, string>;
  auditLog: string;
  directory: string;
}

export interface Access {
  /** `admin` by default. */
  user?: User;
  /** Any bearer token, in place of a user's. */
  token?: string;
  /** Another URL for the API server, such as a proxy's. */
  server?: string;
  namespace?: string;
}

export function kubeClient(cluster: Cluster, access: Access = {}): KubeClient {
  const { server, token, namespace } = withDefaults(cluster, access);
  return new KubeClient(new Transport(server, cluster.ca, token), namespace);
}

/** Writes a new file in the stack's own directory, and gives its path. */
export async function writeKubeconfig(cluster: Cluster, access: Access = {}): Promise<string> {
  const { server, token, namespace } = withDefaults(cluster, access);
  const name = 'local-stack';
  const authority = Buffer.from(cluster.ca).toString('base64');
  const config = {
    apiVersion: 'v1',
    kind: 'Config',
    clusters: [{ name, cluster: { server, 'certificate-authority-data': authority } }],
    users: [{ name, user: { token } }],
    contexts: [{ name, context: { cluster: name, user: name, namespace } }],
    'current-context': name,
  };
  const path = join(cluster.directory, `kubeconfig-${randomUUID().slice(0, 8)}`);
  await writeFile(path, JSON.stringify(config, null, 2), { mode: 0o600 });
  return path;
}

function withDefaults(cluster: Cluster, access: Access): Required<Omit<Access, 'user'>> {
  return {
    server: access.server ?? cluster.server,
    token: access.token ?? cluster.tokens[access.user ?? 'admin'],
    namespace: access.namespace ?? 'default',
  };
}
