import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../data/time.js';
import { Rollout } from '../../testing/rollout.js';

function ramping(analysis: object = {}, rollout: object = {}) {
  const run = new Rollout({ analysis, ...rollout });
  run.work({ [run.a]: [1000, 0] });
  return { run, a: run.a, b: run.deploy('b') };
}

test('a build that fails everything loses its ramp at the look that shows it, with the evidence', () => {
  const { run, a, b } = ramping();
  run.work({ [a]: [180, 0], [b]: [20, 20] });
  expect(run.routing).toEqual([a, null, 0]);
  const failing = { name: 'ActivityFailures', result: 'Failing', value: 100, baseline: 0, samples: 20 };
  expect(run.check('ActivityFailures')).toMatchObject(failing);
  expect(run.status).toMatchObject({ phase: 'Aborted', checksSummary: 'ActivityFailures failing' });
  expect(run.status.message).toContain(`100% of 20 activities failed, against 0% of 180 on ${a}`);
  expect(run.events('RolloutAborted')).toMatchObject([
    {
      buildID: b,
      data: { reason: 'CheckFailed', checks: expect.arrayContaining([expect.objectContaining(failing)]) },
    },
  ]);
  expect(run.world.worker.status.conditions).toContainEqual(
    expect.objectContaining({ type: 'Stalled', status: 'True', reason: 'RolloutAborted' }),
  );
});

test('when both builds fail 30% the rollout completes, and history has verdicts but no samples', () => {
  const { run, a, b } = ramping();
  for (let look = 0; look < 21; look++) {
    run.work({ [a]: [100, 30], [b]: [20, 6] });
    run.pass(30 * SECOND);
  }
  expect(run.routing).toEqual([b, null, 0]);
  // The first look, the first data, and the figures that it was promoted on.
  expect(run.events('ChecksJudged').filter(({ buildID }) => buildID === b)).toHaveLength(3);
  expect(run.check('ActivityFailures')).toMatchObject({ result: 'Passing', value: 30, baseline: 30 });
});

describe('without data', () => {
  test.each([
    ['no heartbeats', () => {}, 'Temporal has no heartbeats of its workers'],
    ['no traffic', (run: Rollout, b: string) => run.work({ [b]: [19, 19] }), 'fewer than 20 activities'],
    ['no visibility', (run: Rollout) => (run.world.outage = 'counts'), 'WorkflowFailures: Temporal is down'],
  ])('%s neither promotes nor aborts, and is named', (_what, arrange, words) => {
    const { run, a, b } = ramping();
    arrange(run, b);
    run.pass(48 * HOUR);
    expect(run.routing).toEqual([a, b, 10]);
    expect(run.status).toMatchObject({ phase: 'Ramping', step: 1, reason: 'WaitingForData' });
    expect(run.status.message).toContain(words);
    expect(run.status.message).toContain('"slipway promote orders -n shop"');
  });

  test('onNoData: Proceed goes on', () => {
    const { run, b } = ramping({ onNoData: 'Proceed' });
    run.pass(11 * MINUTE);
    expect(run.routing).toEqual([b, null, 0]);
  });

  test('each listed check needs its own', () => {
    const { run, a, b } = ramping({
      checks: [
        { name: 'activities', builtIn: 'ActivityFailures' },
        { name: 'tasks', builtIn: 'WorkflowTaskFailures' },
      ],
    });
    run.work({ [b]: [50, 0] });
    run.pass(HOUR);
    expect([run.routing, run.status.checksSummary]).toEqual([[a, b, 10], '1/2 passing']);
  });
});

test('nothing is read for checks before a rollout, after it, or once it is aborted', () => {
  const run = new Rollout({ analysis: {} });
  const checked = () =>
    run.controller.asked.filter((about) => ['heartbeats', 'workflows', 'pods'].includes(about));
  expect(checked()).toEqual([]);
  run.deploy('b');
  expect(new Set(checked()).size).toBe(3);
  run.send('Abort');
  expect(checked()).toEqual([]);
});

test('a step ends only on a look from after its pause', () => {
  const { run, a, b } = ramping();
  run.work({ [b]: [50, 0] });
  run.controller.hearsLate = true;
  run.temporal.report(b, 50, 50);
  run.pass(6 * MINUTE);
  expect(run.routing).toEqual([a, null, 0]);
  expect(run.events('RoutingChanged').map(({ data }) => data.percentage)).not.toContain(50);
});

