import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../data/time.js';
import { DRAINS, OldBuild, SLEEPY } from '../../testing/old-build.js';
import * as user from '../../testing/simulation/user.js';

function asleep(spec: object = {}) {
  const given = new OldBuild({ ...SLEEPY, ...spec });
  given.poll(3 * MINUTE);
  expect(given.replicas).toBe(0);
  return given;
}

/** Lays this over each heartbeat. */
function heartbeatsSay(given: OldBuild, change: () => object): void {
  given.world.distort = ({ about }, answer) =>
    about === 'workers' ? answer.map((heartbeat: any) => ({ ...heartbeat, ...change() })) : answer;
}

describe('falling asleep', () => {
  test('takes sleepAfter, and is off by default', () => {
    const [given, plain] = [new OldBuild(SLEEPY), new OldBuild()];
    given.poll(110 * SECOND);
    expect(given.replicas).toBe(1);
    given.poll(20 * SECOND);
    expect([given.replicas, given.note]).toEqual([0, expect.stringMatching(/^Asleep/)]);
    expect(given.replicasOf(given.b)).toBe(1);
    plain.pass(HOUR);
    expect([plain.replicas, plain.controller.asked.includes('demand')]).toEqual([1, false]);
  });

  test('starts again with each task', () => {
    const given = new OldBuild(SLEEPY);
    given.poll(100 * SECOND);
    given.temporal.sendTask(given.a);
    given.poll(115 * SECOND);
    expect(given.replicas).toBe(1);
    given.poll(25 * SECOND);
    expect(given.replicas).toBe(0);
  });

  test('starts again with a sticky task, which only heartbeats show', () => {
    const given = new OldBuild(SLEEPY);
    given.poll(100 * SECOND);
    heartbeatsSay(given, () => ({ workflowTasks: { total: 1, failed: 0 } }));
    given.poll(115 * SECOND);
    expect(given.replicas).toBe(1);
    given.poll(15 * SECOND);
    expect(given.replicas).toBe(0);
  });

  test('waits for a silent activity to end, and for sleepAfter from then', () => {
    const given = new OldBuild(SLEEPY);
    given.temporal.sendTask(given.a, 'activity');
    given.poll(10 * MINUTE);
    given.temporal.running.clear();
    given.poll(110 * SECOND);
    expect(given.replicas).toBe(1);
    given.poll(20 * SECOND);
    expect(given.replicas).toBe(0);
  });

  test('does not trust a heartbeat from before the last task', () => {
    const given = new OldBuild({ drainingDeployment: { sleepAfter: '1s' } });
    const sentAt = given.world.now;
    heartbeatsSay(given, () => ({ sentAt, runningActivities: 0 }));
    given.temporal.sendTask(given.a, 'activity');
    given.poll(60 * SECOND);
    expect(given.replicas).toBe(1);
  });

  test('nor one from before a gap in its looks at the queues', () => {
    const given = new OldBuild(SLEEPY);
    given.poll(80 * SECOND);
    const sentAt = given.world.now;
    heartbeatsSay(given, () => ({ sentAt, runningActivities: 0 }));
    given.temporal.sendTask(given.a, 'activity');
    given.world.now += 50 * SECOND;
    given.settle();
    expect(given.replicas).toBe(1);
  });

  test.each([[['orders']], [[]]])(
    'nor one from well before the end of the lull: activities on %j',
    (activityQueues) => {
      const given = new OldBuild(SLEEPY);
      given.poll(90 * SECOND);
      const sentAt = given.world.now;
      given.world.distort = ({ about }, answer) =>
        about === 'workers'
          ? answer.map((own: any) => ({ ...own, sentAt }))
          : about === 'demand'
            ? { ...answer, activityQueues }
            : answer;
      given.poll(60 * SECOND);
      expect(given.replicas).toBe(1);
    },
  );

  test.each<[string, (about: string, answer: any) => unknown, RegExp]>([
    [
      'with those of one activity queue of two',
      (about, answer) => (about === 'demand' ? { ...answer, activityQueues: ['gpu', 'orders'] } : answer),
      /from task queue gpu/,
    ],
    ['without heartbeats', (about, answer) => (about === 'workers' ? [] : answer), /worker heartbeats/],
    [
      'with those of one pod of two',
      (about, answer) =>
        about === 'workers' ? answer.map((own: any) => ({ ...own, process: 'one' })) : answer,
      /worker heartbeats/,
    ],
    ['without statistics', (about, answer) => (about === 'demand' ? null : answer), /no statistics/],
  ])('does not happen %s, and the status says so', (_name, distort, note) => {
    const given = new OldBuild({ ...SLEEPY, replicas: 2 });
    given.world.distort = ({ about }, answer) => distort(about, answer);
    given.poll(5 * MINUTE);
    expect([given.replicas, given.note]).toEqual([2, expect.stringMatching(note)]);
  });

  test('needs no heartbeats of a build that polls for workflow tasks alone', () => {
    const given = new OldBuild(SLEEPY);
    given.world.distort = ({ about }, answer) =>
      about === 'workers' ? [] : about === 'demand' ? { ...answer, activityQueues: [] } : answer;
    given.poll(3 * MINUTE);
    expect(given.replicas).toBe(0);
  });

  test('takes the autoscaler before the pods, and waking brings it back', () => {
    const given = new OldBuild(SLEEPY);
    user.setTemplate(given.world, 'autoscaler', 3, ['Draining']);
    given.settle();
    const before = given.world.writes.length;
    given.poll(3 * MINUTE);
    expect(given.world.writes.slice(before).map(({ type }) => type)).toEqual(['delete', 'scale down']);
    given.temporal.sendTask(given.a);
    given.settle();
    expect([given.replicas, given.world.own('HorizontalPodAutoscaler', given.a).length]).toEqual([1, 1]);
  });

  test('is not finished by a leader that did not see the build idle', () => {
    const given = new OldBuild(SLEEPY);
    given.poll(110 * SECOND);
    given.world.now += 15 * SECOND;
    given.controller.observe();
    expect(given.events('BuildSlept')).toHaveLength(1);
    given.controller.restart();
    given.settle();
    expect([given.replicas, given.wakes]).toEqual([1, ['it has pods']]);
  });

  test('leaves a raise by hand its 10 minutes', () => {
    const given = new OldBuild(SLEEPY);
    given.scaleByHand(3);
    given.poll(9 * MINUTE);
    expect(given.replicas).toBe(3);
    given.poll(70 * SECOND);
    expect(given.replicas).toBe(0);
  });

  test('also one to the count that an autoscaler has since left', () => {
    const given = new OldBuild(SLEEPY);
    given.scaleByHand(3);
    given.temporal.sendTask(given.a, 'activity');
    given.poll(11 * MINUTE);
    given.world.cluster.scale(given.deployment, 1, 'kube-controller-manager');
    given.temporal.running.clear();
    given.poll(MINUTE);
    given.scaleByHand(3);
    given.poll(9 * MINUTE);
    expect(given.replicas).toBe(3);
  });

  test('also one that no history has seen', () => {
    const given = asleep();
    given.world.cluster.scale(given.deployment, 2, 'kubectl');
    given.replaceDatabase();
    given.poll(9 * MINUTE);
    expect(given.replicas).toBe(2);
  });

  test('waits for the end of a move to the build', () => {
    const given = new OldBuild(SLEEPY);
    given.temporal.startRuns(given.b, 130);
    given.poll(110 * SECOND);
    const name = given.order('MoveWorkflows', { buildID: given.b, toBuildID: given.a });
    given.controller.observe();
    given.controller.act();
    given.world.now += 15 * SECOND;
    given.settle();
    expect(given.statusOf(name)).toMatchObject({ phase: 'Done', moved: 130 });
  });
});

