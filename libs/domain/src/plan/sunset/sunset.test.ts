import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from '../../data/time.js';
import {
  afterRollout,
  BUDGET,
  DOWN,
  type Given,
  HPA,
  NO_SECRET,
  scaledObject,
  START,
} from '../../testing/given.js';

const AT_ONCE = { sunset: { scaledownDelay: '0s', deleteDelay: '0s' } };
const DAY = 24 * HOUR;

describe('a build that is still needed', () => {
  test.each([{}, { status: 'Inactive' }] as const)(
    'keeps its pods while Temporal gives it no drainage status: %j',
    (summary) => {
      const { given, a, b } = afterRollout(AT_ONCE);
      given.temporal({ [a]: summary, [b]: 'Current' });
      expect(given.settle(DAY)).toEqual([]);
      expect(given.statusOf(a)).toBe('Draining');
    },
  );

  test.each<[string, (given: Given, build: string) => unknown]>([
    ['has taken traffic since', (given, buildID) => (given.unlisted = [{ buildID, status: 'Current' }])],
    ['has pinned work', (given, buildID) => (given.pinned = { [buildID]: 1 })],
  ])('keeps its copies without a Deployment, when it was last seen unregistered and %s', (_name, change) => {
    const { given, a, b } = afterRollout();
    given.template('budget', BUDGET);
    given.settle();
    expect(given.statusOf(b)).toBe('NotRegistered');
    given.objects = given.objects.filter((object) => !given.of('Deployment', b).includes(object));
    change(given, b);
    given.deploy('a');
    expect(given.of('PodDisruptionBudget', b)).toHaveLength(1);
    expect([given.state.target, given.statusOf(b)]).toEqual([a, 'NotRegistered']);
  });

  test('is not judged by a drainage verdict from before it last took work', () => {
    const { given, a, b } = afterRollout(AT_ONCE);
    given.temporal({
      [a]: { drainage: 'Drained', drainageChangedAt: given.now, lastDeactivatedAt: given.now + 1 },
      [b]: 'Current',
    });
    expect(given.settle(DAY)).toEqual([]);
  });

  test.each([
    ['is raised from 0', {}, undefined, 1],
    ['is raised from 0 under an HPA', {}, HPA, 1],
    ['stays at 0 where the user asked for 0', { drainingDeployment: { replicas: 0 } }, undefined, 0],
    ['stays at 0 under a ScaledObject with a floor of 0', {}, scaledObject(0), 0],
  ])('%s while Draining', (_name, spec, autoscaler, replicas) => {
    const { given, a, b } = afterRollout(spec);
    if (autoscaler) given.template('scaler', autoscaler);
    given.temporal({ [a]: 'Draining', [b]: 'Current' });
    given.scale(a, 0);
    given.settle();
    expect(given.of('Deployment', a)[0].spec.replicas).toBe(replicas);
    expect(given.state.warnings.some(({ reason }) => reason === 'DrainingScalesToZero')).toBe(
      autoscaler?.kind === 'ScaledObject',
    );
  });

  test('stays at the 0 that was asked for while the spec is invalid', () => {
    const { given, a, b } = afterRollout({ drainingDeployment: { replicas: 0 } });
    given.temporal({ [a]: 'Draining', [b]: 'Current' });
    given.settle();
    given.deploy('b', { drainingDeployment: { replicas: 0 }, template: {} });
    expect([given.state.readiness?.reason, given.of('Deployment', a)[0].spec.replicas]).toEqual([
      'InvalidSpec',
      0,
    ]);
  });

  test('loses nothing while routing and the summaries disagree', () => {
    const { given, a, b } = afterRollout(AT_ONCE);
    given.template('strict', BUDGET, ['Current']);
    given.settle();
    given.temporal({ [a]: 'Drained', [b]: 'Inactive' }, { current: b });
    expect(given.settle(DAY)).toEqual([`apply PodDisruptionBudget ${b}`]);
    given.temporal({ [a]: 'Drained', [b]: 'Current' });
    expect(given.settle()).toContain(`scale Deployment ${a} 0`);
  });

  test.each(['Draining', 'Drained', 'Ramping'])(
    'is served after a rollback that left its summary at %s',
    (stale) => {
      const { given, a, b } = afterRollout({ rollout: { strategy: 'AllAtOnce' } });
      given.template('quiet', HPA, ['Draining']);
      given.temporal({ [a]: 'Draining', [b]: 'Current' });
      given.settle();
      given.temporal({ [a]: stale, [b]: 'Draining' }, { current: a, ramping: null });
      given.unlisted = [{ buildID: a, status: 'Current' }];
      expect(given.settle().toSorted()).toEqual([
        `apply HorizontalPodAutoscaler ${b}`,
        `delete HorizontalPodAutoscaler ${a}`,
        `setCurrent WorkerDeployment ${b}`,
      ]);
    },
  );

  test('keeps its pods when it alone knows that a failed promotion reached it', () => {
    const { given, a, b } = afterRollout(AT_ONCE);
    given.temporal({ [a]: 'Current', [b]: 'Inactive' });
    given.unlisted = [{ buildID: b, status: 'Current' }];
    given.deploy('a', AT_ONCE);
    expect([given.settle(DAY), given.of('Deployment', b)[0].spec.replicas]).toEqual([[], 1]);
  });

  test('loses nothing for being left out of the summaries, until its own description confirms that it is gone', () => {
    const { given, a, b } = afterRollout(AT_ONCE);
    given.temporal({ [b]: 'Current' });
    given.unlisted = [{ buildID: a, status: 'Drained' }];
    expect(given.settle(DAY)).toEqual([]);
    given.unlisted = [];
    expect(given.settle()).toEqual([`scale Deployment ${a} 0`, `delete Deployment ${a}`]);
  });

  test.each([null, DOWN])('keeps its status, copies and pods when Temporal answers %j', (described) => {
    const { given, a, b } = afterRollout();
    given.template('scaler', HPA, ['Drained']);
    given.temporal({ [a]: 'Drained', [b]: 'Current' });
    given.settle();
    given.described = described;
    expect(given.settle(30 * DAY)).toEqual([]);
    expect([given.statusOf(a), given.statusOf(b)]).toEqual(['Drained', 'Current']);
  });

  test('is raised again when a workflow is pinned to it after the scale to 0, and gets its whole delays afterwards', () => {
    const { given, a, b } = afterRollout();
    given.temporal({ [a]: 'Drained', [b]: 'Current' });
    given.settle(HOUR);
    given.pinned[a] = 1;
    expect(given.settle(DAY)).toEqual([`scale Deployment ${a} 1`]);
    given.pinned[a] = 0;
    expect([given.settle(), given.settle(HOUR - 1), given.settle(1)]).toEqual([
      [],
      [],
      [`scale Deployment ${a} 0`],
    ]);
  });

  test('is no longer kept as Draining once it is the target again, whose pinned work is not counted', () => {
    const { given, a, b } = afterRollout();
    given.template('scaler', HPA, ['Draining']);
    given.temporal({ [a]: 'Drained', [b]: 'Current' });
    given.pinned = { [a]: 1 };
    given.settle();
    expect(given.of('HorizontalPodAutoscaler', a)).toHaveLength(1);
    given.deploy('a');
    expect(given.of('HorizontalPodAutoscaler', a)).toHaveLength(0);
    given.deploy('b');
    expect(given.of('HorizontalPodAutoscaler', a)).toHaveLength(1);
  });

  test('is kept as Draining when it is superseded with a workflow pinned to it', () => {
    const { given, a, b } = afterRollout(AT_ONCE);
    given.temporal({ [a]: 'Current', [b]: 'Inactive' });
    given.pinned[b] = 2;
    given.deploy('c', AT_ONCE);
    given.template('quiet', HPA, ['Draining']);
    expect(given.settle(DAY)).toEqual([`apply HorizontalPodAutoscaler ${b}`]);
  });

  test('is judged on its own server, when the Connection now names one that knows nothing of it', () => {
    const { given, a, b } = afterRollout(AT_ONCE);
    given.temporal({ [a]: 'Drained', [b]: 'Current' });
    given.pinned[a] = 1;
    given.settle();
    given.connection = { hostPort: 'other:7233' };
    expect(given.settle(DAY)).toEqual([`apply Deployment ${b}`]);
    expect(given.of('Deployment', a)[0].spec.replicas).toBe(1);
  });
});

