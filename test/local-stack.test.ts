import { status as GrpcStatus } from '@grpc/grpc-js';
import { Connection } from '@temporalio/client';
import { msToTs } from '@temporalio/common';
import { describe, expect, it } from 'vitest';
import { lossIn, retryStartedActivities } from '../tools/local-stack/servers/lost-activities.js';
import {
  eventually,
  generateCertificates,
  redisCommand,
  scenario,
  sql,
  untilPinned,
} from './support/index.js';

const s = await scenario();

function deploy(name: string, env: Record<string, string> = {}, container: object = {}) {
  const variables = {
    TEMPORAL_ADDRESS: s.temporalAddress,
    TEMPORAL_NAMESPACE: s.temporalNamespace,
    TEMPORAL_DEPLOYMENT_NAME: name,
    TEMPORAL_WORKER_BUILD_ID: 'v1',
    ...env,
  };
  const worker = {
    name: 'worker',
    image: 'worker:v1',
    env: Object.entries(variables).map(([key, value]) => ({ name: key, value })),
    ...container,
  };
  return s.kube.apply({
    apiVersion: 'apps/v1',
    kind: 'Deployment',
    metadata: { name },
    spec: {
      selector: { matchLabels: { app: name } },
      template: { metadata: { labels: { app: name } }, spec: { containers: [worker] } },
    },
  });
}

const configMap = (name: string, data = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name },
  data,
});
const podOf = async (app: string) =>
  (await s.kube.list<any>('Pod', { query: { labelSelector: `app=${app}` } }))[0];

const ready = (name: string) =>
  eventually(async () => (await s.kube.get<any>('Deployment', name)).status.readyReplicas === 1);

const promote = (deploymentName: string, buildId = 'v1') =>
  eventually(() =>
    s.temporal.workflowService.setWorkerDeploymentCurrentVersion({
      namespace: s.temporalNamespace,
      deploymentName,
      buildId,
    }),
  );

async function pollersOf(name: string) {
  const request = { namespace: s.temporalNamespace, taskQueue: { name } };
  return (await s.temporal.workflowService.describeTaskQueue(request)).pollers;
}

const start = (type: string, taskQueue: string) =>
  s.temporal.workflow.start(type, { taskQueue, workflowId: `${taskQueue}-${type}` });

describe('servers', () => {
  it('gives a scenario a database and a Redis database of its own', async () => {
    expect(await s.sql('SELECT current_database() AS name')).toEqual([
      { name: s.namespace.replace('-', '_') },
    ]);
    await s.redis('SET', 'mine', '1');
    expect(await redisCommand(s.stack.redisUrl, 'GET', 'mine')).toBeNull();
  });

  it('tells users apart, in rights and in the audit log', async () => {
    await s.kubeAs({ user: 'slipway' }).apply(configMap('audited', { a: '1' }));
    await expect(s.kubeAs({ user: 'alice' }).list('ConfigMap')).rejects.toMatchObject({ status: 403 });
    await eventually(async () =>
      expect(await s.apiWrites()).toMatchObject([
        { verb: 'patch', resource: 'configmaps', name: 'audited', status: 201, body: { data: { a: '1' } } },
      ]),
    );
  });

  it('issues service-account tokens', async () => {
    await s.kubectl(['create', 'serviceaccount', 'robot']);
    const token = (await s.kubectl(['create', 'token', 'robot'])).stdout.trim();
    const { stdout } = await s.kubectl(['auth', 'whoami'], { kubeconfig: await s.kubeconfig({ token }) });
    expect(stdout).toContain(`system:serviceaccount:${s.namespace}:robot`);
  });

  it("serves third-party kinds and Temporal's metrics", async () => {
    expect(await s.kube.list('ScaledObject')).toEqual([]);
    expect(await (await fetch(s.stack.temporalMetricsUrl)).text()).toContain('service_requests');
  });
});

