import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../data/time.js';
import { Rollout, steps } from '../../testing/rollout.js';
import { EMPTY } from '../../testing/simulation/database.js';
import { BEGINNINGS, simulationOf } from '../../testing/simulation/simulate.js';
import * as user from '../../testing/simulation/user.js';

function ramping(rollout: object = {}, spec: object = {}) {
  const run = new Rollout(rollout, spec);
  return { run, a: run.a, b: run.deploy('b') };
}

const rejected = (words: string) => ({ phase: 'Rejected', message: expect.stringContaining(words) });

test('Pause holds the step and its clock, and Resume goes on from there', () => {
  const { run, a, b } = ramping();
  run.pass(2 * MINUTE);
  expect(run.send('Pause', { reason: 'lunch' })).toMatchObject({ phase: 'Done' });
  run.pass(HOUR);
  expect(run.status).toMatchObject({ phase: 'Paused', step: 1, reason: 'RolloutPaused' });
  expect(run.status.message).toContain(
    'Requested by on-call: lunch. Go on with "slipway resume orders -n shop"',
  );
  run.send('Resume');
  run.pass(2 * MINUTE + 50 * SECOND);
  expect(run.routing).toEqual([a, b, 10]);
  run.pass(20 * SECOND);
  expect(run.routing).toEqual([a, b, 50]);
});

test.each([
  ['an Abort', (run: Rollout) => run.send('Abort')],
  ['a failing check', (run: Rollout) => run.work({ [run.status.buildID]: [30, 30] })],
])('%s aborts a paused rollout', (_what, stop) => {
  const { run, a } = ramping({ analysis: {} });
  run.send('Pause');
  stop(run);
  expect([run.routing, run.status.phase]).toEqual([[a, null, 0], 'Aborted']);
});

test.each(['Promote', 'Pause'] as const)(
  'after a %s of one build, the next starts from its first step',
  (action) => {
    const { run, a } = ramping();
    run.send(action);
    const c = run.deploy('c');
    expect([run.routing, run.status.phase]).toEqual([[a, c, 10], 'Ramping']);
  },
);

describe('Promote', () => {
  test('ends one step, and the write names who asked', () => {
    const { run, a, b } = ramping();
    run.send('Promote');
    expect(run.routing).toEqual([a, b, 50]);
    expect(run.events('ActionIntended').at(-1).actor.name).toBe('on-call');
  });

  test('in full ends all of them, and a pause', () => {
    const { run, b } = ramping({ analysis: {} });
    run.send('Pause');
    run.send('Promote', { full: true });
    expect([run.routing, run.status.phase]).toEqual([[b, null, 0], 'Complete']);
  });

  test('ends one step though the controller crashes before its status is written', () => {
    const { run, a, b } = ramping();
    const name = run.order('Promote');
    run.controller.observe();
    run.controller.act();
    expect([run.routing, run.statusOf(name)]).toEqual([[a, b, 50], undefined]);
    run.controller.restart();
    run.settle();
    expect([run.routing, run.statusOf(name).phase]).toEqual([[a, b, 50], 'Done']);
  });

  test('sent twice while the controller is down ends one step', () => {
    const { run, a, b } = ramping();
    for (const _time of [1, 2]) run.order('Promote');
    run.settle();
    expect(run.routing).toEqual([a, b, 50]);
  });

  test('does not end a step that began after it was sent', () => {
    const { run, a, b } = ramping();
    run.world.cluster.stall('WorkerCommand');
    const name = run.order('Promote');
    run.pass(6 * MINUTE);
    run.controller.catchUp();
    run.settle();
    expect(run.routing).toEqual([a, b, 50]);
    expect(run.statusOf(name)).toMatchObject(rejected('Step 2 began after'));
  });

  test('is what an approval waits for, however long that takes', () => {
    const { run, a, b } = ramping({ steps: steps({ approval: true }), deadline: '15m' });
    run.pass(48 * HOUR);
    expect([run.routing, run.status.reason]).toEqual([[a, b, 10], 'WaitingForApproval']);
    run.send('Promote');
    run.pass(6 * MINUTE);
    expect(run.routing).toEqual([b, null, 0]);
  });

  test('is rejected for a build without pollers, and for an aborted one', () => {
    const run = new Rollout();
    run.breakImage('b');
    run.deploy('b');
    expect(run.send('Promote', { full: true })).toMatchObject(rejected('no pollers'));
    run.deploy('c');
    run.send('Abort');
    expect(run.send('Promote', { full: true })).toMatchObject(rejected('is aborted'));
    expect(run.routing).toEqual([run.a, null, 0]);
  });
});

