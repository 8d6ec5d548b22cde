import { afterAll, expect, test } from 'vitest';
import { chartsIn } from './support/chart.js';
import { heartbeatsOf } from './support/heartbeats.js';
import {
  BRISK,
  connection,
  eventually,
  metric,
  preparePrometheus,
  scenario,
  type TestWorker,
  workerIn,
} from './support/index.js';

// What only real servers show of a rollout's checks. Their rules are tested in libs/domain.

const s = await scenario();
const prometheus = await preparePrometheus(s.directory);
afterAll(prometheus.server.kill);
const [controller, api] = await Promise.all([
  s.startController([...BRISK, '--prometheus-url', prometheus.url]),
  s.startApi(),
]);
await s.kube.apply(connection(s.temporalAddress));

function checked(analysis: object, pauseDuration = '1h') {
  const steps = [{ rampPercentage: 50, pauseDuration }];
  return { spec: { rollout: { strategy: 'Progressive', steps, analysis: { interval: '1s', ...analysis } } } };
}

const untilChecks = (worker: TestWorker, ...checks: object[]) =>
  eventually(async () => {
    const { rollout } = (await worker.get()).status;
    expect(rollout.checks).toEqual(
      expect.arrayContaining(checks.map((check) => expect.objectContaining(check))),
    );
    return rollout;
  });

test.concurrent('heartbeats abort a build that fails, and each way of asking says why', async () => {
  const temporal = await s.temporalProxy();
  await s.kube.apply(connection(temporal.address, 'counted'));
  const own = { ...s, ...(await s.otherTemporalNamespace('heartbeats')) };
  const worker = workerIn(own, 'bad', { ...checked({}), options: { connectionRef: { name: 'counted' } } });
  const report = heartbeatsOf(own, worker);
  const v1 = await worker.deploy('v1');
  await report({ [v1]: [500, 0] });
  expect(temporal.calls.filter(({ method }) => method === 'ListWorkers')).toEqual([]);

  const v2 = await worker.deploy('v2', {}, 'Ramping');
  await untilChecks(
    worker,
    { name: 'PodRestarts', result: 'Passing' },
    { name: 'ActivityFailures', samples: 0 },
  );
  for (const samples of [20, 40]) {
    await report({ [v1]: [20, 0], [v2]: [20, 0] });
    const rollout = await untilChecks(worker, { name: 'ActivityFailures', result: 'Passing', samples });
    expect((await api.get<any>(`/v1/namespaces/${s.namespace}/workers/bad`)).rollout).toEqual(rollout);
  }
  expect((await s.kubectl(['get', 'wd', 'bad'])).stdout).toMatch(
    /50 +False +Ramping +Ramping +1 +2\/4 passing/,
  );

  await report({ [v1]: [40, 0], [v2]: [40, 40] });
  const waited = await s.runCli(['wait', 'bad', '--kubeconfig', await s.kubeconfig()]);
  expect(waited).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/RolloutAborted.*ActivityFailures fails/),
  });
  await eventually(async () => expect(await worker.routing()).toEqual([v1, undefined, 0]));
  for (const command of ['status', 'explain']) {
    const { stdout } = await s.runCli([command, 'bad', '--server', api.url]);
    expect(stdout).toMatch(/was aborted.*slipway retry bad.*ActivityFailures +Failing +100 +0 +40/s);
  }
  expect(await worker.events('RolloutAborted')).toMatchObject([{ data: { reason: 'CheckFailed' } }]);
  expect(await metric(controller, 'slipway_rollout_aborts_total{reason="CheckFailed"')).toBeGreaterThan(0);
  await eventually(async () => expect(await worker.warnings()).toEqual(['RolloutAborted']));
});

test.concurrent('a step without data waits, and ends once both builds are seen to fail 30%', async () => {
  const own = { ...s, ...(await s.otherTemporalNamespace('silent')) };
  const worker = workerIn(own, 'silent', checked({}, '30s'));
  const v1 = await worker.deploy('v1');
  const v2 = await worker.deploy('v2', {}, 'WaitingForData');
  expect((await worker.until('WaitingForData')).message).toContain('no heartbeats');
  expect(await worker.routing()).toEqual([v1, v2, 50]);
  await heartbeatsOf(own, worker)({ [v1]: [200, 60], [v2]: [200, 60] });
  expect((await s.runCli(['wait', 'silent', '--kubeconfig', await s.kubeconfig()])).code).toBe(0);
  await untilChecks(worker, { name: 'ActivityFailures', result: 'Passing', value: 30, baseline: 30 });
});

