import { expect, test } from 'vitest';
import {
  afterTemporalCalls,
  BRISK,
  conditionOf,
  configMap,
  connection,
  eventually,
  scenario,
  workerIn,
} from './support/index.js';

const s = await scenario();
const controller = await s.startController([
  ...BRISK,
  '--take-over-identity',
  'legacy/*',
  '--max-versions',
  '2',
]);
await s.kube.apply(connection(s.temporalAddress));

const steps = (...percentages: number[]) =>
  percentages.map((rampPercentage) => ({ rampPercentage, pauseDuration: '30s' }));
const progressive = (...percentages: number[]) => ({
  spec: { rollout: { strategy: 'Progressive', steps: steps(...percentages) } },
});
const gated = (gate: any) => ({ spec: { rollout: { strategy: 'AllAtOnce', gate } } });
const podRunner = (value: string) => ({ container: { env: [{ name: 'POD_RUNNER', value }] } });

test.concurrent(
  'a Progressive rollout holds its step for the whole pause, and a revert is current at once',
  async () => {
    const worker = workerIn(s, 'stepwise', progressive(25));
    const v1 = await worker.deploy('v1');
    const routes = await worker.audit({ action: 'route' });
    expect(new Set(routes.map(({ data }) => data.operation.type))).toEqual(new Set(['setCurrent']));
    await worker.park();

    const v2 = await worker.deploy('v2', {}, 'Ramping');
    expect(await worker.routing()).toEqual([v1, v2, 25]);
    expect((await worker.until('Ramping')).object.status.targetVersion).toMatchObject({
      status: 'Ramping',
      rampPercentage: 25,
    });
    await eventually(async () => (await worker.statusOf(v2)) === 'Current');
    const at = async (to: string) =>
      (await worker.events('VersionStatusChanged')).find((e) => e.build_id === v2 && e.data.to === to)
        .occurred_at;
    expect((await at('Current')) - (await at('Ramping'))).toBeGreaterThanOrEqual(30_000);

    await worker.deploy('v1', {
      spec: { rollout: { strategy: 'Progressive', steps: steps(25), gate: { workflowType: 'fail' } } },
    });
    expect(await worker.routing()).toEqual([v1, undefined, 0]);
    expect(await worker.audit({ action: 'gate' })).toEqual([]);
  },
);

test.concurrent('reverting to the current build in mid-ramp clears the ramp', async () => {
  const worker = workerIn(s, 'reverted', progressive(10, 50));
  const v1 = await worker.deploy('v1');
  await worker.deploy('v2', {}, 'Ramping');
  await worker.deploy('v1');
  expect(await worker.routing()).toEqual([v1, undefined, 0]);
});

test.concurrent(
  'a ramping build loses its ramp to a target that never starts, and each write names the apply',
  async () => {
    const rollout = { strategy: 'Progressive', steps: [{ rampPercentage: 50, pauseDuration: '1h' }] };
    const worker = workerIn(s, 'moved-on', { spec: { rollout } });
    const v1 = await worker.deploy('v1');
    await worker.deploy('v2', {}, 'Ramping');
    await worker.deploy('v3', { deployment: { replicas: 0 } }, 'WaitingForPollers');
    // That reason is about the target, and may be written while the ramp is being cleared.
    const routes = await eventually(async () => {
      const done = await worker.audit({ action: 'route', outcome: 'succeeded' });
      expect(done).toHaveLength(3);
      return done;
    });
    expect(await worker.routing()).toEqual([v1, undefined, 0]);

    const targets = await worker.events('TargetChanged');
    expect(routes).toMatchObject(targets.map(({ version, actor }) => ({ cause: version, actor })));
    expect(targets[0].actor).toEqual({ source: 'kubernetes', name: expect.any(String) });
  },
);

test.concurrent(
  'two workers that want one Deployment name at the same moment both get a Deployment',
  async () => {
    const twins = [
      workerIn(s, 'a-b', { options: { unsafeCustomBuildID: 'c' } }),
      workerIn(s, 'a', { options: { unsafeCustomBuildID: 'b-c' } }),
    ];
    const deployments = await Promise.all(
      twins.map(async (worker) => worker.deployment(await worker.deploy('v1'))),
    );
    expect(deployments.map(({ metadata }) => metadata.name as string).toSorted()).toEqual([
      'a-b-c',
      expect.stringMatching(/^a-b-c-\w{8}$/),
    ]);
  },
);

test.concurrent('a first build ramps when unversioned workers serve all its task queues', async () => {
  const worker = workerIn(s, 'migrating', progressive(10));
  s.startPoller(worker.key);
  const queue = { namespace: s.temporalNamespace, taskQueue: { name: worker.key } };
  await eventually(
    async () => (await s.temporal.workflowService.describeTaskQueue(queue)).pollers.length > 0,
  );
  const v1 = await worker.deploy('v1', {}, 'Ramping');
  expect(await worker.routing()).toEqual([undefined, v1, 10]);
});