describe('a sunset', () => {
  test('takes its steps at their times, and says when to look again', () => {
    const { given, a, b } = afterRollout();
    given.template('scaler', scaledObject(1));
    given.temporal({ [a]: 'Drained', [b]: 'Current' });
    given.settle();
    expect(given.last.wakeAt).toBe(given.now + HOUR);
    expect(given.settle(HOUR - 1)).toEqual([]);
    expect(given.settle(1)).toEqual([`delete ScaledObject ${a}`, `scale Deployment ${a} 0`]);
    expect(given.settle(DAY - 1)).toEqual([]);
    expect(given.settle(1)).toEqual([`deleteVersion WorkerDeploymentVersion ${a}`]);
    given.temporal({ [b]: 'Current' });
    expect(given.settle()).toEqual([`delete Deployment ${a}`]);
    expect(given.state).toMatchObject({ builds: [{ buildID: b }], intents: [] });
  });

  test.each([
    ['after it last took work', 1, 'Drained'],
    ['before that', -1, 'Draining'],
  ])('under a summary that stays Draining, follows the version that drained %s', (_name, offset, status) => {
    const { given, a, b } = afterRollout();
    given.temporal({ [a]: { status: 'Draining', lastDeactivatedAt: given.now }, [b]: 'Current' });
    given.unlisted = [{ buildID: a, status: 'Drained', drainageChangedAt: given.now + offset }];
    given.settle();
    given.settle(MINUTE);
    given.decide();
    expect([given.statusOf(a), given.last.events]).toEqual([status, []]);
  });

  test('counts deleteDelay from the scale to 0, however late that came', () => {
    const { given, a, b } = afterRollout();
    given.temporal({ [a]: 'Drained', [b]: 'Current' });
    expect(given.settle(30 * DAY)).toEqual([`scale Deployment ${a} 0`]);
    expect(given.last.wakeAt).toBe(given.now + DAY);
  });

  test('backs off from 10 s to 30 min on a delete that fails for good, with one intent and one failure recorded', () => {
    const { given, a, b } = afterRollout(AT_ONCE);
    given.outcomeInTemporal = { result: 'failed', failure: { code: 'Refused', message: 'never' } };
    given.temporal({ [a]: 'Drained', [b]: 'Current' });
    given.settle();
    given.settle(10 * SECOND);
    const { version } = given.state;
    const waits = Array.from({ length: 9 }, () => {
      const wait = given.last.wakeAt - given.now;
      expect(given.settle(wait)).toEqual([`deleteVersion WorkerDeploymentVersion ${a}`]);
      return wait / SECOND;
    });
    expect(waits).toEqual([20, 40, 80, 160, 320, 640, 1280, 1800, 1800]);
    expect(given.state.version).toBe(version);
  });

  test("skips Temporal's part under another manager", () => {
    const { given, a, b } = afterRollout(AT_ONCE);
    given.temporal({ [a]: 'Drained', [b]: 'Current' }, {}, 'alice');
    expect(given.settle()).toEqual([`scale Deployment ${a} 0`, `delete Deployment ${a}`]);
  });

  test("leaves someone's copy of the Deployment alone", () => {
    const { given, a, b } = afterRollout(AT_ONCE);
    const [original] = given.of('Deployment', a);
    const metadata = { ...original.metadata, name: `debug-${a}`, uid: 'clone', ownerReferences: undefined };
    given.objects.push({ ...original, metadata });
    given.temporal({ [a]: 'Drained', [b]: 'Current' }, {}, 'alice');
    given.settle();
    expect(given.of('Deployment', a)).toEqual([{ ...original, metadata }]);
  });

  test('decides nothing at rest, with several Drained builds', () => {
    const { given, a, b } = afterRollout();
    given.template('budget', BUDGET);
    given.temporal({ [a]: 'Drained', [b]: 'Current' });
    const c = given.deploy('c');
    given.temporal({ [a]: 'Drained', [b]: 'Drained', [c]: 'Current' });
    given.settle();
    expect([a, b].map((build) => given.statusOf(build))).toEqual(['Drained', 'Drained']);
    const statuses = () => given.last.statuses.map(({ status }) => status);
    const [state, before] = [given.state, statuses()];
    for (const { object, status } of given.last.statuses) object.status = status;
    for (const { object, metadata } of given.last.patches) Object.assign(object.metadata, metadata);

    // Up to the moment before the scaledownDelay ends.
    for (const elapsed of [0, SECOND, MINUTE, HOUR - 1]) {
      given.now = START + elapsed;
      given.decide();
      expect(given.last).toMatchObject({ events: [], dispatch: [], patches: [], notices: [] });
      expect([given.state, statuses(), given.last.wakeAt]).toEqual([state, before, START + HOUR]);
    }
  });
});

describe('deleting a worker', () => {
  test.each([
    ['without credentials', 5, NO_SECRET],
    ['with Temporal out of reach', 15, DOWN],
    ['with Temporal refusing', 15, undefined],
  ])('ends %s after %i minutes of trying, audited as failed', (_name, minutes, problem) => {
    const { given } = afterRollout();
    if (problem) given.described = problem;
    given.outcomeInTemporal = { result: 'failed', failure: { code: 'Refused', message: 'never' } };
    const metadata = {
      ...given.worker.metadata,
      deletionTimestamp: new Date(given.now - DAY).toISOString(),
      finalizers: ['temporal.io/delete-protection'],
    };
    given.worker = { ...given.worker, metadata };
    given.settle();
    given.settle(minutes * MINUTE - 1);
    expect([given.objects, given.last.patches]).toEqual([[], []]);
    expect(given.state.readiness).toMatchObject({ ready: false, reason: 'Deleting' });
    given.settle(1);
    expect(given.last.patches).toMatchObject([{ metadata: { finalizers: [] } }]);
    expect(given.last.events).toContainEqual(
      expect.objectContaining({ type: 'ActionFailed', data: expect.objectContaining({ final: true }) }),
    );
    expect(given.state.intents).toEqual([]);
  });
});
