import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../data/time.js';
import { afterRollout } from '../../testing/given.js';
import { Rollout, steps } from '../../testing/rollout.js';

const CRASHING = {
  restartCount: 4,
  state: { waiting: { reason: 'CrashLoopBackOff' } },
  lastState: { terminated: { exitCode: 3, reason: 'Error' } },
};

describe('a deadline', () => {
  test("aborts a build whose pods crash and never poll, naming the pods' cause", () => {
    const run = new Rollout({ deadline: '10m' });
    run.breakImage('b');
    run.pod(run.deploy('b'), CRASHING);
    run.pass(10 * MINUTE - 5 * SECOND);
    expect(run.status.phase).toBe('Waiting');
    run.pass(10 * SECOND);
    expect(run.status.message).toMatch(/deadline of 10m.*crash loop.*exit code 3/);
    expect(run.events('RolloutAborted')).toMatchObject([{ data: { reason: 'DeadlineExceeded' } }]);
  });

  test('never fires at rest, though the pods go and the database is lost', () => {
    const run = new Rollout({ deadline: '15m', analysis: { onNoData: 'Proceed' } });
    const b = run.deploy('b');
    run.pass(HOUR);
    run.breakImage('b');
    run.world.cluster.patch(run.world.own('Deployment', b)[0], { status: {} });
    run.pod(b, CRASHING);
    run.replaceDatabase();
    run.pass(HOUR);
    expect([run.routing, run.status.phase]).toEqual([[b, null, 0], 'Complete']);
  });

  test('runs while a gate hangs under Manual', () => {
    const run = new Rollout();
    run.deploy('b', { strategy: 'Manual', gate: { workflowType: 'Smoke' }, deadline: '10m' });
    run.pass(11 * MINUTE);
    expect(run.status.phase).toBe('Aborted');
  });

  test('stands still during a pause, and begins again with a Retry', () => {
    const run = new Rollout({ deadline: '8m' });
    run.deploy('b');
    run.send('Pause');
    run.pass(HOUR);
    for (const action of ['Resume', 'Retry'] as const) {
      run.send(action);
      run.pass(7 * MINUTE);
      expect(run.status.phase).toBe('Ramping');
      run.pass(90 * SECOND);
      expect(run.status.phase).toBe('Aborted');
    }
  });

  test('pauses under onFailure: Pause, and Resume gives it its time again', () => {
    const run = new Rollout({ deadline: '8m', onFailure: 'Pause' });
    const b = run.deploy('b');
    run.pass(HOUR);
    expect([run.routing, run.status.phase]).toEqual([[run.a, b, 50], 'Paused']);
    run.send('Resume');
    run.pass(3 * MINUTE);
    expect(run.status.phase).toBe('Complete');
  });
});

describe("a step's gate", () => {
  function gated(rollout: object = {}) {
    const run = new Rollout({ steps: steps({ gate: { workflowType: 'Smoke' } }), ...rollout });
    const b = run.deploy('b');
    const id = `test-shop/orders:${b}-orders-step1`;
    const end = (status: any) => {
      expect(run.temporal.gates[id]?.status).toBe('Running');
      run.temporal.setGate(id, { status });
      run.settle();
    };
    return { run, a: run.a, b, end };
  }

  test('holds the step past its pause until it has passed', () => {
    const { run, a, b, end } = gated();
    run.pass(HOUR);
    expect(run.routing).toEqual([a, b, 10]);
    end('Completed');
    expect(run.routing).toEqual([a, b, 50]);
  });

  test('aborts when it fails, and runs again in each later ramp, even after it has passed', () => {
    const { run, a, end } = gated();
    end('Failed');
    expect([run.routing, run.events('RolloutAborted')]).toMatchObject([
      [a, null, 0],
      [{ data: { reason: 'StepGateFailed' } }],
    ]);
    run.send('Retry');
    end('Completed');
    run.deploy('a');
    run.deploy('b');
    end('Failed');
    expect(run.status.phase).toBe('Aborted');
  });

  test('pauses under onFailure: Pause, and Resume runs it again', () => {
    const { run, a, b, end } = gated({ onFailure: 'Pause' });
    end('TimedOut');
    expect([run.routing, run.status.phase]).toEqual([[a, b, 10], 'Paused']);
    run.send('Resume');
    end('Completed');
    run.pass(5 * MINUTE);
    expect(run.routing).toEqual([a, b, 50]);
  });
});

