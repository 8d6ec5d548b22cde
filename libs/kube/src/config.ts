import { existsSync, readFileSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, dirname, join, resolve } from 'node:path';
// The package's root would load every generated client, at 70 MB and most of a second.
import { KubeConfig } from '@kubernetes/client-node/dist/config.js';
import { parse } from 'yaml';
import { objectsAt, stringAt } from '#contracts';
import { messageOf } from '#platform';

function loadFile(path: string): KubeConfig {
  const config = new KubeConfig();
  config.loadFromFile(path);
  // The library ignores `tokenFile`, but has a provider that re-reads a token from a file.
  const users = objectsAt(parse(readFileSync(path, 'utf8')), 'users');
  config.users = config.users.map((user) => {
    const file = stringAt(
      users.find(({ name }) => name === user.name),
      'user',
      'tokenFile',
    );
    if (!file) return user;
    return {
      ...user,
      authProvider: { name: 'tokenFile', config: { tokenFile: resolve(dirname(path), file) } },
    };
  });
  return config;
}

/** `paths` is as in `KUBECONFIG`. Without it: the pod's service account, then the user's own file. */
export function loadKubeConfig(paths?: string): KubeConfig {
  if (!paths && process.env.KUBERNETES_SERVICE_HOST) {
    const config = new KubeConfig();
    config.loadFromCluster();
    return config;
  }
  const wanted = paths || join(homedir(), '.kube', 'config');
  try {
    const [config, ...others] = wanted.split(delimiter).filter(existsSync).map(loadFile);
    if (!config) throw new Error('there is no such file');
    for (const other of others) config.mergeConfig(other, Boolean(config.currentContext));
    if (!config.getCurrentCluster()) throw new Error('its current context names no cluster');
    return config;
  } catch (error) {
    // A YAML error goes on to quote the file, which holds credentials.
    const [cause] = (error instanceof Error ? error.message : messageOf(error)).split('\n');
    throw new Error(`cannot use the kubeconfig ${wanted}: ${cause}`, { cause: error });
  }
}