test.each([
  ['under its old key', {}],
  ['under a new one', { instance: 'restarted' }],
])('a process that restarts %s gives no negative rate and no false verdict', (_how, more) => {
  const { run, a, b } = ramping();
  run.work({ [a]: [500, 150], [b]: [500, 150] });
  run.temporal.heartbeats = { [a]: run.temporal.heartbeats[a]! };
  run.temporal.report(b, 10, 3, more);
  run.settle();
  run.temporal.report(b, 10, 3, more);
  run.settle();
  expect(run.check('ActivityFailures')).toMatchObject({ result: 'Passing', value: 30 });
  expect(run.check('ActivityFailures').samples).toBeGreaterThanOrEqual(510);
});

test('a new leader counts both builds from its first look, so an outage from before is held against neither', () => {
  const { run, a, b } = ramping();
  run.work({ [a]: [100, 100], [b]: [100, 100] });
  run.pass(MINUTE);
  run.controller.restart();
  run.settle();
  run.work({ [a]: [100, 0], [b]: [100, 0] });
  expect(run.check('ActivityFailures')).toMatchObject({ result: 'Passing', value: 0, samples: 100 });
});

describe('when the target reports failures before the baseline has reported on that time', () => {
  function suspected() {
    const { run, a, b } = ramping({ onNoData: 'Proceed' });
    run.pass(4 * MINUTE + 20 * SECOND);
    run.temporal.report(a, 1000, 0, { periodMs: MINUTE });
    run.pass(20 * SECOND);
    run.work({ [b]: [100, 100] });
    // The step's pause ends meanwhile.
    run.pass(30 * SECOND);
    expect(run.routing).toEqual([a, b, 10]);
    return { run, a, b };
  }

  test('an outage that then shows on the baseline aborts nothing', () => {
    const { run, a, b } = suspected();
    run.work({ [a]: [900, 800] });
    expect(run.routing).toEqual([a, b, 50]);
  });

  test('a Promote waits for the verdict too', () => {
    const { run, a } = suspected();
    run.send('Promote', { full: true });
    run.work({ [a]: [900, 0] });
    expect(run.routing).toEqual([a, null, 0]);
  });

  test.each([
    ['reports that it is well', (run: Rollout) => run.work({ [run.a]: [900, 0] })],
    ['misses its heartbeat', (run: Rollout) => run.pass(30 * SECOND)],
  ])('it is aborted once the baseline %s', (_what, then) => {
    const { run, a } = suspected();
    then(run);
    expect(run.routing).toEqual([a, null, 0]);
  });
});

test.each([
  [300, 'Passing'],
  [0, 'Failing'],
])('an idle baseline that failed %i of 1000 before leaves a target at 30% %s', (failed, result) => {
  const run = new Rollout({ analysis: {} });
  run.work({ [run.a]: [1000, failed] });
  run.work({ [run.deploy('b')]: [200, 60] });
  expect(run.check('ActivityFailures')).toMatchObject({ result, baseline: failed / 10 });
});

test('maxIncrease is how much worse the target may be', () => {
  const { run, a, b } = ramping({
    checks: [{ name: 'lenient', builtIn: 'ActivityFailures', maxIncrease: 30 }],
  });
  run.work({ [a]: [5000, 0], [b]: [5000, 1400] });
  expect(run.status.phase).toBe('Ramping');
  run.work({ [a]: [5000, 0], [b]: [5000, 2000] });
  expect(run.status.phase).toBe('Aborted');
});

test('failed workflows abort a build whose workers send no heartbeats', () => {
  const run = new Rollout({ analysis: {} });
  run.temporal.workflows.push({ buildID: run.a, startedAt: run.world.now, total: 100, failed: 2 });
  const b = run.deploy('b');
  run.temporal.workflows.push({ buildID: b, startedAt: run.world.now, total: 30, failed: 25 });
  run.settle();
  expect(run.check('WorkflowFailures')).toMatchObject({ result: 'Failing', baseline: 2, samples: 30 });
});

test.each([
  ['a ramp', {}],
  ['a watch', { strategy: 'AllAtOnce', analysis: { afterPromotion: '10m' } }],
])(
  'in %s, workflows that fail at once and succeed slowly do not make the younger build look worse',
  (_when, rollout) => {
    const run = new Rollout({ analysis: {}, ...rollout });
    const start = (buildID: string, total: number) =>
      run.temporal.workflows.push({
        buildID,
        startedAt: run.world.now - 1,
        total,
        failed: total / 20,
        takes: 4 * MINUTE,
      });
    start(run.a, 10_000);
    const b = run.deploy('b');
    for (let look = 0; look < 24; look++) {
      run.pass(30 * SECOND);
      const share = run.routing[0] === b ? 100 : run.temporal.routing.percentage;
      start(b, 4 * share);
      start(run.a, 400 - 4 * share);
    }
    expect([run.routing, run.status.phase]).toEqual([[b, null, 0], 'Complete']);
  },
);

