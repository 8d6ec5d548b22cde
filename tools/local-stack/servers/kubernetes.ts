import { generateKeyPairSync, randomBytes } from 'node:crypto';
import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { AUDIT_POLICY } from '../kube/audit-log.js';
import { kubeClient, writeKubeconfig, type Cluster, type User } from '../kube/cluster.js';
import { generateCertificates } from '../system/certificates.js';
import { freePort, LOOPBACK } from '../system/ports.js';
import { defineServer, type Server } from './server.js';

const GROUPS: Record<User, string> = {
  admin: 'system:masters',
  slipway: 'system:masters',
  'controller-manager': 'system:masters',
  'pod-runner': 'system:masters',
  alice: 'developers',
  bob: 'developers',
};

const CONTROLLERS = [
  'deployment',
  'replicaset',
  'disruption',
  'garbagecollector',
  'namespace',
  'serviceaccount',
  'clusterrole-aggregation',
];

export async function prepareApiServer(
  directory: string,
  etcdUrl: string,
): Promise<{ server: Server; cluster: Cluster }> {
  const own = join(directory, 'kubernetes');
  await mkdir(own, { mode: 0o700 });
  const port = await freePort();
  const { ca, server: serving } = await generateCertificates();
  const users = Object.keys(GROUPS) as User[];
  const tokens = Object.fromEntries(users.map((user) => [user, randomBytes(16).toString('hex')]));
  const cluster: Cluster = {
    server: `https://${LOOPBACK}:${port}`,
    ca,
    serving,
    tokens: tokens as Record<User, string>,
    auditLog: join(own, 'audit.log'),
    directory: own,
  };

  async function file(name: string, content: string): Promise<string> {
    await writeFile(join(own, name), content);
    return join(own, name);
  }
  const { privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const signingKey = await file('signing.key', privateKey.export({ type: 'sec1', format: 'pem' }).toString());
  const tokenLines = users.map((user) => `${tokens[user]},${user},${user},${GROUPS[user]}\n`);

  const admin = kubeClient(cluster);
  const server = defineServer('kube-apiserver', directory, {
    args: [
      `--etcd-servers=${etcdUrl}`,
      `--bind-address=${LOOPBACK}`,
      `--advertise-address=${LOOPBACK}`,
      `--secure-port=${port}`,
      '--endpoint-reconciler-type=none',
      '--service-cluster-ip-range=10.96.0.0/16',
      `--tls-cert-file=${await file('serving.crt', serving.cert)}`,
      `--tls-private-key-file=${await file('serving.key', serving.key)}`,
      `--token-auth-file=${await file('tokens.csv', tokenLines.join(''))}`,
      '--authorization-mode=RBAC',
      '--service-account-issuer=https://kubernetes.default.svc',
      `--service-account-key-file=${signingKey}`,
      `--service-account-signing-key-file=${signingKey}`,
      // It would hold pods back for a token volume that nothing here mounts.
      '--disable-admission-plugins=ServiceAccount',
      `--audit-policy-file=${await file('audit-policy.json', JSON.stringify(AUDIT_POLICY))}`,
      `--audit-log-path=${cluster.auditLog}`,
      // In megabytes. A rotation would hide earlier writes from readers.
      '--audit-log-maxsize=100000',
      '--profiling=false',
    ],
    ready: async () => (await admin.request('GET', '/readyz')).status === 200,
  });
  return { server, cluster };
}

export async function prepareControllerManager(directory: string, cluster: Cluster): Promise<Server> {
  const admin = kubeClient(cluster);
  return defineServer('kube-controller-manager', directory, {
    args: [
      `--kubeconfig=${await writeKubeconfig(cluster, { user: 'controller-manager' })}`,
      `--controllers=${CONTROLLERS.join(',')}`,
      '--leader-elect=false',
      '--secure-port=0',
      '--kube-api-qps=500',
      '--kube-api-burst=1000',
    ],
    // It makes this account, so its presence shows that the controllers have begun.
    ready: () => admin.get('ServiceAccount', 'default'),
  });
}
