import { X509Certificate } from 'node:crypto';
import { status as Grpc } from '@grpc/grpc-js';
import { expect, test } from 'vitest';
import { BRISK, connection, eventually, generateCertificates, scenario, workerIn } from './support/index.js';

const s = await scenario();
const kubeProxy = await s.kubeProxy();
const controller = await s.startController([...BRISK, '--log-level', 'debug'], {
  kubeconfig: kubeProxy.kubeconfig,
});
await s.kube.apply(connection(s.temporalAddress));

const secret = (name: string, stringData: any) =>
  s.kube.apply({ apiVersion: 'v1', kind: 'Secret', metadata: { name }, stringData });
const through = (name: string) => ({ options: { connectionRef: { name } } });
const podOf = async (worker: any, buildID: string) => {
  const { containers, volumes } = (await worker.deployment(buildID)).spec.template.spec;
  const env = Object.fromEntries(
    containers[0].env.map(({ name, value, valueFrom }: any) => [name, value ?? valueFrom]),
  );
  return { env, mounts: containers[0].volumeMounts, volumes };
};

test.concurrent('mTLS, with a certificate that is rotated in place', async () => {
  const first = await generateCertificates(['temporal.test']);
  const proxy = await s.temporalProxy({ tls: first, mutual: true });
  const store = ({ ca, client }: any) =>
    secret('client', { 'ca.crt': ca, 'tls.crt': client.cert, 'tls.key': client.key });
  await s.kube.apply(
    connection(proxy.address, 'mutual', {
      mutualTLSSecretRef: { name: 'client' },
      tls: { serverName: 'temporal.test' },
    }),
  );
  const worker = workerIn(s, 'mutual', through('mutual'));
  await worker.apply('v1');
  expect((await worker.until('AuthSecretInvalid')).message).toBe('Secret client does not exist.');
  expect(await worker.objects('Deployment')).toEqual([]);

  await store(first);
  const v1 = await worker.deploy('v1');
  expect(await podOf(worker, v1)).toMatchObject({
    env: {
      TEMPORAL_TLS: 'true',
      TEMPORAL_TLS_SERVER_NAME: 'temporal.test',
      TEMPORAL_TLS_CLIENT_CERT_PATH: '/etc/temporal/tls/tls.crt',
      TEMPORAL_TLS_CLIENT_KEY_PATH: '/etc/temporal/tls/tls.key',
    },
    mounts: [{ name: 'temporal-tls', mountPath: '/etc/temporal/tls' }],
    volumes: [{ name: 'temporal-tls', secret: { secretName: 'client' } }],
  });

  const second = await generateCertificates(['temporal.test']);
  proxy.rotate(second);
  await worker.until('TemporalStateFetchFailed');
  await store(second);
  await worker.until('RolloutComplete');
  expect(proxy.calls.at(-1)?.clientFingerprint).toBe(new X509Certificate(second.client.cert).fingerprint256);
});

test.concurrent(
  'an API key behind a private CA, rotated in place, on a server that wants a namespace on every call',
  async () => {
    const tls = await generateCertificates(['temporal.test']);
    const proxy = await s.temporalProxy({ tls });
    let accepted = 'api-key-one';
    proxy.hook = ({ headers }) =>
      headers.authorization === `Bearer ${accepted}`
        ? undefined
        : { action: 'answer', code: Grpc.UNAUTHENTICATED };
    await secret('ca', { 'ca.crt': tls.ca });
    await secret('key', { token: 'api-key-one\n' });
    const apiKeySecretRef = { name: 'key', key: 'token' };
    await s.kube.apply(
      connection(proxy.address, 'keyed', {
        apiKeySecretRef,
        tls: { serverName: 'temporal.test', caCertSecretRef: { name: 'ca' } },
      }),
    );
    const worker = workerIn(s, 'keyed', through('keyed'));
    const v1 = await worker.deploy('v1');
    expect(await podOf(worker, v1)).toMatchObject({
      env: {
        TEMPORAL_API_KEY: { secretKeyRef: apiKeySecretRef },
        TEMPORAL_TLS: 'true',
        TEMPORAL_TLS_SERVER_CA_CERT_PATH: '/etc/temporal/tls-ca/ca.crt',
      },
      volumes: [{ name: 'temporal-tls-ca', secret: { secretName: 'ca' } }],
    });

    accepted = 'api-key-two';
    await worker.until('TemporalStateFetchFailed', 'ConnectionHealthy');
    await secret('key', { token: 'api-key-\ntwo' });
    await worker.until('AuthSecretInvalid');
    await secret('key', { token: accepted });
    await worker.until('RolloutComplete');
    expect(new Set(proxy.calls.map(({ headers }) => headers['temporal-namespace']))).toEqual(
      new Set([s.temporalNamespace]),
    );
  },
);

test.concurrent('TLS verifies the server', async () => {
  const proxy = await s.temporalProxy({ tls: await generateCertificates(['temporal.test']) });
  await s.kube.apply(connection(proxy.address, 'untrusted', { tls: { serverName: 'temporal.test' } }));
  await workerIn(s, 'untrusted', through('untrusted')).deploy('v1', {}, 'TemporalStateFetchFailed');
  expect(proxy.calls).toEqual([]);
});

