import { status as GrpcStatus } from '@grpc/grpc-js';
import { afterAll, expect, test } from 'vitest';
import { chartsIn } from './support/chart.js';
import {
  afterTemporalCalls,
  connection,
  eventually,
  hpa,
  metric,
  preparePrometheus,
  scenario,
  startTestStack,
  type TestWorker,
  untilPinned,
  workerIn,
} from './support/index.js';

// The old builds are SDK workers. Temporal takes over 30 s to call a queue idle, so all of these wait side by side.

// A describe of a version waits behind that version's own workflow task, and a second one is refused. The shared
// stack has such a task every 2 s, and a describe that fails wakes the build. So here drainage has Temporal's own pace.
const stack = await startTestStack({
  temporal: { dynamicConfig: { 'matching.wv.VersionDrainageStatusRefreshInterval': '3m' } },
});
afterAll(stack.stop);
const s = await scenario(stack.info);
const [controller, api] = await Promise.all([
  s.startController(['--wake-poll-interval', '1s']),
  s.startApi(),
]);
await s.kube.apply(connection(s.temporalAddress));

const spec = { drainingDeployment: { sleepAfter: '2s' } };

/** A Current build with one pinned workflow. It cannot sleep until the next is deployed, so work can begin in peace. */
async function subscribed(name: string) {
  const env = [{ name: 'TASK_QUEUE', value: name }];
  const worker = workerIn(s, name, { spec, container: { env } });
  const old = await worker.deploy('v1', { container: { image: 'slipway-example-worker:v1' } });
  // The override holds whether or not routing has reached the queue yet.
  const workflow = await eventually(() =>
    s.temporal.workflow.start('subscription', {
      taskQueue: name,
      workflowId: name,
      workflowIdConflictPolicy: 'USE_EXISTING',
      versioningOverride: { pinnedTo: { deploymentName: worker.key, buildId: old } },
    }),
  );
  await untilPinned(workflow);
  return { worker, old, workflow };
}

async function untilAsleep(worker: TestWorker, buildID: string, times: number) {
  await worker.untilQuiet(buildID);
  await eventually(async () => expect(await worker.events('BuildSlept')).toHaveLength(times));
  await worker.none('Pod', buildID);
}

/** With light pollers, for a test that needs no work done. Gives the sleeping build. */
async function putToSleep(worker: TestWorker) {
  const old = await worker.deploy('v1');
  await worker.park();
  await worker.deploy('v2');
  await untilAsleep(worker, old, 1);
  return old;
}

const untilWoken = (worker: TestWorker) =>
  eventually(async () => (await worker.events('BuildWoke'))[0]?.data.reason ?? false);

/** From the history, since a query would be a task too. */
const untilCharged = (workflow: any) =>
  eventually(async () =>
    (await workflow.fetchHistory()).events.some((event: any) => event.activityTaskCompletedEventAttributes),
  );

test.concurrent('one silent activity keeps its build awake', async () => {
  const { worker, old, workflow } = await subscribed('silent');
  await workflow.signal('statement', 3000);
  const running = async () => (await workflow.describe()).raw.pendingActivities?.[0];
  await eventually(async () => expect((await running())?.lastStartedTime).toBeTruthy());
  const { lastStartedTime } = await running();
  // Temporal refuses a successor that does not poll the activity queue, now that it is in use.
  await worker.deploy('v2', { container: { image: 'slipway-example-worker:v2' } });
  await worker.untilQuiet(old);
  await afterTemporalCalls(controller, 15);
  expect(await running()).toMatchObject({ attempt: 1, lastStartedTime });
  expect(await worker.events('BuildSlept')).toEqual([]);
  expect((await worker.deployment(old)).spec.replicas).toBe(1);
});

// Two minutes of this are the timer and Temporal's statistics.
test.concurrent('a timer wakes it, and it sleeps again', { timeout: 360_000 }, async () => {
  const { worker, old, workflow } = await subscribed('timer');
  await workflow.signal('renewIn', 75);
  await worker.deploy('v2');
  await untilAsleep(worker, old, 1);
  expect(await untilWoken(worker)).toBe('tasks wait for it');
  await untilCharged(workflow);
  await untilAsleep(worker, old, 2);
});

