import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE, SECOND } from './data/time.js';
import { walk } from './data/tree.js';
import { GROUP_LABEL } from './model/build-spec.js';
import { questionKey } from './model/readings.js';
import { reconcile } from './reconcile.js';
import { afterRollout, BUDGET, Given, HPA, START } from './testing/given.js';

const STRICT = ['Current'];

function freeze<T>(value: T): T {
  for (const [item] of walk(value instanceof Map ? [...value.values()] : value)) Object.freeze(item);
  return value;
}

test('it changes nothing that it is given, and a copy of that gives the same decision', () => {
  const { given, a, b } = afterRollout();
  given.template('budget', BUDGET, STRICT);
  given.temporal({ [a]: 'Draining', [b]: 'Current' });
  const endpoint = given.state.builds[0]!.spec!.endpoint;
  const reading: any = { value: given.described, askedAt: given.now };
  const snapshot = given.snapshot(
    freeze(new Map([[questionKey({ about: 'deployment', endpoint }), reading]])),
  );
  const copied = structuredClone([given.state, snapshot] as const);

  const decision = reconcile(freeze(given.state), freeze(snapshot), given.now);
  expect(decision.dispatch).toHaveLength(1);
  expect(reconcile(...copied, given.now)).toEqual(decision);
});

describe('a missing reading', () => {
  test('holds the decisions that need it, and no other', () => {
    const { given, a, b } = afterRollout({ rollout: { strategy: 'AllAtOnce' } });
    given.template('budget', BUDGET, STRICT);
    given.settle();
    given.temporal({ [a]: 'Current', [b]: 'Inactive' });
    given.template('budget', { ...BUDGET, metadata: { labels: { edited: 'yes' } } }, STRICT);
    given.template('hpa', HPA, STRICT);
    given.lag.deployment = Infinity;
    expect(given.settle()).toEqual([`apply PodDisruptionBudget ${a}`]);
    expect(given.last.needs).toContainEqual(expect.objectContaining({ missing: true }));
    expect(given.last.statuses).toEqual([]);

    given.lag = {};
    expect(given.settle()).toEqual([
      `apply HorizontalPodAutoscaler ${a}`,
      `setCurrent WorkerDeployment ${b}`,
    ]);
  });

  test('lets no build be abandoned on the routing from before', () => {
    const { given, a, b } = afterRollout();
    given.temporal({ [a]: 'Draining', [b]: 'Current' });
    given.settle();
    given.temporal({ [a]: 'Current', [b]: 'Draining' });
    given.of('Deployment', a)[0].metadata.annotations['slipway.dev/abandon'] = 'true';
    expect(given.decide()).toMatchObject([{ buildID: a, operation: { type: 'adopt' } }]);
    expect(given.last.events.map(({ type }) => type)).not.toContain('BuildAbandoned');
  });

  test('lets no target be chosen, since among adopted twins the routed one is it', () => {
    const given = new Given();
    given.lag.deployment = Infinity;
    expect(given.deploy('v1')).toBeNull();
  });

  test('does not end the intents that rest on it', () => {
    const { given, a, b } = afterRollout({ rollout: { strategy: 'AllAtOnce' } });
    given.temporal({ [a]: 'Current', [b]: 'Inactive' });
    const [promotion] = given.decide();
    given.lag.deployment = Infinity;
    expect([given.decide(), given.last.events]).toEqual([[], []]);
    given.lag = {};
    expect(given.decide()).toEqual([promotion]);
  });
});

