import { mkdir, writeFile } from 'node:fs/promises';
import { dirname, join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { chartsIn } from './support/chart.js';
import { BRISK, cliPath, command, connection, eventually, scenario, workerIn } from './support/index.js';

// Under the chart's own roles and policy. Alice is an operator, and Bob may only look.

const s = await scenario();
const charts = chartsIn(s);
await charts.install('slipway', {
  watchNamespaces: [s.namespace],
  controller: { replicas: 0 },
  api: { replicas: 0 },
});
afterAll(() => s.helm(['uninstall', 'slipway']));
const operator = (await s.kube.list<any>('Role')).find(({ metadata }) => metadata.name.endsWith('.operator'));
await s.kubectl(['create', 'rolebinding', 'alice', `--role=${operator.metadata.name}`, '--user=alice']);
await s.kubectl(['create', 'role', 'bob', '--verb=get', '--resource=workerdeployments']);
await s.kubectl(['create', 'rolebinding', 'bob', '--role=bob', '--user=bob']);
const [api] = await Promise.all([
  charts.startApi(),
  charts.startController(BRISK),
  charts.untilPolicyHolds(),
]);
await s.kube.apply(connection(s.temporalAddress));

const kubeconfig = await s.kubeconfig({ user: 'alice' });
const slipway = (...args: string[]) => s.runCli([...args, '--kubeconfig', kubeconfig]);
const ramp = (...steps: object[]) => ({
  spec: {
    rollout: {
      strategy: 'Progressive',
      steps: [10, 50].map((rampPercentage, index) => ({
        rampPercentage,
        pauseDuration: '1h',
        ...steps[index],
      })),
    },
  },
});

function ask(user: 'alice' | 'bob', path: string, body?: object) {
  const headers = {
    authorization: `Bearer ${s.stack.cluster.tokens[user]}`,
    'content-type': 'application/json',
  };
  return api.request<any>(path, { headers, ...(body && { method: 'POST', body: JSON.stringify(body) }) });
}

test.concurrent(
  'each command has had its effect when the CLI returns, and is audited with who and why',
  async () => {
    const worker = workerIn(s, 'orders', ramp({ gate: { workflowType: 'smoke' } }));
    const v1 = await worker.deploy('v1');
    const v2 = await worker.deploy('v2', {}, 'Ramping');
    const gate = s.temporal.workflow.getHandle(`test-${worker.key}:${v2}-${worker.key}-step1`);
    expect(await eventually(() => gate.result())).toBe(v2);
    const { runId } = await gate.describe();

    expect(await slipway('pause', 'orders', '--reason', 'errors in checkout')).toMatchObject({
      code: 0,
      stdout: `Build ${v2} is paused.\n`,
    });
    expect((await worker.get()).status.rollout).toMatchObject({ phase: 'Paused', step: 1 });
    expect((await slipway('resume', 'orders')).code).toBe(0);
    await slipway('promote', 'orders');
    expect(await worker.routing()).toEqual([v1, v2, 50]);
    const [pod] = await worker.objects('Pod', v2);
    await slipway('abort', 'orders');
    expect(await worker.routing()).toEqual([v1, undefined, 0]);
    expect(await slipway('promote', 'orders')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('is aborted'),
    });
    await slipway('retry', 'orders');
    await eventually(async () => (await gate.describe()).runId !== runId);
    expect(await worker.routing()).toEqual([v1, v2, 10]);
    expect(await worker.objects('Pod', v2)).toMatchObject([{ metadata: { uid: pod.metadata.uid } }]);

    const { body } = await ask('bob', `/v1/audit?namespace=${s.namespace}&worker=orders&action=command`);
    const byAlice = (reason: string, outcome = 'succeeded') => ({
      reason,
      outcome,
      buildID: v2,
      actor: { name: 'alice' },
    });
    expect(body.items).toMatchObject([
      byAlice('Pause: errors in checkout'),
      ...['Resume', 'Promote', 'Abort'].map((action) => byAlice(action)),
      byAlice('Promote', 'failed'),
      byAlice('Retry'),
    ]);
    for (const type of ['RolloutPaused', 'RolloutResumed', 'RolloutAborted', 'RolloutRetried'])
      expect(await worker.events(type)).toMatchObject([{ actor: { name: 'alice' } }]);
  },
);

test.concurrent(
  'a build that was rolled back from runs its steps, and an Abort of it as Current goes back',
  async () => {
    const worker = workerIn(s, 'returning', { spec: { ...ramp().spec, sunset: { scaledownDelay: '0s' } } });
    const v1 = await worker.deploy('v1');
    const promoted = async () => {
      const buildID = await worker.deploy('v2', {}, 'Ramping');
      await s.kube.create(command('returning', 'Promote', buildID, { full: true }));
      await worker.until('RolloutComplete');
      return buildID;
    };
    await promoted();
    await worker.deploy('v1');
    const v2 = await promoted();

    await worker.one('Deployment', v1, { spec: { replicas: 0 } });
    await s.kube.create(command('returning', 'Abort', v2));
    await eventually(async () => expect(await worker.routing()).toEqual([v1, undefined, 0]));
    const writes = (await worker.audit({ build_id: v1, outcome: 'succeeded' })).slice(-2);
    expect(writes).toMatchObject([{ action: 'scale' }, { action: 'route' }]);
  },
);

