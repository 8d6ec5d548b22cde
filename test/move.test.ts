import { status as GrpcStatus } from '@grpc/grpc-js';
import proto from '@temporalio/proto';
import { expect, test } from 'vitest';
import {
  BRISK,
  connection,
  eventually,
  type GrpcCall,
  scenario,
  type TestWorker,
  workerIn,
} from './support/index.js';

const s = await scenario();
const proxy = await s.temporalProxy();
let controller = await s.startController(BRISK);
await s.kube.apply(connection(proxy.address));

const kubeconfig = await s.kubeconfig();
const move = (worker: TestWorker, build: string, ...args: string[]) =>
  s.runCli(['move', worker.name, '--build', build, '--kubeconfig', kubeconfig, ...args]);

const pinnedTo = async (worker: TestWorker, buildID: string) =>
  (
    await s.temporal.workflow.count(
      `TemporalWorkerDeploymentVersion = '${worker.key}:${buildID}' AND ExecutionStatus = 'Running'`,
    )
  ).count;
const untilCounts = (worker: TestWorker, builds: string[], counts: number[]) =>
  eventually(async () =>
    expect(await Promise.all(builds.map((build) => pinnedTo(worker, build)))).toEqual(counts),
  );

/** The workflows are named `<worker>-<number>`. */
async function withOldBuild(name: string, count: number) {
  const worker = workerIn(s, name);
  const old = await worker.deploy('v1');
  await (await worker.park()).finish();
  for (let index = 0; index < count; index++)
    await s.temporal.workflow.start('park', { taskQueue: worker.key, workflowId: `${name}-${index}` });
  await untilCounts(worker, [old], [count]);
  return { worker, old, current: await worker.deploy('v2') };
}

function updatedBy({ method, message }: GrpcCall): string | undefined {
  const { UpdateWorkflowExecutionOptionsRequest: Request } = proto.temporal.api.workflowservice.v1;
  return method === 'UpdateWorkflowExecutionOptions'
    ? Request.decode(message).workflowExecution!.workflowId!
    : undefined;
}

const [{ worker, old, current }, other] = await Promise.all([
  withOldBuild('orders', 5),
  withOldBuild('crash', 60),
]);

test('a move that could do harm is rejected, and a dry run only counts', async () => {
  const idle = workerIn(s, 'idle', { spec: { rollout: { strategy: 'Manual' } } });
  const from = await idle.deploy('v1', {}, 'WaitingForPromotion');
  const env = [{ name: 'POD_RUNNER', value: 'never-poll' }];
  const to = await idle.deploy('v2', { container: { env } }, 'WaitingForPollers');
  const results = await Promise.all([
    move(idle, from, '--to', to),
    move(worker, old, '--query', "WorkflowId = 'a') OR (WorkflowId != 'a'"),
    move(worker, old, '--query', 'Unknown = 1'),
    move(worker, old, '--dry-run', '--query', "WorkflowId = 'orders-0' OR WorkflowId STARTS_WITH 'crash'"),
  ]);
  expect(results).toMatchObject([
    { code: 1, stderr: expect.stringContaining('has no pollers') },
    { code: 1, stderr: expect.stringContaining('unbalanced parentheses') },
    { code: 1, stderr: expect.stringMatching(/Temporal refuses the query: .*Unknown/) },
    { code: 0, stdout: expect.stringMatching(/^Would move 1 workflow from .* replay/) },
  ]);
  expect(proxy.calls.filter(updatedBy)).toEqual([]);
});

test("only the build's own workflows move, those that fail are reported, and then it drains", async () => {
  const narrow = await move(
    worker,
    old,
    '--query',
    "WorkflowId = 'orders-0' OR WorkflowId STARTS_WITH 'crash'",
  );
  expect(narrow).toMatchObject({
    code: 0,
    stdout: expect.stringMatching(/^Moved 1 workflow from .* replay/),
  });
  const moved = s.temporal.workflow.getHandle('orders-0');
  await moved.signal('finish');
  expect(await moved.result()).toBe(current);

  proxy.hook = (call) =>
    updatedBy(call) === 'orders-1'
      ? { action: 'answer', code: GrpcStatus.FAILED_PRECONDITION, message: 'not orders-1' }
      : undefined;
  const { runId } = await s.temporal.workflow.getHandle('orders-1').describe();
  expect(await move(worker, old, '--reason', 'cost')).toMatchObject({
    code: 1,
    stdout: expect.stringContaining(
      `Moved 3 workflows from ${old} to ${current}. 1 could not be moved (run ${runId}: not <ID>)`,
    ),
  });
  proxy.hook = undefined;
  await untilCounts(worker, [old, current], [1, 3]);
  expect(await move(worker, old)).toMatchObject({ code: 0 });
  await worker.untilStatus(old, 'Drained');

  expect(
    proxy.calls.flatMap((call) => updatedBy(call) ?? []).filter((id) => !id.startsWith('orders-')),
  ).toEqual([]);
  expect(await worker.audit({ action: 'move' })).toMatchObject(
    ['succeeded', 'failed', 'succeeded'].map((outcome) => ({
      outcome,
      build_id: old,
      actor: { name: 'admin' },
    })),
  );
  expect(JSON.stringify(await worker.events())).not.toContain('orders-1');
});

test('a controller that is killed halfway through a batch leaves the rest to the next, within the limit', async () => {
  let updates = 0;
  proxy.hook = async (call) => {
    if (!updatedBy(call) || ++updates !== 20) return undefined;
    await controller.kill();
    return { action: 'forward' };
  };
  const sent = move(other.worker, other.old, '--limit', '55');
  await controller.exit;
  controller = await s.startController(BRISK);
  expect(await sent).toMatchObject({ code: 0, stdout: expect.stringMatching(/^Moved 55 workflows/) });
  await untilCounts(other.worker, [other.old, other.current], [5, 55]);
  const commands = await s.kube.list<any>('WorkerCommand');
  expect(commands.find(({ spec }) => spec.limit).status).toMatchObject({
    phase: 'Done',
    moved: 55,
    failed: 0,
  });
});