test('workflows that only start are no data', () => {
  const { run, b } = ramping();
  run.temporal.workflows.push({
    buildID: b,
    startedAt: run.world.now,
    total: 100,
    failed: 0,
    takes: Infinity,
  });
  run.pass(HOUR);
  expect(run.status.reason).toBe('WaitingForData');
});

describe('the data of one default check does not make up for another', () => {
  const workflowTasks = { total: 80, failed: 0 };
  test.each([
    ['whose few samples have all failed', [19, 19], {}, 'far too many of those have failed'],
    ['whose activities all hang', [0, 0], { runningActivities: 40 }, 'none has finished'],
  ])('%s', (_which, [total, failed], more, words) => {
    const { run, a, b } = ramping();
    run.temporal.report(b, total!, failed!, { workflowTasks, ...more });
    run.pass(HOUR);
    expect([run.routing, run.check('WorkflowTaskFailures').result]).toEqual([[a, b, 10], 'Passing']);
    expect(run.status.message).toContain(words);
  });

  test.each(['Wait', 'Proceed'])('whose failures came while no leader looked, under %s', (onNoData) => {
    const { run, a, b } = ramping({ onNoData });
    run.temporal.workflows.push({ buildID: b, startedAt: run.world.now, total: 100, failed: 0 });
    run.temporal.report(b, 1000, 900);
    run.world.now += HOUR;
    run.controller.restart();
    run.settle();
    expect([run.routing, run.status.reason]).toEqual([[a, b, 10], 'WaitingForData']);
    run.work({ [b]: [30, 27] });
    expect(run.status.phase).toBe('Aborted');
  });
});

test.each([
  [20, 50],
  [90, 10],
])(
  "an outage of %i s at a ramp of %i aborts nothing, however the builds' heartbeats of a minute are staggered",
  (seconds, share) => {
    for (const [lag, from] of [10, 30, 50].flatMap((lag) =>
      [60, 80, 100].map((from) => [lag, from] as const),
    )) {
      const { run, a, b } = ramping({}, { steps: [{ rampPercentage: share, pauseDuration: '1h' }] });
      for (let second = 10; second <= 400; second += 10) {
        run.world.now += 10 * SECOND;
        const failing = Math.max(0, Math.min(second, from + seconds) - Math.max(second - 60, from));
        const perSecond = second % 60 === 0 ? share : second % 60 === lag ? 100 - share : 0;
        if (perSecond)
          run.temporal.report(second % 60 ? a : b, 60 * perSecond, failing * perSecond, { periodMs: MINUTE });
        if (perSecond || run.controller.wakeAt <= run.world.now) run.settle();
      }
      expect(run.status.phase, `lag ${lag}, from ${from}`).toBe('Ramping');
    }
  },
);

test('checks go on while the rest of the spec is invalid', () => {
  const { run, a, b } = ramping();
  const { worker, cluster } = run.world;
  cluster.patch(worker, { spec: { ...worker.spec, template: {} } });
  run.work({ [b]: [50, 50] });
  expect([run.routing, run.status.reason]).toEqual([[a, null, 0], 'InvalidSpec']);
});

test('a third restart of a container aborts, even before the build polls; a Retry counts from there', () => {
  const run = new Rollout({ analysis: {} });
  run.breakImage('b');
  const b = run.deploy('b');
  const restarted = (restartCount: number) =>
    run.pod(b, { restartCount, lastState: { terminated: { exitCode: 137, reason: 'OOMKilled' } } });
  restarted(2);
  expect(run.status.phase).toBe('Waiting');
  restarted(3);
  expect(run.status.message).toContain(
    'Container worker has restarted 3 times, last with exit code 137 (OOMKilled)',
  );
  run.pass(MINUTE);
  run.send('Retry');
  restarted(5);
  expect(run.check('PodRestarts')).toMatchObject({ result: 'Passing', value: 2 });
});