describe('a sleeping build', () => {
  test.each([
    ['task', 'tasks wait for it'],
    ['query', 'a query or a task has come for it'],
  ] as const)('wakes for a %s, and sleeps again', (kind, reason) => {
    const given = asleep();
    given.temporal.sendTask(given.a, kind);
    given.settle();
    expect([given.replicas, given.wakes, given.temporal.backlog.size]).toEqual([1, [reason], 0]);
    given.poll(3 * MINUTE);
    expect([given.replicas, given.events('BuildSlept').length]).toEqual([0, 2]);
  });

  test.each([
    [2, 2],
    [0, 1],
  ])('with drainingDeployment.replicas of %i wakes to %i', (replicas, woken) => {
    const given = asleep({ drainingDeployment: { sleepAfter: '2m', replicas } });
    given.temporal.sendTask(given.a);
    given.settle();
    expect(given.replicas).toBe(woken);
  });

  test.each<[string, (given: OldBuild) => unknown]>([
    ['Temporal cannot be read', (given) => (given.world.outage = 'Temporal')],
    [
      'Temporal gives no statistics',
      (given) => (given.world.distort = (q, answer) => (q.about === 'demand' ? null : answer)),
    ],
    ['sleepAfter is removed', (given) => given.respecify({ drainingDeployment: {} })],
    ['the spec returns to it', (given) => given.deploy('a')],
    [
      'it is routed to by hand',
      (given) => (given.respecify({ rollout: { strategy: 'Manual' } }), given.temporal.setCurrent(given.a)),
    ],
    [
      'a task comes while the spec is invalid',
      (given) => (given.respecify({ template: {} }), given.temporal.sendTask(given.a)),
    ],
  ])('wakes when %s', (_name, change) => {
    const given = asleep();
    change(given);
    given.settle();
    expect([given.replicas, given.wakes.length]).toEqual([1, 1]);
  });

  test('wakes though its invalid spec asks for no replicas', () => {
    const given = asleep({ drainingDeployment: { sleepAfter: '2m', replicas: 0 } });
    given.respecify({ template: {} });
    given.temporal.sendTask(given.a);
    given.settle();
    expect([given.replicas, given.temporal.backlog.size]).toEqual([1, 0]);
  });

  test('wakes when its history is lost while Temporal cannot be read', () => {
    const given = asleep();
    given.world.outage = 'Temporal';
    given.replaceDatabase();
    given.poll(15 * MINUTE);
    expect([given.replicas, given.wakes]).toEqual([1, ['Temporal cannot say whether tasks wait for it']]);
  });

  test.each([{}, DRAINS])('wakes before an orphaning delete lets go of it: %j', (spec) => {
    const given = asleep(spec);
    user.deleteWorker(given.world, 'orphan');
    given.settle();
    expect([given.world.worker, given.replicas]).toEqual([undefined, 1]);
  });

  test.each([{}, { replicas: 1 }])('keeps a raise by hand for 10 minutes: %j', (fixed) => {
    const given = asleep({ drainingDeployment: { sleepAfter: '2m', ...fixed } });
    given.scaleByHand(2);
    given.poll(9 * MINUTE);
    expect([given.replicas, given.events('BuildWoke')[0].actor.name]).toEqual([2, 'kubectl']);
    given.poll(70 * SECOND);
    expect(given.replicas).toBe(0);
  });

  test('writes nothing, and stays asleep through a restart, a deleted Deployment and a lost database', () => {
    const given = asleep();
    const { revision, database } = given.world;
    given.controller.restart();
    given.poll(5 * MINUTE);
    expect([given.world.revision, given.world.database]).toEqual([revision, database]);
    given.world.cluster.delete(given.deployment);
    given.settle();
    expect(given.replicas).toBe(0);
    given.replaceDatabase();
    expect(given.world.writes.filter(({ type }) => type === 'scale')).toEqual([]);
    given.temporal.sendTask(given.a);
    given.settle();
    expect(given.replicas).toBe(1);
  });

  test('goes through its sunset without waking', () => {
    const given = asleep();
    given.temporal.finishWork(given.a);
    given.pass(26 * HOUR);
    expect([given.deployment, given.wakes]).toEqual([undefined, []]);
  });
});