describe('under Manual', () => {
  test('the manager is released, the status names the command, and Promote leaves no manager', () => {
    const run = new Rollout();
    expect(run.temporal.manager).not.toBe('');
    const b = run.deploy('b', { strategy: 'Manual', deadline: '1m' });
    run.pass(HOUR);
    expect([run.temporal.manager, run.status.reason]).toEqual(['', 'WaitingForPromotion']);
    expect(run.status.message).toContain('"slipway promote orders -n shop"');
    run.send('Promote');
    expect([run.routing, run.temporal.manager]).toEqual([[b, null, 0], '']);
    run.temporal.setCurrent(run.a);
    run.settle();
    expect(run.routing).toEqual([run.a, null, 0]);
  });

  test("Abort clears an operator's ramp once, and a later one stands", () => {
    const { run, a, b } = ramping({}, {});
    run.deploy('b', { strategy: 'Manual' });
    run.send('Abort');
    expect([run.routing, run.temporal.manager]).toEqual([[a, null, 0], '']);
    run.temporal.setRamp(b, 5);
    run.settle();
    expect(run.routing).toEqual([a, b, 5]);
  });
});

describe('an aborted build', () => {
  function aborted(spec: object = {}) {
    const { run, a, b } = ramping({ analysis: {} }, spec);
    run.temporal.pinned.add(b);
    run.work({ [b]: [50, 50] });
    expect(run.routing).toEqual([a, null, 0]);
    return { run, a, b };
  }

  test('stays so, with no write, while the same spec is applied again', () => {
    const { run } = aborted();
    const [written, { version }] = [run.world.writes.length, run.world.database.state];
    for (let sync = 0; sync < 3; sync++) {
      run.deploy('b');
      run.pass(3 * MINUTE);
    }
    expect([run.world.writes.length, run.world.database.state.version]).toEqual([written, version]);
  });

  test('stays so when the spec leaves it and comes back, even after it has been removed', () => {
    const { run, a, b } = aborted();
    run.temporal.pinned.clear();
    run.deploy('a');
    run.pass(26 * HOUR);
    expect(run.replicasOf(b)).toBeUndefined();
    run.deploy('b');
    run.pass(HOUR);
    expect([run.routing, run.status.phase, run.replicasOf(b)]).toEqual([[a, null, 0], 'Aborted', 0]);
  });

  test('keeps its pods while work is pinned to it, and then loses them until a Retry', () => {
    const { run, a, b } = aborted({ replicas: 3 });
    run.pass(48 * HOUR);
    expect(run.replicasOf(b)).toBe(3);
    run.temporal.pinned.clear();
    run.settle();
    run.pass(48 * HOUR);
    expect(run.replicasOf(b)).toBe(0);
    run.send('Retry');
    expect([run.routing, run.replicasOf(b)]).toEqual([[a, b, 10], 3]);
  });

  test('runs again from the first step after a Retry, on fresh samples', () => {
    const { run, a, b } = aborted();
    run.send('Retry');
    expect([run.routing, run.check('ActivityFailures')]).toMatchObject([[a, b, 10], { samples: 0 }]);
    run.work({ [b]: [30, 0] });
    run.pass(11 * MINUTE);
    expect(run.routing).toEqual([b, null, 0]);
  });

  test('starts from the first step though the Retry comes right behind the Abort', () => {
    const { run, a, b } = ramping();
    run.send('Promote');
    run.order('Abort');
    run.send('Retry');
    expect(run.routing).toEqual([a, b, 10]);
  });

  test('is not aborted again by a backup from before its Retry', () => {
    const { run, b } = aborted();
    const backup = run.world.database;
    run.send('Retry');
    run.send('Promote', { full: true });
    run.replaceDatabase(backup);
    expect([run.routing, run.status.phase]).toEqual([[b, null, 0], 'Complete']);
  });
});

