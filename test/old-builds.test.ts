import { expect, test } from 'vitest';
import { takeCensus } from '../libs/temporal/src/census.js';
import { Budget } from '../libs/temporal/src/budget.js';
import { pinnedQuery } from '../libs/temporal/src/query.js';
import { Session } from '../libs/temporal/src/session.js';
import { Visibility } from '../libs/temporal/src/visibility.js';
import {
  afterTemporalCalls,
  BRISK,
  connection,
  eventually,
  scenario,
  untilFiguresHold,
  untilPinned,
  workerIn,
} from './support/index.js';

const s = await scenario();
const [controller, api] = await Promise.all([s.startController(BRISK), s.startApi()]);
await s.kube.apply(connection(s.temporalAddress));

const slipway = (...args: string[]) => s.runCli([...args, '-n', s.namespace, '--server', api.url]);
const untilVersion = (name: string, buildID: string, match: object): Promise<any> =>
  eventually(async () => {
    const { versions } = await api.get<any>(`/v1/namespaces/${s.namespace}/workers/${name}`);
    const version = versions.find((other: any) => other.buildID === buildID);
    expect(version).toMatchObject(match);
    return version;
  });
const usage = async (query: string): Promise<any[]> => (await api.get<any>(`/v1/usage?${query}`)).items;

test.concurrent('the API and the CLI say who holds an old build, and then when it goes', async () => {
  const worker = workerIn(s, 'held', { deployment: { replicas: 2 } });
  const old = await worker.deploy('v1');
  const parked = [await worker.park(), await worker.park()];
  await worker.deploy('v2');
  // The delay keeps it open.
  const stop = s.startPoller('side', { deploymentName: worker.key, buildId: old });
  const versioningOverride = { pinnedTo: { deploymentName: worker.key, buildId: old } };
  const start = (type: string, workflowId: string) =>
    s.temporal.workflow.start(type, { taskQueue: 'side', workflowId, versioningOverride, startDelay: '1h' });
  const delayed = await eventually(() => start("it's \u001B[31m", 'held-delayed'));
  await untilPinned(delayed);
  stop();

  const types = [
    { name: 'park', count: 2 },
    { name: "it's \u001B[31m", count: 1 },
  ];
  const { pinned } = await untilVersion('held', old, {
    replicas: { desired: 2, ready: 2 },
    asleep: false,
    scaleDownAt: null,
    pinned: { count: 3, types },
  });
  const { startTime } = await s.temporal.workflow.getHandle(parked[0]!.workflowId).describe();
  expect(Math.abs(Date.parse(pinned.oldestStartedAt) - startTime.getTime())).toBeLessThanOrEqual(1);
  expect((await s.temporal.workflow.count(pinned.query)).count).toBe(3);
  const { stdout } = await slipway('status', 'held');
  expect(stdout).toMatch(new RegExp(`${old} +Draining .* 2/2 +<none> +3 `));
  expect(stdout).toContain(`${old} is held by 3 pinned workflows: 2 park, 1 it's \uFFFD[31m.`);
  expect(stdout).toContain(pinned.query);

  // With pages of one, it takes the way of a build that has thousands.
  const session = new Session(
    { address: s.temporalAddress, namespace: s.temporalNamespace },
    new Budget(),
    () => {},
  );
  const probed = await takeCensus(new Visibility(session, async () => {}), pinnedQuery(worker.key, old), 1);
  session.close();
  expect(probed).toMatchObject({ count: 3, types });
  expect(probed.oldestStartedAt! - startTime.getTime()).toBeLessThanOrEqual(1000);

  await untilFiguresHold(s, worker);
  const rows = () => s.sql(`SELECT xmin::text, builds::text FROM figures WHERE worker = 'held'`);
  const [stored, events] = [await rows(), await worker.events()];
  await afterTemporalCalls(controller, 5);
  expect(await rows()).toEqual(stored);
  expect(JSON.stringify([stored, events])).not.toMatch(new RegExp(`${parked[0]!.workflowId}|held-delayed`));

  await Promise.all([delayed.terminate(), ...parked.map(({ finish }) => finish())]);
  const drained = await untilVersion('held', old, {
    status: 'Drained',
    pinned: false,
    deleteAt: expect.any(String),
  });
  const hoursUntil = (time: string) => (Date.parse(time) - Date.parse(drained.since)) / 3_600_000;
  expect([hoursUntil(drained.scaleDownAt), hoursUntil(drained.deleteAt)]).toEqual([1, 25]);
});

test.concurrent(
  "usage follows an autoscaler's changes without an event, and ends with the worker",
  async () => {
    const resources = { requests: { cpu: '250m', memory: '512Mi' } };
    const worker = workerIn(s, 'metered', { container: { resources } });
    const build = await worker.deploy('v1');
    const { name } = (await worker.deployment(build)).metadata;
    const events = (await worker.events()).length;
    await s.kube.mergePatch('Deployment', name, { spec: { replicas: 3 } }, { subresource: 'scale' });
    await untilVersion('metered', build, { replicas: { desired: 3, ready: 3 } });
    const since = new Date();
    await afterTemporalCalls(controller, 2);
    const until = new Date();
    const hours = (until.getTime() - since.getTime()) / 3_600_000;
    expect(await usage(`worker=metered&since=${since.toISOString()}&until=${until.toISOString()}`)).toEqual([
      {
        namespace: s.namespace,
        worker: 'metered',
        buildID: build,
        status: 'Current',
        replicaHours: expect.closeTo(3 * hours, 9),
        cpuCoreHours: expect.closeTo(0.75 * hours, 9),
        memoryGibHours: expect.closeTo(1.5 * hours, 9),
      },
    ]);
    expect(await worker.events()).toHaveLength(events);

    await s.kubectl(['delete', 'wd', 'metered']);
    await eventually(async () => expect(await usage(`worker=metered&since=0s`)).toEqual([]));
    expect(await s.sql(`SELECT FROM usage WHERE worker = 'metered' AND until = 'infinity'`)).toEqual([]);
  },
);