test.concurrent(
  'on another connection only current and target follow, and the old one goes with its last build',
  async () => {
    const tls = await generateCertificates(['temporal.test']);
    const proxy = await s.temporalProxy({ tls });
    await secret('old-ca', { 'ca.crt': tls.ca });
    await s.kube.apply(
      connection(proxy.address, 'old', {
        tls: { serverName: 'temporal.test', caCertSecretRef: { name: 'old-ca' } },
      }),
    );
    const worker = workerIn(s, 'moving');
    const v1 = await worker.deploy('v1', through('old'));
    await worker.park();
    const v2 = await worker.deploy('v2', through('old'));
    const before = await podOf(worker, v1);

    expect(await worker.deploy('v2')).toBe(v2);
    const moved = await podOf(worker, v2);
    expect(Object.keys(moved.env).filter((name) => name.includes('TLS'))).toEqual([]);
    expect(moved).toEqual({
      env: expect.objectContaining({ TEMPORAL_ADDRESS: s.temporalAddress }),
      mounts: undefined,
      volumes: undefined,
    });
    expect(await podOf(worker, v1)).toEqual(before);

    await s.kube.delete('Connection', 'old');
    await worker.deploy('v2', { spec: { deploymentLabels: { again: 'yes' } } });
    expect(await s.kube.find('Connection', 'old')).toBeDefined();
    await s.kubectl(['annotate', 'deployment', `moving-${v1}`, 'slipway.dev/abandon=true']);
    await eventually(async () => (await s.kube.find('Connection', 'old')) === undefined);
  },
);

test.concurrent(
  'in another Temporal namespace, a build with pinned work stays and is judged where it polls',
  async () => {
    const { temporalNamespace } = await s.otherTemporalNamespace('next');
    const worker = workerIn(s, 'emigrating', {
      spec: { sunset: { scaledownDelay: '0s', deleteDelay: '0s' } },
    });
    const v1 = await worker.deploy('v1');
    await worker.park();
    await worker.apply('v1', { options: { temporalNamespace } });
    await eventually(async () =>
      expect((await worker.until('PlanGenerationFailed')).message).toContain(
        'running pinned workflows there',
      ),
    );

    await worker.deploy('v2', { options: { temporalNamespace } });
    expect((await podOf(worker, v1)).env.TEMPORAL_NAMESPACE).toBe(s.temporalNamespace);
    expect(await worker.audit({ build_id: v1, kind: 'Deployment' })).toMatchObject([{ action: 'apply' }]);
  },
);

test.concurrent(
  'a missing Connection or Temporal namespace is named, and a ClusterConnection serves as well',
  async () => {
    const objectRef = { apiGroup: 'temporal.io', kind: 'ClusterConnection', name: s.namespace };
    const worker = workerIn(s, 'clustered', { options: { connectionRef: { objectRef } } });
    await worker.deploy('v1', {}, 'ConnectionNotFound');
    await s.kube.apply({ ...connection(s.temporalAddress, s.namespace), kind: 'ClusterConnection' });
    expect((await worker.until('RolloutComplete')).object.status.observedConnectionRef).toEqual({
      objectRef,
    });
    await worker.apply('v1', { options: { temporalNamespace: 'nowhere' } });
    expect((await worker.until('TemporalStateFetchFailed')).message).toContain('nowhere');
    expect(await worker.audit({ kind: 'Deployment' })).toHaveLength(1);
  },
);

test.concurrent('calls that time out recover, and ResourceExhausted pauses the whole namespace', async () => {
  const proxy = await s.temporalProxy();
  await s.kube.apply(connection(proxy.address, 'slow'));
  const workers = ['slow-a', 'slow-b'].map((name) => workerIn(s, name, through('slow')));
  await Promise.all(workers.map((worker) => worker.deploy('v1')));
  proxy.hook = () => ({ action: 'hold' });
  expect((await workers[0]!.until('TemporalStateFetchFailed')).message).toContain('did not answer in time');
  proxy.hook = undefined;
  await Promise.all(workers.map((worker) => worker.until('RolloutComplete')));

  const refused: number[] = [];
  proxy.hook = ({ at }) => (refused.push(at), { action: 'answer', code: Grpc.RESOURCE_EXHAUSTED });
  // The list alone would call every second, so a longer silence can only be a pause of everything.
  await eventually(() => refused.some((at, index) => at - refused[index - 1]! > 1400));
  proxy.hook = undefined;
  await workers[1]!.deploy('v2');
});

test('only referenced Secrets were read, and their content is nowhere', async () => {
  const reads = kubeProxy.requests
    .filter(({ path }) => path.includes('/secrets'))
    .map(({ path }) => path.split('/').at(-1));
  expect(new Set(reads)).toEqual(new Set(['client', 'ca', 'key', 'old-ca']));
  const stored = await Promise.all(
    ['events', 'bodies', 'workers', 'audit', 'streams'].map((table) => s.sql(`SELECT * FROM ${table}`)),
  );
  const everything = JSON.stringify([
    stored,
    controller.output(),
    await s.apiWrites(),
    await s.redis('KEYS', '*'),
  ]);
  for (const content of [
    'api-key-',
    Buffer.from('api-key-one').toString('base64').slice(0, 12),
    'PRIVATE KEY',
    'BEGIN CERTIFICATE',
  ]) {
    expect(everything).not.toContain(content);
  }
});