test.each([
  ['Pause', 'Paused', 10],
  ['Abort', 'Aborted', 0],
] as const)('a %s outlives the database', (action, phase, percentage) => {
  const { run } = ramping();
  run.send(action, { reason: 'errors in checkout' });
  run.replaceDatabase();
  run.pass(30 * MINUTE);
  expect([run.status.phase, run.temporal.routing.percentage]).toEqual([phase, percentage]);
  expect(run.status.message).toContain('on-call: errors in checkout');
});

test.each([
  ['applied', 'none'],
  ['applied', 'counts'],
  ['current', 'none'],
  ['current', 'counts'],
] as const)(
  'an aborted build that never polled gets no autoscaler back from an empty database (worker: %s, outage: %s)',
  (beginning, outage) => {
    const { world, controller, settle } = simulationOf(BEGINNINGS[beginning].fork());
    const autoscalers = () => world.own('HorizontalPodAutoscaler', world.worker.status.rollout.buildID);
    world.cluster.isBroken = () => true;
    user.setTemplate(world, 'autoscaler', 1, undefined);
    user.deploy(world, { tag: 1, strategy: 'Progressive', replicas: undefined, delay: '10m' });
    settle();
    user.command(world, 'Abort', world.worker.status.rollout.buildID);
    settle();
    expect(autoscalers()).toHaveLength(1);
    world.now += HOUR;
    settle();
    expect(autoscalers()).toEqual([]);

    const written = world.writes.length;
    Object.assign(world, { database: EMPTY, outage });
    controller.restart();
    settle();
    expect(autoscalers()).toEqual([]);
    expect(world.writes.slice(written).map(({ type }) => type)).not.toContain('delete');
  },
);

describe('Abort of a Current build', () => {
  test.each([
    ['1 replica', { replicas: 4, drainingDeployment: { replicas: 1 } }, true, 1],
    ['0', { replicas: 4, sunset: { scaledownDelay: '0s' } }, false, 0],
  ])('returns to a predecessor at %s only once that is at strength', (_size, spec, hasWork, replicas) => {
    const run = new Rollout({ strategy: 'AllAtOnce' }, spec);
    const { a } = run;
    if (hasWork) run.temporal.pinned.add(a);
    const b = run.deploy('b');
    run.pass(MINUTE);
    expect(run.replicasOf(a)).toBe(replicas);

    run.breakImage('a');
    run.send('Abort');
    expect([run.routing, run.replicasOf(a)]).toEqual([[b, null, 0], 4]);
    expect(run.status.message).toContain(`routing returns to ${a} once that has all its pods`);
    run.breakImage(undefined);
    run.world.cluster.patch(run.world.own('Deployment', a)[0], { status: {} });
    run.settle();
    expect([run.routing, run.status.phase]).toEqual([[a, null, 0], 'Aborted']);
  });

  test('gives the predecessor as many pods as it takes over from, where the spec sets none', () => {
    const run = new Rollout({ strategy: 'AllAtOnce' });
    const [live] = run.world.own('Deployment', run.deploy('b'));
    run.world.cluster.patch(live, { spec: { ...live.spec, replicas: 7 } });
    run.send('Abort');
    expect([run.routing[0], run.replicasOf(run.a)]).toEqual([run.a, 7]);
  });

  test('is rejected when its predecessor is gone, though an older build is left', () => {
    const run = new Rollout({ strategy: 'AllAtOnce' });
    expect(run.send('Abort')).toMatchObject(rejected('no earlier build'));
    run.temporal.pinned.add(run.a);
    for (const tag of ['b', 'c']) {
      run.deploy(tag);
      run.pass(26 * HOUR);
    }
    expect(run.send('Abort')).toMatchObject(rejected('no earlier build'));
  });

  test('never returns to a build that was rolled back from', () => {
    const run = new Rollout({ strategy: 'AllAtOnce' });
    run.deploy('b');
    run.deploy('a');
    expect(run.send('Abort')).toMatchObject(rejected('rolled back from'));
  });

  test('and a Retry make it run its steps, within the rollback window too', () => {
    const { run, a, b } = ramping();
    run.send('Promote', { full: true });
    run.send('Abort');
    run.send('Retry');
    expect(run.routing).toEqual([a, b, 10]);
  });
});