describe('an activity that Temporal has lost', () => {
  const dropped = (operation: string, workflowId: string) =>
    `level=ERROR msg="service failures" operation=${operation} wf-namespace=${s.temporalNamespace} ` +
    `grpc_code=AlreadyExists wf-id=${workflowId} wf-run-id=8bd0c063 error="Activity task already started."`;

  it("is not looked for in a user's workflow, or behind a workflow task", () => {
    expect(lossIn(dropped('RecordActivityTaskStarted', 'order-1'))).toBeUndefined();
    expect(lossIn(dropped('RecordWorkflowTaskStarted', 'temporal-sys-lossy'))).toBeUndefined();
  });

  it('is offered again without its timeout having passed', async () => {
    const { connection, workflowService: service } = s.temporal;
    const poll = { namespace: s.temporalNamespace, taskQueue: { name: 'lossy' } };
    const nextTask = (method: 'pollWorkflowTaskQueue' | 'pollActivityTaskQueue') =>
      eventually(async () => {
        const task: any = await connection.withDeadline(Date.now() + 30_000, async () =>
          service[method](poll),
        );
        return task.taskToken.length > 0 && task;
      });
    await s.temporal.workflow.start('any', { taskQueue: 'lossy', workflowId: 'temporal-sys-lossy' });
    const scheduleActivityTaskCommandAttributes = {
      activityId: '1',
      activityType: { name: 'any' },
      taskQueue: poll.taskQueue,
      startToCloseTimeout: msToTs('1 hour'),
    };
    await service.respondWorkflowTaskCompleted({
      namespace: s.temporalNamespace,
      taskToken: (await nextTask('pollWorkflowTaskQueue')).taskToken,
      commands: [{ commandType: 1, scheduleActivityTaskCommandAttributes }],
    });
    expect(await nextTask('pollActivityTaskQueue')).toMatchObject({ attempt: 1 });

    await retryStartedActivities(
      s.temporal,
      lossIn(dropped('RecordActivityTaskStarted', 'temporal-sys-lossy'))!,
    );
    expect(await nextTask('pollActivityTaskQueue')).toMatchObject({ attempt: 2 });
  });
});

describe.concurrent('pod runner', () => {
  it('runs pods that a budget protects from eviction', async () => {
    await deploy('guarded');
    await ready('guarded');
    await s.kubectl(['create', 'pdb', 'strict', '--selector=app=guarded', '--min-available=1']);
    await eventually(
      async () => (await s.kube.get<any>('PodDisruptionBudget', 'strict')).status.currentHealthy === 1,
    );
    const { name } = (await podOf('guarded')).metadata;
    expect(await s.kube.evict(name)).toBe(429);
    await s.kube.delete('PodDisruptionBudget', 'strict');
    expect(await s.kube.evict(name)).toBe(201);
  });

  it('answers workflows, and lets a version drain', async () => {
    await deploy('light', { TASK_QUEUE: 'light,other' });
    await deploy('light-v2', {
      TASK_QUEUE: 'light,other',
      TEMPORAL_DEPLOYMENT_NAME: 'light',
      TEMPORAL_WORKER_BUILD_ID: 'v2',
    });
    await promote('light');
    expect(await (await start('anything', 'other')).result()).toBe('v1');
    await expect((await start('fail', 'light')).result()).rejects.toThrow('failed');
    const parked = await start('park', 'light');
    expect(await parked.query('build')).toBe('v1');
    await untilPinned(parked);

    const drainage = async () => {
      const args = ['worker', 'deployment', 'describe-version', '--deployment-name=light', '--build-id=v1'];
      return JSON.parse((await s.temporalCli([...args, '-o', 'json'])).stdout).drainageInfo.drainageStatus;
    };
    await promote('light', 'v2');
    await eventually(async () => expect(await drainage()).toBe('draining'));
    await parked.signal('finish');
    expect(await parked.result()).toBe('v1');
    await eventually(async () => expect(await drainage()).toBe('drained'));
  });

  it('stops polling when the pod goes', async () => {
    await deploy('brief');
    await eventually(async () => expect(await pollersOf('brief')).toHaveLength(1));
    await s.kube.delete('Deployment', 'brief');
    await eventually(async () => expect(await pollersOf('brief')).toEqual([]), { intervalMs: 500 });
  });

  it('makes pods faulty on request', async () => {
    await deploy('mute', { POD_RUNNER: 'never-poll' });
    await deploy('sick', { POD_RUNNER: 'never-ready' });
    await ready('mute');
    expect(await pollersOf('mute')).toEqual([]);
    await eventually(async () => expect((await podOf('sick')).status.phase).toBe('Running'));
    expect((await podOf('sick')).status.containerStatuses[0].ready).toBe(false);
  });

  it("waits for a pod's ConfigMap, then starts the SDK worker with it", async () => {
    await deploy(
      'sdk',
      {},
      { image: 'slipway-example-worker:v1', envFrom: [{ configMapRef: { name: 'late' } }] },
    );
    await eventually(async () =>
      expect((await podOf('sdk')).status.containerStatuses[0].state.waiting.message).toContain(
        '"late" not found',
      ),
    );
    await s.kube.apply(configMap('late', { GREETING: 'hello' }));
    await ready('sdk');
    await promote('sdk');
    const expected = { buildId: 'v1', greeting: 'hello' };
    expect(await (await start('settings', 'orders')).result()).toEqual(expected);
    const parked = await start('park', 'orders');
    expect(await parked.executeUpdate('settings')).toEqual(expected);
    await parked.signal('finish');
    expect(await parked.result()).toEqual(expected);
  });
});