describe('Wake', () => {
  function scaledDown() {
    const given = new OldBuild({ sunset: { scaledownDelay: '0s', deleteDelay: '5m' } }, 0);
    expect(given.replicas).toBe(0);
    return given;
  }

  test.each([
    ['a sleeping build', asleep],
    ['one in its sunset', scaledDown],
    [
      'one at the 0 replicas that were asked for',
      () => new OldBuild({ drainingDeployment: { replicas: 0 } }),
    ],
  ])('gives %s a pod for 10 minutes', (_name, make) => {
    const given = make();
    expect(given.send('Wake', { buildID: given.a, reason: 'a query' })).toMatchObject({ phase: 'Done' });
    expect(given.wakes).toEqual(['requested by on-call: a query']);
    given.poll(590 * SECOND);
    expect(given.replicas).toBe(1);
    given.poll(20 * SECOND);
    expect(given.replicas ?? 0).toBe(0);
  });

  test('is rejected for a build that is unknown, or in use at 0 replicas', () => {
    const given = new OldBuild();
    expect(given.send('Wake', { buildID: 'other' })).toMatchObject({ message: 'orders has no build other.' });
    expect(given.send('Wake')).toMatchObject({ phase: 'Done' });
    given.respecify({ replicas: 0 });
    expect(given.send('Wake')).toMatchObject({ phase: 'Rejected' });
  });
});