test('commands of one second take effect in the order of their creation', () => {
  const { run } = ramping();
  const names = (['Pause', 'Resume', 'Abort'] as const).map((action) => run.order(action));
  run.settle();
  expect(names.map((name) => run.statusOf(name).phase)).toEqual(['Done', 'Done', 'Done']);
  expect(run.status.phase).toBe('Aborted');
});

test('of a flood of commands, each is handled once', () => {
  const { run } = ramping();
  for (let count = 0; count < 130; count++) run.order('Resume');
  run.settle();
  expect(run.events('CommandHandled')).toHaveLength(130);
});

test('a command that is first seen after 10 minutes is rejected, unless it stops', () => {
  const { run } = ramping({ steps: steps({ pauseDuration: '1h' }) });
  const names = (['Promote', 'Pause', 'Resume', 'Abort'] as const).map((action) => run.order(action));
  run.world.now += 11 * MINUTE;
  run.settle();
  expect(names.map((name) => run.statusOf(name).phase)).toEqual(['Rejected', 'Done', 'Rejected', 'Done']);
});

test('an Abort is taken while Temporal is down, and carried out when it is back', () => {
  const { run, a } = ramping();
  run.world.outage = 'Temporal';
  expect(run.send('Abort')).toMatchObject({
    phase: 'Done',
    message: expect.stringContaining('still takes work'),
  });
  run.world.outage = 'none';
  run.settle();
  expect(run.routing).toEqual([a, null, 0]);
});

test('an Abort is carried out while the spec is invalid', () => {
  const { run, a } = ramping();
  run.deploy('b', { steps: [] });
  run.send('Abort');
  expect([run.routing, run.status.reason]).toEqual([[a, null, 0], 'InvalidSpec']);
});

test.each<[string, (run: Rollout) => unknown, string]>([
  ['for another build', (run) => run.send('Abort', { buildID: run.a }), 'is not the target of orders'],
  ['to resume what is not paused', (run) => run.send('Resume'), 'is not paused'],
  ['to retry what has not failed', (run) => run.send('Retry'), 'is not aborted'],
  ['in companion mode', (run) => ((run.world.mode = 'companion'), run.send('Pause')), 'companion mode'],
])('a command %s is rejected, and is in the audit', (_which, send, words) => {
  const { run, a, b } = ramping();
  expect(send(run)).toMatchObject(rejected(words));
  expect(run.routing).toEqual([a, b, 10]);
  expect(run.world.database.audit.at(-1)).toMatchObject({ action: 'command', outcome: 'failed' });
});

test('a finished command is deleted after 24 hours', () => {
  const { run } = ramping();
  const name = run.order('Pause');
  run.pass(24 * HOUR - MINUTE);
  expect(run.statusOf(name).phase).toBe('Done');
  run.pass(2 * MINUTE);
  expect(run.statusOf(name)).toBeUndefined();
});