describe('proxies', () => {
  it('lets a write reach Postgres and loses its reply', async () => {
    const proxy = await s.tcpProxy(s.databaseUrl);
    proxy.hook = (chunk) => (chunk.includes('COMMIT') ? 'drop-reply' : 'pass');
    await expect(sql(proxy.url, 'BEGIN; CREATE TABLE landed (); COMMIT')).rejects.toThrow('terminated');
    expect(await sql(proxy.url, 'SELECT * FROM landed')).toEqual([]);
  });

  it('refuses connections, or holds them until it passes again', async () => {
    const proxy = await s.tcpProxy(s.databaseUrl);
    await proxy.setMode('refuse');
    await expect(sql(proxy.url, 'SELECT 1')).rejects.toThrow('ECONNREFUSED');
    await proxy.setMode('silent');
    const held = sql(proxy.url, 'SELECT 1').then(() => 'held');
    expect(await Promise.race([held, s.sql('SELECT pg_sleep(0.2)').then(() => 'direct')])).toBe('direct');
    await proxy.setMode('pass');
    expect(await held).toBe('held');
  });

  it('answers, loses and streams Kubernetes requests', async () => {
    const proxy = await s.kubeProxy();
    const kube = s.kubeAs({ server: proxy.url });
    await kube.list('ConfigMap');
    proxy.hook = () => ({ action: 'answer', status: 429 });
    await expect(kube.list('ConfigMap')).rejects.toMatchObject({ status: 429 });
    proxy.hook = ({ method }) => ({ action: 'forward', dropReply: method === 'POST' });
    await expect(kube.create(configMap('landed'))).rejects.toThrow('socket hang up');
    const watch = kube.watch('ConfigMap', { query: { fieldSelector: 'metadata.name=landed' } });
    expect((await watch.next()).value.type).toBe('ADDED');
    await s.kube.delete('ConfigMap', 'landed');
    expect((await watch.next()).value.type).toBe('DELETED');
    proxy.cutConnections();
    await expect(watch.next()).rejects.toThrow('aborted');
  });

  it('fronts Temporal with mutual TLS', async () => {
    const tls = await generateCertificates(['temporal.test']);
    const proxy = await s.temporalProxy({ tls, mutual: true });
    const connect = (clientCertPair?: { crt: Buffer; key: Buffer }) => {
      const connection = Connection.lazy({
        address: proxy.address,
        interceptors: [],
        metadata: { team: 'orders' },
        tls: {
          serverRootCACertificate: Buffer.from(tls.ca),
          serverNameOverride: 'temporal.test',
          clientCertPair,
        },
      });
      s.defer(() => connection.close());
      return (namespace = s.temporalNamespace) => connection.workflowService.describeNamespace({ namespace });
    };
    await expect(connect()()).rejects.toMatchObject({ code: GrpcStatus.UNAVAILABLE });

    const call = connect({ crt: Buffer.from(tls.client.cert), key: Buffer.from(tls.client.key) });
    expect((await call()).namespaceInfo?.name).toBe(s.temporalNamespace);
    expect(proxy.calls).toMatchObject([
      { method: 'DescribeNamespace', serverName: 'temporal.test', headers: { team: 'orders' } },
    ]);
    await expect(call('missing')).rejects.toMatchObject({ code: GrpcStatus.NOT_FOUND });
    proxy.hook = () => ({ action: 'answer', code: GrpcStatus.RESOURCE_EXHAUSTED });
    await expect(call()).rejects.toMatchObject({ code: GrpcStatus.RESOURCE_EXHAUSTED });
    proxy.hook = () => ({ action: 'forward', dropReply: true });
    await expect(call()).rejects.toMatchObject({ code: GrpcStatus.UNAVAILABLE });
  });
});
