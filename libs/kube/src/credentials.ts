import { readFile } from 'node:fs/promises';
import type { RequestOptions } from 'node:https';
import { type ConnectionOptions, createSecureContext } from 'node:tls';
import type { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import type { KubeAccess } from './config.js';

/** Gives what a request needs to be let in. Files are read each time, since tokens and certificates rotate. */
export type Credentials = () => Promise<RequestOptions>;

function pem(file: string | undefined, base64: string | undefined): Promise<Buffer> | Buffer | undefined {
  if (file) return readFile(file);
  return base64 ? Buffer.from(base64, 'base64') : undefined;
}

async function plainOptions({
  cluster,
  user,
  tokenFile,
}: KubeAccess): Promise<RequestOptions & Pick<ConnectionOptions, 'secureContext'>> {
  const token = tokenFile ? (await readFile(tokenFile, 'utf8')).trim() : user.token;
  const certificates = {
    ca: await pem(cluster.caFile, cluster.caData),
    cert: await pem(user.certFile, user.certData),
    key: await pem(user.keyFile, user.keyData),
  };
  return {
    ...certificates,
    // Without it, each connection parses the certificates again.
    secureContext: createSecureContext(certificates),
    servername: cluster.tlsServerName,
    ...(cluster.skipTLSVerify && { rejectUnauthorized: false }),
    headers: token ? { authorization: `Bearer ${token}` } : {},
  };
}

async function libraryConfig({ cluster, user, tokenFile }: KubeAccess): Promise<KubeConfig> {
  const { KubeConfig } = await import('@kubernetes/client-node/dist/config.js');
  const config = new KubeConfig();
  const fromFile = tokenFile && { authProvider: { name: 'tokenFile', config: { tokenFile } } };
  config.loadFromClusterAndUser(cluster, { ...user, ...fromFile });
  return config;
}

/** The library loads every generated client with its `KubeConfig`, at 50 MB. A token or a certificate can do without. */
export function credentialsOf(access: KubeAccess): Credentials {
  const { cluster, user } = access;
  const needsLibrary = [user.exec, user.authProvider, user.username, user.impersonateUser, cluster.proxyUrl];
  if (cluster.server.startsWith('https:') && !needsLibrary.some(Boolean)) return () => plainOptions(access);
  let config: Promise<KubeConfig> | undefined;
  return async () => {
    const options: RequestOptions = {};
    await (await (config ??= libraryConfig(access))).applyToHTTPSOptions(options);
    return options;
  };
}