test.concurrent(
  'a gate runs once on each queue, pinned to the target, and a failure holds traffic until a retry',
  async () => {
    const worker = workerIn(s, 'gated', {
      container: { env: [{ name: 'TASK_QUEUE', value: 'gated-a,gated-b' }] },
    });
    const v1 = await worker.deploy('v1');
    await worker.apply('v2', gated({ workflowType: 'fail' }));
    const { message, object } = await worker.until('GateFailed');
    const v2 = object.status.targetVersion.buildID;
    const ids = ['gated-a', 'gated-b'].map((queue) => `test-${worker.key}:${v2}-${queue}`);
    expect(message).toMatch(new RegExp(ids.join('|')));
    expect(conditionOf(object, 'Stalled').status).toBe('True');

    await eventually(async () =>
      expect((await worker.get()).status.targetVersion.testWorkflows).toMatchObject([
        { status: 'Failed' },
        { status: 'Failed' },
      ]),
    );
    await worker.deploy('v2', gated({ workflowType: 'smoke', input: { n: 1 } }), 'GateFailed');
    expect(await worker.routing()).toEqual([v1, undefined, 0]);
    expect(await worker.audit({ action: 'gate', outcome: 'succeeded' })).toHaveLength(2);

    await s.kubectl(['annotate', 'wd', 'gated', 'slipway.dev/retry-gate=1']);
    await worker.until('RolloutComplete');
    expect(await Promise.all(ids.map((id) => s.temporal.workflow.getHandle(id).result()))).toEqual([v2, v2]);
    expect(await worker.audit({ action: 'gate', outcome: 'succeeded' })).toHaveLength(4);
    const runs = `WorkflowId IN (${ids.map((id) => `'${id}'`).join()})`;
    await eventually(async () => expect((await s.temporal.workflow.count(runs)).count).toBe(4));
  },
);

test.concurrent.each([
  ['inline', { input: { n: 1 } }, { encoding: 'json/plain' }, '{"n":1}'],
  [
    'config',
    { inputFrom: { configMapKeyRef: { name: 'gate', key: 'json' } }, encoding: 'json/protobuf' },
    { encoding: 'json/protobuf' },
    '{"a":"b"}',
  ],
  [
    'secret',
    {
      inputFrom: { secretKeyRef: { name: 'gate', key: 'bytes' } },
      encoding: 'binary/protobuf',
      messageType: 'my.Input',
    },
    { encoding: 'binary/protobuf', messageType: 'my.Input' },
    'gate-secret-bytes',
  ],
])('a gate gets its input: %s', async (name, input, metadata, data) => {
  await s.kube.apply(configMap('gate', { json: '{"a":"b"}' }));
  await s.kube.apply({
    apiVersion: 'v1',
    kind: 'Secret',
    metadata: { name: 'gate' },
    stringData: { bytes: 'gate-secret-bytes' },
  });
  const worker = workerIn(s, `input-${name}`);
  const v1 = await worker.deploy('v1', gated({ workflowType: 'smoke', ...input }));
  const { events } = await s.temporal.workflow
    .getHandle(`test-${worker.key}:${v1}-${worker.key}`)
    .fetchHistory();
  const [payload] = events![0]!.workflowExecutionStartedEventAttributes!.input!.payloads!;
  expect(Buffer.from(payload!.data!).toString()).toBe(data);
  expect(
    Object.fromEntries(
      Object.entries(payload!.metadata!).map(([key, value]) => [key, Buffer.from(value).toString()]),
    ),
  ).toEqual(metadata);
  expect(JSON.stringify([await worker.events(), await s.sql('SELECT * FROM bodies')])).not.toContain(
    'gate-secret',
  );
});

test.concurrent(
  'manager identity is claimed when empty, yielded to another, and taken only by the flag',
  async () => {
    const worker = workerIn(s, 'managed');
    const manage = (managerIdentity: string) =>
      s.temporal.workflowService.setWorkerDeploymentManager({
        namespace: s.temporalNamespace,
        deploymentName: worker.key,
        managerIdentity,
        identity: 'operator',
      });
    const v1 = await worker.deploy('v1');
    const { metadata }: any = await s.kube.get('Namespace', s.namespace);
    const identity = `slipway/${s.namespace}/${metadata.uid}`;
    expect((await worker.describe()).managerIdentity).toBe(identity);

    await manage('alice');
    await worker.apply('v2');
    expect((await worker.until('ManagedByOther')).message).toMatch(
      /^alice manages .*manager-identity unset.*--take-over-identity/,
    );
    expect(await worker.routing()).toEqual([v1, undefined, 0]);
    await manage('legacy/a/b');
    await worker.until('RolloutComplete');
    expect((await worker.describe()).managerIdentity).toBe(identity);
  },
);