test.each([
  [{ values: [0.2, 0.9] }, { result: 'Passing', value: 0.9, samples: 2 }],
  [{ values: [0.5, 1.5] }, { result: 'Failing', value: 1.5 }],
  [{ values: [0.05, NaN] }, { result: 'Failing', value: 0.05 }],
  [{ values: [Infinity] }, { result: 'Failing', message: expect.stringContaining('Infinity') }],
  [{ values: [NaN] }, { result: 'NoData', message: expect.stringContaining('NaN') }],
  [{ values: [] }, { result: 'NoData', message: expect.stringContaining('no series') }],
  [{ silent: 'It is down.' }, { result: 'NoData', message: 'It is down.' }],
])('a query that gives %j, between 0.1 and 1', (answer, expected) => {
  const query = 'up{build="{{temporal_worker_build_id}}"}';
  const { run, b } = ramping({ checks: [{ name: 'up', prometheus: { query }, min: 0.1, max: 1 }] });
  run.world.prometheus = (asked) => (asked === `up{build="${b}"}` ? answer : { values: [0.5] });
  run.settle();
  expect(run.check('up')).toMatchObject(expected);
  expect(run.status.phase).toBe(expected.result === 'Failing' ? 'Aborted' : 'Ramping');
});

test('onFailure: Pause keeps the ramp, and Resume goes on with fresh samples', () => {
  const { run, a, b } = ramping({}, { onFailure: 'Pause' });
  run.work({ [b]: [50, 50] });
  run.pass(HOUR);
  expect([run.routing, run.status.phase]).toEqual([[a, b, 10], 'Paused']);
  expect(run.events('RolloutPaused')).toMatchObject([{ data: { reason: 'CheckFailed' } }]);
  run.send('Resume');
  run.pass(10 * SECOND);
  // Most of this heartbeat's minute is from before.
  run.temporal.report(b, 50, 45, { periodMs: MINUTE });
  run.pass(MINUTE);
  run.temporal.report(b, 50, 0, { periodMs: MINUTE });
  run.pass(5 * MINUTE);
  expect(run.routing).toEqual([a, b, 50]);
});

test('a check that fails during a pause for the deadline is announced', () => {
  const { run, b } = ramping({}, { onFailure: 'Pause', deadline: '1m' });
  run.pass(HOUR);
  run.work({ [b]: [50, 50] });
  run.pass(HOUR);
  expect(run.events('RolloutPaused').map(({ data }) => data.reason)).toEqual([
    'DeadlineExceeded',
    'CheckFailed',
  ]);
});

describe('afterPromotion', () => {
  function watched() {
    const spec = { replicas: 3, drainingDeployment: { replicas: 1 }, sunset: { scaledownDelay: '0s' } };
    const run = new Rollout({ strategy: 'AllAtOnce', analysis: { afterPromotion: '10m' } }, spec);
    expect(run.status.phase).toBe('Complete');
    run.work({ [run.a]: [1000, 10] });
    const b = run.deploy('b');
    run.pass(9 * MINUTE);
    expect([run.routing, run.status.phase, run.replicasOf(run.a)]).toEqual([[b, null, 0], 'Watching', 3]);
    return { run, a: run.a, b };
  }

  test('keeps the build before at strength for that long, and is not Ready until then', () => {
    const { run, a } = watched();
    expect(run.events('ReadinessChanged').filter(({ data }) => data.ready)).toHaveLength(1);
    run.pass(MINUTE + 10 * SECOND);
    expect([run.status.reason, run.replicasOf(a)]).toEqual(['RolloutComplete', 0]);
  });

  test('rolls back on a failure, against the rate from before', () => {
    const { run, a, b } = watched();
    run.work({ [b]: [100, 50] });
    expect([run.routing, run.status.phase]).toEqual([[a, null, 0], 'Aborted']);
    expect(run.check('ActivityFailures')).toMatchObject({ value: 50, baseline: 1 });
  });

  test.each([
    ['a failure', (run: Rollout, buildID: string) => run.work({ [buildID]: [100, 100] })],
    ['an Abort', (run: Rollout, buildID: string) => run.send('Abort', { buildID })],
  ])('still rolls back on %s when the spec has moved on to a build that does not start', (_what, stop) => {
    const { run, a, b } = watched();
    run.breakImage('c');
    run.deploy('c');
    expect(run.replicasOf(a)).toBe(3);
    stop(run, b);
    expect([run.routing, run.status.phase]).toEqual([[a, null, 0], 'Waiting']);
  });

  test('ends on time when the spec has moved on', () => {
    const { run, a } = watched();
    run.breakImage('c');
    run.deploy('c');
    run.pass(2 * MINUTE);
    expect(run.replicasOf(a)).toBe(0);
  });

  test('outlives the database, and a Promote ends it', () => {
    const { run } = watched();
    run.replaceDatabase();
    expect(run.status.phase).toBe('Watching');
    run.send('Promote');
    expect(run.status.phase).toBe('Complete');
  });

  test('does not watch a rollback, whose way back is the build that it fled', () => {
    const { run, a } = watched();
    run.deploy('a');
    expect([run.routing, run.status.phase]).toEqual([[a, null, 0], 'Complete']);
  });
});