test.concurrent(
  'cost prices the part of each span that lies in the period, and sums up the old builds',
  async () => {
    await s.sql(
      `INSERT INTO usage SELECT $1, 'past', build, status, pods, pods * 0.5, pods * 2 ^ 31, since::timestamptz, until::timestamptz FROM (VALUES
       ('v9', 'Current', 4, '2020-01-01T00:00Z', '2020-01-02T00:00Z'),
       ('v9', 'Draining', 2, '2020-01-02T00:00Z', '2020-01-02T05:00Z'),
       ('v9', 'Draining', 0, '2020-01-02T05:00Z', '2020-01-02T20:00Z'),
       ('v9', 'Drained', 1, '2020-01-02T20:00Z', '2020-01-03T00:00Z'),
       ('v10', 'Current', 4, '2020-01-02T00:00Z', 'infinity')) span(build, status, pods, since, until)`,
      [s.namespace],
    );
    const period = ['--since', '2020-01-01T14:00:00Z', '--until', '2020-01-02T22:00:00Z'];
    const { stdout } = await slipway(
      'cost',
      'past',
      ...period,
      '--cpu-price',
      '0.1',
      '--memory-price',
      '.01',
    );
    expect(
      stdout.split('\n').map((line) => line.replace(s.namespace, 'ns').replaceAll(/ {2,}/g, '|')),
    ).toEqual([
      'NAMESPACE|WORKER|BUILD|STATUS|REPLICA-HOURS|CORE-HOURS|GIB-HOURS|COST',
      'ns|past|v9|Current|40.00|20.00|80.00|2.80',
      'ns|past|v9|Draining|10.00|5.00|20.00|0.70',
      'ns|past|v9|Drained|2.00|1.00|4.00|0.14',
      'ns|past|v10|Current|88.00|44.00|176.00|6.16',
      '',
      'TOTAL|REPLICA-HOURS|CORE-HOURS|GIB-HOURS|COST',
      'All builds|140.00|70.00|280.00|9.80',
      'Draining and Drained|12.00|6.00|24.00|0.84',
      '',
    ]);
    expect(await usage('worker=past&since=2999-01-01T00:00:00Z')).toEqual([]);
    expect(await slipway('cost', '--cpu-price', '-1')).toMatchObject({ code: 2 });
    expect(await api.request('/v1/usage?since=1h&until=2020-01-01T00:00:00Z')).toMatchObject({ status: 400 });
  },
);

test.concurrent('a hot fix is recorded with its author, and is what a restore brings back', async () => {
  const container = {
    env: [{ name: 'OLD', value: '1' }],
    resources: { requests: { cpu: 0.5 } },
    ports: [{ containerPort: 80 }],
  };
  const worker = workerIn(s, 'fixed', { container });
  const old = await worker.deploy('v1');
  await worker.park();
  await worker.deploy('v2');
  const { name, uid } = (await worker.deployment(old)).metadata;
  const untilEdits = (count: number) =>
    eventually(async () => expect(await worker.events('DeploymentEdited')).toHaveLength(count));
  await s.kubectl(['set', 'env', `deployment/${name}`, 'OLD-']);
  await untilEdits(1);
  await s.kubectl(['set', 'image', `deployment/${name}`, 'worker=example.test/worker:v1-fix']);
  await untilEdits(2);
  const { template } = (await worker.deployment(old)).spec;

  await s.kube.delete('Deployment', name);
  const restored = await worker.one('Deployment', old, {
    metadata: { uid: expect.not.stringContaining(uid) },
  });
  expect(restored.spec.template).toEqual(template);
  expect(await worker.events('DeploymentEdited')).toMatchObject([
    { data: { diff: [{ path: 'spec.template.spec.containers[0].env', to: null }] } },
    { actor: { name: 'kubectl-set' }, data: { diff: [{ to: 'example.test/worker:v1-fix' }] } },
  ]);
});

test.concurrent('slipway wake starts a build that has been scaled down', async () => {
  const worker = workerIn(s, 'woken', { spec: { sunset: { scaledownDelay: '0s' } } });
  const old = await worker.deploy('v1');
  await worker.deploy('v2');
  await worker.untilReplicas(old, 0);
  const wake = async (...args: string[]) =>
    s.runCli(['wake', 'woken', '--kubeconfig', await s.kubeconfig(), ...args]);
  expect(await wake()).toMatchObject({ code: 2, stderr: expect.stringContaining('--build') });
  expect(await wake('--build', old)).toMatchObject({
    code: 0,
    stdout: expect.stringContaining('is awake until'),
  });
  await untilVersion('woken', old, { replicas: { desired: 1, ready: 1 } });
});