test.concurrent('past --max-versions builds that cannot be deleted, a new build waits', async () => {
  const worker = workerIn(s, 'crowded');
  for (const tag of ['v1', 'v2', 'v3']) await worker.deploy(tag);
  await worker.deploy('v4', {}, 'TooManyVersions');
  expect(await worker.objects('Deployment')).toHaveLength(3);
  await worker.deploy('v4', { spec: { sunset: { scaledownDelay: '0s' } } });
});

test.concurrent(
  'routing waits for ready pods and for their polls, and kubectl wait is not fooled',
  async () => {
    const worker = workerIn(s, 'unready');
    const v1 = await worker.deploy('v1');
    await worker.apply('v2', podRunner('never-poll'));
    expect(
      (
        await s.kubectl(['wait', '--for=condition=Ready', 'wd/unready', '--timeout=2s'], {
          allowFailure: true,
        })
      ).code,
    ).toBe(1);
    await eventually(async () =>
      expect((await worker.until('WaitingForPollers')).message).toContain('none has polled'),
    );
    expect((await worker.get()).status.targetVersion.healthySince).toBeUndefined();

    const v3 = await worker.deploy('v3', podRunner('never-ready'), 'WaitingForPollers');
    s.startPoller(worker.key, { deploymentName: worker.key, buildId: v3 });
    await worker.untilStatus(v3, 'Inactive');
    await afterTemporalCalls(controller, 4);
    expect(await worker.routing()).toEqual([v1, undefined, 0]);
  },
);

test.concurrent(
  "a pod template that the server rejects is InvalidSpec in the server's words, and the current build is untouched",
  async () => {
    const worker = workerIn(s, 'rejected');
    const v1 = await worker.deploy('v1');
    const before = await worker.deployment(v1);
    for (const [container, words] of [
      [{ ports: [{ containerPort: 70_000 }] }, 'must be between 1 and 65535'],
      [{ imagePulPolicy: 'Always' }, 'imagePulPolicy'],
      [{ image: undefined }, 'spec.deployment.template.spec.containers[0].image: is required'],
    ] as const) {
      await worker.apply('v2', { container });
      const { message, object } = await worker.until('InvalidSpec');
      expect(message).toContain(words);
      expect(conditionOf(object, 'Stalled').status).toBe('True');
      expect(object.status.currentVersion.buildID).toBe(v1);
    }
    expect(await worker.objects('Deployment')).toMatchObject([
      { metadata: { generation: before.metadata.generation } },
    ]);
    await worker.deploy('v2');
    await eventually(async () => {
      const events = await s.kube.list<any>('Event', {
        apiVersion: 'v1',
        query: { fieldSelector: 'involvedObject.name=rejected' },
      });
      expect(events.map(({ reason }) => reason)).toEqual(
        expect.arrayContaining(['BuildCreated', 'BuildCurrent', 'InvalidSpec', 'RolloutComplete']),
      );
    });
  },
);

test.concurrent(
  'moving between the two spellings keeps the Build ID and the Deployment, under a name of 63 characters',
  async () => {
    const worker = workerIn(s, 'a'.repeat(63), { deployment: { replicas: 2 } });
    const v1 = await worker.deploy('branch-NGX-123');
    const { template } = worker.manifest('branch-NGX-123').spec.deployment;
    expect(
      await worker.deploy('', {
        spec: { deployment: undefined, template, replicas: 2, progressDeadlineSeconds: 600 },
      }),
    ).toBe(v1);
    expect(await worker.audit({ kind: 'Deployment' })).toHaveLength(1);
  },
);

test.concurrent.each([
  [{ rollout: { strategy: 'Progressive' } }, 'steps are required'],
  [{ rollout: { strategy: 'Progressive', steps: steps(50, 50) } }, 'must rise'],
  [
    { rollout: { strategy: 'Progressive', steps: [{ rampPercentage: 1, pauseDuration: '29s' }] } },
    'at least 30s',
  ],
  [
    { rollout: { strategy: 'Manual', gate: { workflowType: 'x', encoding: 'binary/plain' } } },
    'needs inputFrom',
  ],
  [{ template: {} }, 'exactly one of deployment and template'],
  [{ sunset: { deleteDelay: '1d' } }, 'spec.sunset.deleteDelay'],
])('the API server refuses %j', async (spec, message) => {
  await expect(workerIn(s, 'refused').apply('v1', { spec })).rejects.toThrow(message);
});