test.concurrent('workflows that fail abort a build, by visibility alone', async () => {
  const own = { ...s, ...(await s.otherTemporalNamespace('workflows')) };
  const worker = workerIn(
    own,
    'failing',
    checked({ minSamples: 8, checks: [{ name: 'flows', builtIn: 'WorkflowFailures' }] }),
  );
  await worker.deploy('v1');
  const buildId = await worker.deploy('v2', {}, 'Ramping');
  const versioningOverride = { pinnedTo: { deploymentName: worker.key, buildId } };
  const start = (type: string, workflowId: string) =>
    own.temporal.workflow.start(type, { taskQueue: worker.key, workflowId, versioningOverride });
  for (let index = 0; index < 7; index++) await start('fail', `failing-${index}`);
  await untilChecks(worker, { name: 'flows', result: 'NoData', value: 100, samples: 7 });
  // A workflow is a sample from its start, so the one that decides must count alike before and after its end.
  await start('succeed', 'sound');
  await worker.until('RolloutAborted');
  await untilChecks(worker, { name: 'flows', result: 'Failing', value: 87.5, samples: 8 });
});

test.concurrent("a container's restarts abort its build", async () => {
  const worker = workerIn(
    s,
    'restarting',
    checked({ checks: [{ name: 'pods', builtIn: 'PodRestarts', max: 1 }] }),
  );
  await worker.deploy('v1');
  const { metadata, status } = await worker.one('Pod', await worker.deploy('v2', {}, 'Ramping'));
  const containerStatuses = [
    { ...status.containerStatuses[0], restartCount: 2, lastState: { terminated: { exitCode: 7 } } },
  ];
  await s.kube.mergePatch('Pod', metadata.name, { status: { containerStatuses } }, { subresource: 'status' });
  expect((await worker.until('RolloutAborted')).message).toContain(
    'restarted 2 times, last with exit code 7',
  );
});

test.concurrent(
  "a Prometheus that is down is no verdict; its answers are, and the chart's alert fires",
  async () => {
    const query = (name: string, text: string) => ({ name, prometheus: { query: text }, max: 1 });
    const up = 'up{build="{{temporal_worker_build_id}}"}';
    const others = [
      query('scalar', '0.5'),
      query('empty', 'none'),
      query('nan', '0/0'),
      query('broken', 'sum('),
      query('range', 'up[1m]'),
    ];
    const worker = workerIn(s, 'queried', checked({ checks: [query('up', up), ...others] }));
    await worker.deploy('v1');
    const v2 = await worker.deploy('v2', {}, 'Ramping');
    await untilChecks(worker, {
      name: 'up',
      result: 'NoData',
      message: expect.stringContaining('ECONNREFUSED'),
    });

    const chart = await chartsIn(s).render('slipway', { prometheusRule: { enabled: true } });
    await prometheus.configure({
      scrape: [
        {
          targets: [new URL(controller.metricsUrl).host],
          labels: { build: v2, namespace: s.namespace, job: 'slipway-controller' },
        },
      ],
      rules: chart.find(({ kind }) => kind === 'PrometheusRule').spec,
    });
    await prometheus.server.start();
    const silent = (name: string, words: string) => ({
      name,
      result: 'NoData',
      message: expect.stringContaining(words),
    });
    await untilChecks(
      worker,
      { name: 'up', result: 'Passing', value: 1, samples: 1 },
      { name: 'scalar', result: 'Passing', value: 0.5 },
      silent('empty', 'no series'),
      silent('nan', 'NaN'),
      silent('broken', 'parse error'),
      silent('range', 'instant vector'),
    );

    await worker.deploy('v2', checked({ checks: [query('up', `${up} + 1`)] }), 'RolloutAborted');
    await untilChecks(worker, { name: 'up', result: 'Failing', value: 2 });
    await eventually(async () => {
      const { data }: any = await (await fetch(`${prometheus.url}/api/v1/alerts`)).json();
      expect(data.alerts).toContainEqual(
        expect.objectContaining({
          state: 'firing',
          labels: expect.objectContaining({ alertname: 'SlipwayRolloutAborted' }),
        }),
      );
    });
  },
);

