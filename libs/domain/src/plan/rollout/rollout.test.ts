import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../data/time.js';
import { afterRollout, Given } from '../../testing/given.js';
import { matchesGlob } from '../intents/manager.js';

const steps = [10, 50].map((rampPercentage) => ({ rampPercentage, pauseDuration: '5m' }));
const PROGRESSIVE = { rollout: { strategy: 'Progressive', steps } };

test('each step holds its whole pause, even after the controller was away for longer than all of them', () => {
  const { given, a, b } = afterRollout(PROGRESSIVE);
  given.temporal({ [a]: 'Current', [b]: 'Inactive' });
  expect(given.settle()).toEqual([`setRamp WorkerDeployment ${b} 10`]);
  const ramp = (percentage: number) =>
    given.temporal({ [a]: 'Current', [b]: 'Ramping' }, { percentage, percentageChangedAt: given.now });
  ramp(10);
  expect(given.settle(24 * HOUR)).toEqual([`setRamp WorkerDeployment ${b} 50`]);
  ramp(50);
  expect(given.settle(5 * MINUTE - 1)).toEqual([]);
  expect(given.settle(1)).toEqual([`setCurrent WorkerDeployment ${b}`]);
});

test.each([
  [true, (build: string) => `setRamp WorkerDeployment ${build} 10`],
  [false, (build: string) => `setCurrent WorkerDeployment ${build}`],
])('a first build waits until its task queues are known; unversioned pollers: %s', (unversioned, move) => {
  const given = new Given();
  const build = given.deploy('v1', PROGRESSIVE);
  given.pollers = [];
  given.temporal({ [build]: 'Inactive' });
  expect(given.settle()).toEqual([]);
  given.pollers = [{ queue: { name: 'orders', type: 'workflow' }, versioned: true, unversioned }];
  expect(given.settle()).toEqual([move(build)]);
});

test('under Manual, a build waits for promotion only once Temporal knows a task queue of it', () => {
  const given = new Given();
  const build = given.deploy('v1', { rollout: { strategy: 'Manual' } });
  given.temporal({ [build]: 'Inactive' });
  given.settle();
  expect(given.state.readiness?.reason).toBe('WaitingForPollers');
  given.taskQueues = [{ name: 'orders', type: 'workflow' }];
  given.settle();
  expect(given.state.readiness?.reason).toBe('WaitingForPromotion');
});

test('a promotion that failed halfway is made again, and any other rollout waits for that', () => {
  const spec = { rollout: { strategy: 'AllAtOnce' } };
  const { given, a, b } = afterRollout(spec);
  given.temporal({ [a]: 'Current', [b]: 'Current' }, { current: a });
  expect(given.settle()).toEqual([`setCurrent WorkerDeployment ${b}`]);

  const c = given.deploy('c', spec);
  given.temporal({ [a]: 'Current', [b]: 'Current', [c]: 'Inactive' }, { current: a });
  expect(given.settle(HOUR)).toEqual([]);
  expect(given.state.readiness?.message).toContain('disagree');
});

test("a revert is not ready while the other build's ramp stands", () => {
  const { given, a, b } = afterRollout(PROGRESSIVE);
  given.temporal({ [a]: 'Current', [b]: 'Ramping' }, { percentage: 10, percentageChangedAt: given.now });
  given.deploy('a', PROGRESSIVE);
  expect(given.settle()).toEqual([`setRamp WorkerDeployment ${a} 0`]);
  expect(given.state.readiness?.reason).toBe('Ramping');
  given.temporal({ [a]: 'Current', [b]: 'Draining' });
  given.settle();
  expect(given.state.readiness?.reason).toBe('RolloutComplete');
});

test("a build that takes over another's ramp at the same percentage gets a pause of its own", () => {
  const { given, a, b } = afterRollout(PROGRESSIVE);
  given.temporal(
    { [a]: 'Current', [b]: 'Ramping' },
    { percentage: 10, percentageChangedAt: given.now - HOUR, rampingChangedAt: given.now },
  );
  expect(given.settle(MINUTE)).toEqual([]);
});

test.each([
  [59, 'setCurrent'],
  [61, 'setRamp'],
])('a build that was promoted long ago and stopped being current %i minutes ago gets %s', (minutes, move) => {
  const { given, a, b } = afterRollout(PROGRESSIVE);
  const demotedAt = given.now - minutes * MINUTE;
  given.temporal(
    {
      // It has ramped since, which is no reason to skip its steps.
      [b]: { status: 'Draining', lastCurrentAt: given.now - 100 * HOUR, lastDeactivatedAt: given.now },
      [a]: { status: 'Current', lastCurrentAt: demotedAt },
    },
    { currentChangedAt: demotedAt },
  );
  expect(given.settle()).toEqual([expect.stringContaining(`${move} WorkerDeployment ${b}`)]);
});

test('the current build itself is no rollback', () => {
  const { given, a, b } = afterRollout(PROGRESSIVE);
  given.temporal(
    { [a]: 'Draining', [b]: { status: 'Current', lastCurrentAt: given.now - MINUTE } },
    { currentChangedAt: given.now },
  );
  expect(given.settle()).toEqual([]);
});

test('a rollback to a build at 0 replicas raises it before routing moves', () => {
  const { given, a, b } = afterRollout({ rollout: { strategy: 'AllAtOnce' } });
  given.temporal({ [a]: 'Current', [b]: 'Drained' });
  given.scale(b, 0);
  expect(given.decide().map(({ operation }) => operation.type)).toEqual(['scale']);
  expect(given.settle().at(-1)).toBe(`setCurrent WorkerDeployment ${b}`);
});