describe('a count of 0', () => {
  function drained() {
    const { given, a, b } = afterRollout({ sunset: { scaledownDelay: '1h' } });
    given.temporal({ [a]: 'Drained', [b]: 'Current' });
    given.settle();
    return { given, a };
  }

  test.each([
    [5 * SECOND, true],
    [5 * SECOND + 1, false],
    [13 * SECOND, false],
  ])('that was asked for %d ms ago allows a scale to 0: %s', (age, allows) => {
    const { given, a } = drained();
    given.lag.pinned = age;
    expect(given.settle(2 * HOUR)).toEqual(allows ? [`scale Deployment ${a} 0`] : []);
    expect(given.last.needs.some(({ missing }) => missing)).toBe(!allows);
  });

  test('from just before the sunset was due does not begin it', () => {
    const { given } = drained();
    given.lag.pinned = 1;
    expect(given.settle(HOUR)).toEqual([]);
  });

  test('does not outlast the wait of its intent', () => {
    const { given } = drained();
    given.now += 2 * HOUR;
    expect(given.decide()).toHaveLength(1);
    given.lag.pinned = 6 * SECOND;
    expect(given.decide()).toEqual([]);
  });

  test('holds no status while it is awaited', () => {
    const { given } = drained();
    given.lag.pinned = Infinity;
    given.settle(2 * HOUR);
    expect(given.last.statuses).toHaveLength(1);
  });
});

describe('Temporal is asked at each poll for 2 minutes, and no longer', () => {
  const gate = { rollout: { strategy: 'AllAtOnce', gate: { workflowType: 'Smoke' } } };
  test.each([
    ['pods are ready and never poll', {}, undefined],
    ['a version has no task queue', {}, 'Inactive'],
    ['a gate has no queue to run on', gate, 'Inactive'],
    ['routing and the summaries disagree', {}, 'Ramping'],
  ])('when %s', (_when, spec, status) => {
    const given = new Given();
    const build = given.deploy('v1', spec);
    given.objects[0].status.conditions[0].lastTransitionTime = new Date(given.now).toISOString();
    if (status) given.temporal({ [build]: status }, { ramping: null });
    const polls = () => given.asked.some((need) => need.endsWith(' poll'));

    given.settle();
    expect([polls(), given.last.wakeAt]).toEqual([true, START + 2 * MINUTE]);
    given.settle(2 * MINUTE);
    expect([polls(), given.last.wakeAt]).toEqual([false, Infinity]);
  });
});

describe('a build of two Deployments', () => {
  function withActivities(given: Given, buildID: string): void {
    const builds = given.state.builds.map((build): any => {
      const [first] = build.spec!.deployments;
      const second = { ...first, group: 'activities', name: `${first.name}-activities` };
      return build.buildID === buildID
        ? { ...build, spec: { ...build.spec, deployments: [first, second] } }
        : build;
    });
    given.state = { ...given.state, builds };
  }

  test('has both made, each selecting its group, and both taken through its sunset', () => {
    const { given, a, b } = afterRollout({ sunset: { scaledownDelay: '0s', deleteDelay: '1h' } });
    withActivities(given, a);
    given.settle();
    expect(given.of('Deployment', a).map(({ spec }) => spec.selector.matchLabels[GROUP_LABEL])).toEqual([
      undefined,
      'activities',
    ]);

    given.temporal({ [a]: 'Drained', [b]: 'Current' });
    given.settle();
    expect(given.of('Deployment', a).map(({ spec }) => spec.replicas)).toEqual([0, 0]);
    given.temporal({ [b]: 'Current' });
    given.settle(HOUR);
    expect([given.of('Deployment', a), given.statusOf(a)]).toEqual([[], undefined]);
  });

  test('is not ramped or promoted while one is missing', () => {
    const { given, a, b } = afterRollout({ rollout: { strategy: 'AllAtOnce' } });
    given.temporal({ [a]: 'Current', [b]: 'Inactive' });
    withActivities(given, b);
    const { revision } = given.state.builds[1]!.spec!;
    expect(given.decide().map(({ resource }) => resource.kind)).not.toContain('WorkerDeployment');
    expect(given.state.builds[1]!.spec!.revision).toBe(revision);
    expect(given.settle()).toContain(`setCurrent WorkerDeployment ${b}`);
    expect(given.of('Deployment', b)).toHaveLength(2);
  });
});