test.concurrent(
  'Ready names a missing Secret, of a variable and of a volume, and so does the deadline',
  async () => {
    const envFrom = [{ secretRef: { name: 'absent' } }];
    const worker = workerIn(s, 'unstarted');
    const untilSays = (words: string) =>
      eventually(async () => expect((await worker.until('WaitingForPollers')).message).toContain(words));
    await worker.apply('v1', { container: { envFrom } });
    await untilSays('CreateContainerConfigError');

    const { metadata, status } = await worker.one(
      'Pod',
      await worker.deploy(
        'v2',
        { container: { env: [{ name: 'POD_RUNNER', value: 'never-ready' }] } },
        'WaitingForPollers',
      ),
      { status: { phase: 'Running' } },
    );
    const state = { running: null, waiting: { reason: 'ContainerCreating' } };
    await s.kube.mergePatch(
      'Pod',
      metadata.name,
      { status: { containerStatuses: [{ ...status.containerStatuses[0], state }] } },
      { subresource: 'status' },
    );
    await s.kube.create<any>({
      apiVersion: 'v1',
      kind: 'Event',
      metadata: { name: 'failed-mount' },
      involvedObject: { kind: 'Pod', namespace: s.namespace, name: metadata.name, uid: metadata.uid },
      reason: 'FailedMount',
      message: 'secret "keys" not found',
    });
    await untilSays('a volume cannot be mounted (secret "keys" not found)');

    await worker.apply('v1', {
      container: { envFrom },
      spec: { rollout: { strategy: 'AllAtOnce', deadline: '1s' } },
    });
    expect((await worker.until('RolloutAborted')).message).toContain('deadline of 1s');
  },
);

test.concurrent('a task queue that registers late is waited for, without a Warning', async () => {
  const queues = (value: string) => ({ container: { env: [{ name: 'TASK_QUEUE', value }] } });
  const worker = workerIn(s, 'late');
  await worker.deploy('v1', queues(`early,${worker.key}`));
  // Temporal misses only a queue that has had work.
  await worker.park();
  await worker.apply('v2', queues('early'));
  const { object } = await eventually(async () => {
    const ready = await worker.until('WaitingForPollers');
    return ready.message.includes('registering the task queues') && ready;
  });
  s.startPoller(worker.key, { deploymentName: worker.key, buildId: object.status.targetVersion.buildID });
  await worker.until('RolloutComplete');
  expect((await worker.events('ReadinessChanged')).map(({ data }) => data.reason)).not.toContain(
    'PlanExecutionFailed',
  );
});

test.concurrent('a server-side apply can empty the analysis', async () => {
  const worker = workerIn(s, 'emptied', { deployment: { replicas: 0 } });
  for (const analysis of [
    { interval: '10s' },
    {},
    { checks: [{ name: 'pods', builtIn: 'PodRestarts' }] },
    {},
  ])
    await worker.apply('v1', { spec: { rollout: { strategy: 'AllAtOnce', analysis } } });
  expect((await worker.get()).spec.rollout.analysis).toEqual({
    interval: '30s',
    minSamples: 20,
    onNoData: 'Wait',
    afterPromotion: '0s',
  });
});

test.concurrent.each([
  [{ checks: [{ name: 'a', builtIn: 'Latency' }] }, 'Unsupported value: "Latency"'],
  [{ checks: [{ name: 'a', prometheus: { query: 'up' }, min: 2, max: 1.5 }] }, 'min must not be above max'],
  [{ checks: [{ name: 'a', prometheus: { query: 'up' } }] }, 'needs min, max or both'],
  [{ checks: [{ name: 'a', builtIn: 'ActivityFailures', max: 5 }] }, 'takes maxIncrease'],
  [{ checks: [{ name: 'a', builtIn: 'PodRestarts', maxIncrease: 5 }] }, 'only for a failure rate'],
  [{ checks: [{ name: 'a' }] }, 'exactly one of builtIn and prometheus'],
  [{ checks: [1, 2].map(() => ({ name: 'a', builtIn: 'PodRestarts' })) }, /duplicate/i],
  [{ interval: '500ms' }, 'interval must be at least 1s'],
])('the API server refuses the analysis %j', async (analysis, message) => {
  await expect(workerIn(s, 'refused').apply('v1', checked(analysis))).rejects.toThrow(message);
});
