import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
import { type Cluster, newClusters, newUsers, type User } from '@kubernetes/client-node/dist/config_types.js';
import { parse } from 'yaml';
import { type JsonObject, objectsAt, stringAt } from '#contracts';
import { messageOf } from '#platform';

/** A cluster and the way in. Every path in it is absolute. */
export interface KubeAccess {
  cluster: Cluster;
  user: User;
  /** The library ignores this setting of a kubeconfig. */
  tokenFile?: string;
  /** Of the current context. */
  namespace?: string;
}

interface ConfigFile {
  folder: string;
  content: unknown;
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

function inCluster(host: string, port = '443'): KubeAccess {
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  return {
    cluster: { name: 'in-cluster', server, caFile: `${SERVICE_ACCOUNT}/ca.crt`, skipTLSVerify: false },
    user: { name: 'service-account' },
    tokenFile: `${SERVICE_ACCOUNT}/token`,
  };
}

/** As with kubectl, the first file to define a name wins, and its paths are relative to that file. */
function lookUp(
  files: readonly ConfigFile[],
  list: 'contexts' | 'clusters' | 'users',
  name: string | undefined,
): { entry?: JsonObject; absolute: (path: string | undefined) => string | undefined } {
  const [found] = files.flatMap(({ folder, content }) =>
    objectsAt(content, list).flatMap((entry) => (entry.name === name ? { folder, entry } : [])),
  );
  return { entry: found?.entry, absolute: (path) => path && resolve(found?.folder ?? '', path) };
}

function fromFiles(files: readonly ConfigFile[]): KubeAccess {
  const current = files.map(({ content }) => stringAt(content, 'current-context')).find(Boolean);
  const context = lookUp(files, 'contexts', current).entry;
  const where = lookUp(files, 'clusters', stringAt(context, 'context', 'cluster'));
  const who = lookUp(files, 'users', stringAt(context, 'context', 'user'));
  const [cluster] = newClusters(where.entry ? [where.entry] : []);
  const [user = { name: 'anonymous' }] = newUsers(who.entry ? [who.entry] : []);
  if (!cluster) throw new Error('its current context names no cluster');
  return {
    cluster: { ...cluster, caFile: where.absolute(cluster.caFile) },
    user: { ...user, certFile: who.absolute(user.certFile), keyFile: who.absolute(user.keyFile) },
    tokenFile: who.absolute(stringAt(who.entry, 'user', 'tokenFile')),
    namespace: stringAt(context, 'context', 'namespace'),
  };
}

/** `paths` is as in `KUBECONFIG`. Without it: the pod's service account, then the user's own file. */
export function loadKubeConfig(paths?: string): KubeAccess {
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = process.env;
  if (!paths && host) return inCluster(host, port);
  const wanted = paths || join(homedir(), '.kube', 'config');
  try {
    const present = wanted.split(delimiter).filter((path) => existsSync(path));
    if (present.length === 0) throw new Error('there is no such file');
    return fromFiles(
      present.map((path) => ({
        folder: dirname(path),
        content: parse(readFileSync(path, 'utf8')) as unknown,
      })),
    );
  } catch (error) {
    // A YAML error goes on to quote the file, which holds credentials.
    const [cause] = (error instanceof Error ? error.message : messageOf(error)).split('\n');
    throw new Error(`cannot use the kubeconfig ${wanted}: ${cause}`, { cause: error });
  }
}
