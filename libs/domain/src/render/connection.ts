import {
  ConnectionSpec,
  isObject,
  type JsonObject,
  Labels,
  objectAt,
  objectsAt,
  stringAt,
  type TemporalEndpoint,
  valueAt,
  workerKey,
} from '#contracts';
import { rewrite, shapeOf } from '../data/tree.js';
import type { BuildIdentity } from '../model/names.js';

const TLS = { name: 'temporal-tls', mountPath: '/etc/temporal/tls' };
const CA = { name: 'temporal-tls-ca', mountPath: '/etc/temporal/tls-ca' };

interface Injection {
  env: JsonObject[];
  volumeMounts: JsonObject[];
  volumes: JsonObject[];
}

function injectionFor(
  { connection, temporalNamespace }: Omit<TemporalEndpoint, 'ref'>,
  build: BuildIdentity,
): Injection {
  const { hostPort, tls, mutualTLSSecretRef: client, apiKeySecretRef: apiKey } = connection;
  const ca = tls?.caCertSecretRef;
  const literals = {
    TEMPORAL_ADDRESS: hostPort,
    TEMPORAL_NAMESPACE: temporalNamespace,
    TEMPORAL_DEPLOYMENT_NAME: workerKey(build.namespace, build.worker),
    TEMPORAL_WORKER_BUILD_ID: build.buildID,
    ...(tls?.serverName && { TEMPORAL_TLS_SERVER_NAME: tls.serverName }),
    ...((client ?? ca) && { TEMPORAL_TLS: 'true' }),
    ...(client && {
      TEMPORAL_TLS_CLIENT_KEY_PATH: `${TLS.mountPath}/tls.key`,
      TEMPORAL_TLS_CLIENT_CERT_PATH: `${TLS.mountPath}/tls.crt`,
    }),
    ...(ca && { TEMPORAL_TLS_SERVER_CA_CERT_PATH: `${CA.mountPath}/ca.crt` }),
  };
  const mounted = [...(client ? [{ ...TLS, secret: client }] : []), ...(ca ? [{ ...CA, secret: ca }] : [])];
  return {
    env: [
      ...Object.entries(literals).map(([name, value]) => ({ name, value })),
      ...(apiKey ? [{ name: 'TEMPORAL_API_KEY', valueFrom: { secretKeyRef: apiKey } }] : []),
    ],
    volumeMounts: mounted.map(({ name, mountPath }) => ({ name, mountPath })),
    volumes: mounted.map(({ name, secret }) => ({ name, secret: { secretName: secret.name } })),
  };
}

/** The last entry of a key wins, in the place of the first: a server-side apply refuses a repeated key. */
function overlay(owner: JsonObject, field: string, key: string, added: JsonObject[]): JsonObject {
  const own = owner[field] ?? [];
  if (!Array.isArray(own)) return {};
  const entries = new Map(
    [...(own as unknown[]), ...added].map((entry) => [valueAt(entry, key) ?? entry, entry]),
  );
  return entries.size > 0 ? { [field]: [...entries.values()] } : {};
}

export function withConnection(
  template: JsonObject,
  endpoint: TemporalEndpoint,
  build: BuildIdentity,
): JsonObject {
  const { env, volumeMounts, volumes } = injectionFor(endpoint, build);
  return rewrite(template, (value, path) => {
    if (!isObject(value)) return value;
    switch (shapeOf(path)) {
      case 'spec':
        return { ...value, ...overlay(value, 'volumes', 'name', volumes) };
      case 'spec.initContainers.*':
        return { ...value, ...overlay(value, 'env', 'name', []) };
      case 'spec.containers.*':
        return {
          ...value,
          ...overlay(value, 'env', 'name', env),
          ...overlay(value, 'volumeMounts', 'mountPath', volumeMounts),
        };
      default:
        return value;
    }
  });
}

const ANY_BUILD = { namespace: '', worker: '', buildID: '' };
const INJECTED_METADATA = new Set<PropertyKey | undefined>([
  ...Object.values(Labels),
  'temporal.io/connection-spec-hash',
  'temporal.io/pod-template-spec-hash',
]);

/** Takes out what either controller injects for this connection. */
export function withoutInjections(template: JsonObject, connection: ConnectionSpec): JsonObject {
  const { env, volumes } = injectionFor({ connection, temporalNamespace: '' }, ANY_BUILD);
  const names = new Set([...env, ...volumes].map(({ name }) => name));
  return rewrite(template, (value, path) => {
    if (path[0] === 'metadata' && INJECTED_METADATA.has(path[2])) return undefined;
    const injectable = /^spec\.(volumes|containers\.\*\.(env|volumeMounts))$/.test(shapeOf(path));
    return injectable && Array.isArray(value)
      ? value.filter((item) => !names.has(valueAt(item, 'name')))
      : value;
  });
}

/** Where the pods of a live template poll, read from what was injected into them. */
export function connectionOfPods(template: JsonObject): Omit<TemporalEndpoint, 'ref'> | undefined {
  const [container] = objectsAt(template, 'spec', 'containers');
  const variable = (name: string): JsonObject | undefined =>
    objectsAt(container, 'env').findLast((entry) => entry.name === name);
  const secret = (volume: { name: string }): { name: string } | undefined => {
    const found = objectsAt(template, 'spec', 'volumes').find(({ name }) => name === volume.name);
    const name = stringAt(found, 'secret', 'secretName');
    return name === undefined ? undefined : { name };
  };
  const serverName = stringAt(variable('TEMPORAL_TLS_SERVER_NAME'), 'value');
  const connection = ConnectionSpec.safeParse({
    hostPort: stringAt(variable('TEMPORAL_ADDRESS'), 'value'),
    tls: (serverName ?? secret(CA)) ? { serverName, caCertSecretRef: secret(CA) } : undefined,
    mutualTLSSecretRef: secret(TLS),
    apiKeySecretRef: secret(TLS)
      ? undefined
      : objectAt(variable('TEMPORAL_API_KEY'), 'valueFrom', 'secretKeyRef'),
  });
  const temporalNamespace = stringAt(variable('TEMPORAL_NAMESPACE'), 'value');
  return connection.success && temporalNamespace
    ? { connection: connection.data, temporalNamespace }
    : undefined;
}