test.concurrent('so does a signal, and its autoscaler goes first and comes back', async () => {
  const { worker, old, workflow } = await subscribed('signal');
  await worker.template('hpa', hpa(1, 2), { versionStatuses: ['Draining'] });
  await worker.deploy('v2');
  await untilAsleep(worker, old, 1);
  expect((await worker.audit({ build_id: old })).slice(-2)).toMatchObject([
    { action: 'delete', kind: 'HorizontalPodAutoscaler' },
    { action: 'scale', data: { operation: { to: 0 } } },
  ]);
  await eventually(async () => {
    const { versions } = await api.get<any>(`/v1/namespaces/${s.namespace}/workers/signal`);
    expect(versions[0]).toMatchObject({
      asleep: true,
      replicas: { desired: 0, ready: 0 },
      pinned: { count: 1 },
    });
    expect(await metric(controller, 'slipway_sleeping_builds{state="asleep"}')).toBeGreaterThan(0);
  });

  await workflow.signal('renewIn', 0);
  await untilCharged(workflow);
  await worker.one('HorizontalPodAutoscaler', old);
  await untilAsleep(worker, old, 2);
});

test.concurrent('so does a query', async () => {
  const { worker, old, workflow } = await subscribed('query');
  await worker.deploy('v2');
  await untilAsleep(worker, old, 1);
  expect(await eventually(() => workflow.query('charges'))).toBe(0);
  expect(await untilWoken(worker)).toBe('a query or a task has come for it');
  await untilAsleep(worker, old, 2);
});

test.concurrent(
  'it wakes when Temporal cannot say whether there is a backlog; a raise by hand stands',
  async () => {
    const proxy = await s.temporalProxy();
    await s.kube.apply(connection(proxy.address, 'proxied'));
    const worker = workerIn(s, 'doubt', { spec, options: { connectionRef: { name: 'proxied' } } });
    const old = await putToSleep(worker);

    proxy.hook = ({ method }) =>
      method === 'DescribeWorkerDeploymentVersion'
        ? { action: 'answer', code: GrpcStatus.INTERNAL }
        : undefined;
    await worker.untilReplicas(old, 1);
    expect(await untilWoken(worker)).toBe('Temporal cannot say whether tasks wait for it');
    proxy.hook = undefined;
    await untilAsleep(worker, old, 2);

    await s.kubectl(['scale', 'deployment', (await worker.deployment(old)).metadata.name, '--replicas=2']);
    await afterTemporalCalls(controller, 10);
    expect((await worker.deployment(old)).spec.replicas).toBe(2);
    expect((await worker.events('BuildWoke')).at(-1)).toMatchObject({
      actor: { name: 'kubectl' },
      data: { reason: 'it was raised by hand' },
    });
  },
);

test.concurrent(
  "the chart's alert is raised when a build sleeps and the controller falls silent",
  async ({ onTestFinished }) => {
    await putToSleep(workerIn(s, 'alert', { spec }));
    const [prometheus, wire] = [
      await preparePrometheus(s.directory),
      await s.tcpProxy(controller.metricsUrl),
    ];
    onTestFinished(prometheus.server.kill);
    const chart = await chartsIn(s).render('slipway', { prometheusRule: { enabled: true } });
    await prometheus.configure({
      scrape: [{ targets: [wire.address], labels: { namespace: s.namespace, job: 'slipway-controller' } }],
      rules: chart.find(({ kind }) => kind === 'PrometheusRule').spec,
    });
    await prometheus.server.start();
    const seriesOf = async (query: string) =>
      (
        (await (
          await fetch(`${prometheus.url}/api/v1/query?${new URLSearchParams({ query })}`)
        ).json()) as any
      ).data.result;
    const alert = 'ALERTS{alertname="SlipwayCannotWake"}';
    await eventually(async () =>
      expect(await seriesOf('slipway_sleeping_builds{state="asleep"} > 0')).toHaveLength(1),
    );
    expect(await seriesOf(alert)).toEqual([]);
    await wire.setMode('refuse');
    wire.cutConnections();
    await eventually(async () => expect(await seriesOf(alert)).toHaveLength(1));
  },
);