test.concurrent(
  "a worker that turns Manual is Temporal's CLI's to route, before and after a promote",
  async () => {
    const worker = workerIn(s, 'manual');
    const v1 = await worker.deploy('v1');
    const v2 = await worker.deploy(
      'v2',
      { spec: { rollout: { strategy: 'Manual' } } },
      'WaitingForPromotion',
    );
    await eventually(async () => (await worker.describe()).managerIdentity === '');

    const bin = join(s.directory, 'bin');
    await mkdir(bin);
    await writeFile(join(bin, 'kubectl-slipway'), `#!/bin/sh\nexec node ${cliPath()} "$@"\n`, {
      mode: 0o755,
    });
    await s.kubectl(['slipway', 'promote', 'manual'], {
      kubeconfig,
      env: { PATH: `${bin}:${dirname(process.execPath)}` },
    });
    expect(await worker.routing()).toEqual([v2, undefined, 0]);
    await s.temporalCli([
      'worker',
      'deployment',
      'set-current-version',
      '--deployment-name',
      worker.key,
      '--build-id',
      v1,
      '--yes',
    ]);
    await worker.untilStatus(v1, 'Current');
  },
);

test.concurrent('wait ends with 1 on a timeout, and when another spec replaces its own', async () => {
  const worker = workerIn(s, 'awaited', ramp());
  await worker.deploy('v1');
  await worker.deploy('v2', {}, 'Ramping');
  expect(await slipway('wait', 'awaited', '--timeout', '0s')).toMatchObject({
    code: 1,
    stderr: expect.stringMatching(/timed out.*Step 1 of 2/),
  });

  const proxy = await s.kubeProxy();
  const waiting = s.runCli(['wait', `${s.namespace}/awaited`, '--kubeconfig', proxy.kubeconfig]);
  await eventually(() => proxy.requests.length > 1);
  await worker.apply('v3');
  expect(await waiting).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('another spec has replaced'),
  });
});

test.concurrent("the API creates a command with the caller's own token", async () => {
  const worker = workerIn(s, 'posted', ramp());
  await worker.deploy('v1');
  const buildID = await worker.deploy('v2', {}, 'Ramping');
  const path = `/v1/namespaces/${s.namespace}/workers/posted/commands`;
  expect((await ask('bob', path, { action: 'Pause', buildID })).status).toBe(403);
  expect((await ask('alice', path, { action: 'Pause', buildID, requestedBy: 'bob' })).status).toBe(400);
  const spec = { action: 'Pause', buildID, requestedBy: 'alice' };
  expect(await ask('alice', path, { action: 'Pause', buildID })).toMatchObject({
    status: 201,
    body: { spec, status: { phase: 'Pending' } },
  });
  await eventually(async () =>
    expect((await ask('alice', path)).body.items).toMatchObject([{ spec, status: { phase: 'Done' } }]),
  );

  const post = {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify({ action: 'Resume', buildID }),
  };
  const [open, allowing] = await Promise.all([s.startApi(), s.startApi(['--allow-commands'])]);
  expect(await open.request(path, post)).toMatchObject({
    status: 403,
    body: { detail: expect.stringContaining('--allow-commands') },
  });
  // What a form on another site could send.
  expect((await allowing.request(path, { ...post, headers: { 'content-type': 'text/plain' } })).status).toBe(
    400,
  );
  expect((await allowing.request(path, post)).status).toBe(201);
  await worker.until('Ramping');
});

test.concurrent("a command cannot be in another's name, nor be changed", async () => {
  const alice = s.kubeAs({ user: 'alice' });
  await eventually(() =>
    expect(
      alice.create(command('nobody', 'Abort', 'v1', { requestedBy: 'bob' }), { query: { dryRun: 'All' } }),
    ).rejects.toThrow('must be your own name, alice'),
  );
  await expect(alice.create(command('nobody', 'Abort', 'v1', { full: true }))).rejects.toThrow(
    'only for Promote',
  );
  const { metadata }: any = await alice.create(command('nobody', 'Abort', 'v1'));
  await expect(
    s.kube.mergePatch('WorkerCommand', metadata.name, { spec: { buildID: 'v2' } }),
  ).rejects.toThrow('immutable');
  await eventually(async () =>
    expect(await alice.get('WorkerCommand', metadata.name)).toMatchObject({
      status: { phase: 'Rejected', message: expect.stringContaining('does not exist') },
    }),
  );

  const finishedAt = '2020-01-01T00:00:00Z';
  await s.kube.mergePatch(
    'WorkerCommand',
    metadata.name,
    { status: { finishedAt } },
    { subresource: 'status' },
  );
  await eventually(async () => !(await s.kube.find('WorkerCommand', metadata.name)));
});