test('a failed rollout.gate stays GateFailed past the deadline, refuses a Promote, and takes a Retry', () => {
  const run = new Rollout();
  const b = run.deploy('b', { gate: { workflowType: 'Smoke' }, deadline: '20m' });
  const id = `test-shop/orders:${b}-orders`;
  run.temporal.setGate(id, { status: 'Failed' });
  run.settle();
  run.pass(HOUR);
  expect([run.status.reason, run.send('Promote', { full: true }).phase]).toEqual(['GateFailed', 'Rejected']);
  run.send('Retry');
  expect(run.temporal.gates[id]?.status).toBe('Running');
});

describe('the quick way back', () => {
  function promoted(rollout: object = {}) {
    const run = new Rollout(rollout);
    const b = run.deploy('b');
    run.pass(11 * MINUTE);
    return { run, a: run.a, b };
  }

  test('is not for the build that was rolled back from, with or without the database', () => {
    const { run, a, b } = promoted();
    run.deploy('a');
    expect(run.routing).toEqual([a, null, 0]);
    run.replaceDatabase();
    run.deploy('b');
    expect(run.routing).toEqual([a, b, 10]);
  });

  test('is open again to the old build once the other has run its steps again', () => {
    const { run, a } = promoted();
    run.deploy('a');
    run.deploy('b');
    run.pass(11 * MINUTE);
    run.deploy('a');
    expect(run.routing).toEqual([a, null, 0]);
  });

  test.each([
    ['0s', 0, false],
    ['10m', 20 * MINUTE, false],
    ['6h', 5 * HOUR, true],
  ])('lasts for a rollbackWindow of %s', (rollbackWindow, after, isQuick) => {
    const { run, a, b } = promoted({ rollbackWindow });
    run.pass(after);
    run.deploy('a');
    expect(run.routing).toEqual(isQuick ? [a, null, 0] : [b, a, 10]);
  });
});

describe("Ready gives the cause when the target's pods do not start", () => {
  function stuck() {
    const run = new Rollout();
    run.breakImage('b');
    return { run, b: run.deploy('b') };
  }
  const waiting = (reason: string, message: string) => ({ state: { waiting: { reason, message } } });
  const unschedulable = {
    type: 'PodScheduled',
    status: 'False',
    reason: 'Unschedulable',
    message: 'Insufficient cpu',
  };

  test.each([
    [
      waiting('ImagePullBackOff', 'not found'),
      {},
      'cannot pull its image worker:b (ImagePullBackOff: not found)',
    ],
    [CRASHING, {}, 'is in a crash loop (CrashLoopBackOff), last with exit code 3'],
    [waiting('CreateContainerConfigError', 'secret "key" not found'), {}, 'secret "key" not found'],
    [{}, { conditions: [unschedulable] }, 'cannot be scheduled (Unschedulable: Insufficient cpu)'],
    [waiting('ContainerCreating', ''), {}, 'to become Available.'],
  ])('of a pod: %j %j', (container, status, words) => {
    const { run, b } = stuck();
    run.pod(b, container, status);
    expect(run.status).toMatchObject({
      reason: 'WaitingForPollers',
      message: expect.stringContaining(words),
    });
  });

  test.each([
    [{ type: 'ReplicaFailure', status: 'True', reason: 'FailedCreate', message: 'exceeded quota: small' }],
    [{ type: 'Progressing', status: 'False', reason: 'ProgressDeadlineExceeded', message: 'timed out' }],
  ])('of the Deployment: %j', (condition) => {
    const { run, b } = stuck();
    const [live] = run.world.own('Deployment', b);
    run.world.cluster.patch(live, { status: { ...live.status, conditions: [condition] } });
    run.settle();
    expect(run.status.message).toContain(`${condition.reason}: ${condition.message}`);
  });

  test("and history has it once, through the kubelet's retries and a restart", () => {
    const { run, b } = stuck();
    const before = run.events('ReadinessChanged').length;
    for (const reason of ['ErrImagePull', 'ImagePullBackOff', 'ErrImagePull'])
      run.pod(b, waiting(reason, 'no'));
    run.controller.restart();
    run.settle();
    expect(run.events('ReadinessChanged')).toHaveLength(before + 1);
  });
});

test('task queues that are still registering are waited for without a Warning, but not for ever', () => {
  const { given, a, b } = afterRollout({ rollout: { strategy: 'AllAtOnce' } });
  const message = "proposed current version 'b' is missing active task queues from the current version";
  given.outcomeInTemporal = { result: 'failed', failure: { code: 'Refused', message } };
  given.temporal({ [a]: 'Current', [b]: 'Inactive' });
  given.settle();
  expect(given.state.readiness?.reason).toBe('WaitingForPollers');
  expect(given.last.notices.filter(({ type }) => type === 'Warning')).toEqual([]);
  given.settle(MINUTE);
  expect(given.state.readiness?.reason).toBe('PlanExecutionFailed');
});