test('what Temporal did unseen is recorded afterwards, at its own times', () => {
  const { given, a, b } = afterRollout();
  const at = (minutes: number) => given.now + minutes * MINUTE;
  given.temporal(
    {
      [a]: { status: 'Drained', lastDeactivatedAt: at(2), drainageChangedAt: at(3) },
      [b]: { status: 'Current', createdAt: at(1) },
    },
    { currentChangedAt: at(2) },
  );
  const expected = [
    [a, 'Draining', at(2)],
    [a, 'Drained', at(3)],
    [b, 'Inactive', at(1)],
    [b, 'Current', at(2)],
  ];
  given.now = at(10);
  given.decide();
  const transitions = given.last.events.flatMap((event) =>
    event.type === 'VersionStatusChanged' ? [[event.buildID, event.data.to, event.occurredAt]] : [],
  );
  expect(transitions).toEqual(expected);
});

test.each([
  ['temporal-worker-controller/*', 'temporal-worker-controller/ns/uid', true],
  ['a.c', 'abc', false],
  ['legacy', 'legacy-2', false],
  ['v?', 'v1', true],
])('the glob %s against %s', (glob, identity, matches) => {
  expect(matchesGlob(glob, identity)).toBe(matches);
});

test('a running gate that vanishes counts as failed, and can be retried', () => {
  const { given, a, b } = afterRollout({
    rollout: { strategy: 'AllAtOnce', gate: { workflowType: 'smoke' } },
  });
  given.taskQueues = [{ name: 'orders', type: 'workflow' }];
  given.gateRun = { runID: 'first', status: 'Running', retry: null };
  given.temporal({ [a]: 'Current', [b]: 'Inactive' });
  given.settle();
  given.gateRun = null;
  expect([given.settle(), given.state.readiness?.reason]).toEqual([[], 'GateFailed']);
  given.worker.metadata.annotations = { 'slipway.dev/retry-gate': 'again' };
  expect(given.settle()).toEqual([`startGate Workflow ${b}`]);
});

test('a build that never got a Deployment does not count toward --max-versions', () => {
  const given = new Given();
  given.maxVersions = 1;
  given.refuses = () => true;
  const refused = given.deploy('bad');
  expect(given.statusOf(refused)).toBe('NotRegistered');
  given.refuses = () => false;
  expect(given.of('Deployment', given.deploy('good'))).toHaveLength(1);
});

describe('with a build ramping at 50%', () => {
  function ramping(manager = '') {
    const { given, a, b } = afterRollout(PROGRESSIVE);
    given.temporal(
      { [a]: 'Current', [b]: 'Ramping' },
      { percentage: 50, percentageChangedAt: given.now },
      manager,
    );
    given.settle();
    return { given, a, b };
  }

  test.each([
    ['never starts', (given: Given) => (given.refuses = () => true)],
    ['cannot be made', (given: Given) => (given.maxVersions = 0)],
  ])('it loses its ramp at once when the spec moves on to a build that %s', (_which, spoil) => {
    const { given, b } = ramping();
    spoil(given);
    given.apply('c', PROGRESSIVE);
    expect(given.act().writes).toContain(`setRamp WorkerDeployment ${b} 0`);
  });

  test('it loses its ramp when the spec moves on to a build whose config is missing', () => {
    const { given, b } = ramping();
    const containers = [
      { name: 'worker', image: 'worker:c', envFrom: [{ configMapRef: { name: 'wrt:typo' } }] },
    ];
    given.apply('c', { ...PROGRESSIVE, template: { spec: { containers } } });
    expect(given.settle()).toEqual([`setRamp WorkerDeployment ${b} 0`]);
  });

  test('it keeps its ramp when its own template is deleted', () => {
    const given = new Given();
    given.template('config', { apiVersion: 'v1', kind: 'ConfigMap' });
    const containers = [
      { name: 'worker', image: 'worker:b', envFrom: [{ configMapRef: { name: 'wrt:config' } }] },
    ];
    const b = given.deploy('b', { ...PROGRESSIVE, template: { spec: { containers } } });
    given.temporal({ [b]: 'Ramping' }, { percentage: 50, percentageChangedAt: given.now });
    given.templates = [];
    expect([given.settle(), given.state.readiness?.reason]).toEqual([[], 'WaitingForConfig']);
  });

  test.each([
    ['under Manual', '', {}],
    ['under another manager', 'operator', PROGRESSIVE],
  ])('the ramp is left alone %s', (_when, manager, spec) => {
    const { given } = ramping(manager);
    given.apply('c', spec);
    expect(given.settle()).toEqual([`apply Deployment ${given.state.target}`]);
  });

  test('the phase and step are recorded, once, until the build is Current', () => {
    const { given, a, b } = ramping();
    expect(given.state.rollout).toMatchObject({ phase: 'Ramping', step: 2 });
    given.temporal({ [a]: 'Draining', [b]: 'Current' });
    given.settle();
    expect(given.state.rollout).toMatchObject({ phase: 'Complete', step: null });
    given.deploy('c', PROGRESSIVE);
    expect(given.state.rollout).toMatchObject({ phase: 'Waiting', step: null });
    expect(given.log.filter(({ type }) => type === 'RolloutChanged')).toHaveLength(1);
  });
});
