import { describe, expect, test } from 'vitest';
import { INITIAL_STATE } from '../model/state.js';
import { afterRollout, BUDGET, DOWN, Given, HPA, scaledObject } from '../testing/given.js';

const typesOf = ({ last }: Given) => last.events.map(({ type }) => type);

const pods = (tag: string, container = {}) => ({
  spec: { containers: [{ name: 'worker', image: `worker:${tag}`, ...container }] },
});

/** Unlike `deploy`, this keeps the status and decides nothing. */
function edit(given: Given, spec: object): void {
  given.worker = { ...given.worker, spec: { ...given.worker.spec, ...spec } };
}

function writeStatus(given: Given): void {
  const { status, recordedEvents } = given.last.statuses.at(-1)!;
  given.worker = { ...given.worker, status: { ...status, recordedEvents } };
}

function restore(given: Given, backup: Given['state']): void {
  writeStatus(given);
  given.state = backup;
}

function abandon(given: Given, buildID: string): void {
  const [live] = given.of('Deployment', buildID);
  const annotations = { ...live.metadata.annotations, 'slipway.dev/abandon': 'true' };
  given.objects = given.objects.map((object) =>
    object === live ? { ...live, metadata: { ...live.metadata, annotations } } : object,
  );
}

/** The backup is from when A was Current. B has been promoted since, and A drains with an autoscaler and no budget. */
function restored() {
  const { given, a, b } = afterRollout({ replicas: 3, drainingDeployment: { replicas: 1 } });
  given.template('strict', BUDGET, ['Current']);
  given.settle();
  const backup = given.state;
  given.template('quiet', HPA, ['Draining']);
  given.temporal({ [a]: 'Draining', [b]: 'Current' });
  given.settle();
  restore(given, backup);
  return { given, a, b };
}

describe('with a database that was restored', () => {
  test('while Temporal is down, no copy is made for a status that a build once had', () => {
    const { given, b } = restored();
    given.described = DOWN;
    expect(given.settle()).toEqual([]);
    expect(typesOf(given)).toContain('HistoryGapDetected');
    expect(given.last.statuses.at(-1)?.status).toMatchObject({
      currentVersion: { buildID: b },
      conditions: expect.arrayContaining([expect.objectContaining({ type: 'Ready', reason: DOWN.reason })]),
    });
  });

  test('while Temporal is down, a build that has been through its sunset does not come back', () => {
    const { given, a } = restored();
    given.objects = given.objects.filter(({ metadata }) => metadata.labels['temporal.io/build-id'] !== a);
    given.described = DOWN;
    expect(given.settle()).toEqual([]);
  });

  test('once Temporal answers, its builds are served again', () => {
    const { given, a, b } = restored();
    given.described = DOWN;
    given.settle();
    given.temporal({ [a]: 'Current', [b]: 'Inactive' });
    given.decide();
    expect(given.last.events).toEqual(
      expect.arrayContaining([
        expect.objectContaining({ type: 'BuildConfirmed', buildID: a }),
        expect.objectContaining({ buildID: b, data: { from: 'NotRegistered', to: 'Inactive' } }),
      ]),
    );
    expect(given.settle()).toEqual(
      expect.arrayContaining([`apply PodDisruptionBudget ${a}`, `delete PodDisruptionBudget ${b}`]),
    );
  });

  test.each(['restored', 'empty'])(
    'a denial by Temporal takes no copy from the Current build: %s',
    (kind) => {
      const { given } = restored();
      if (kind === 'empty') given.state = INITIAL_STATE;
      given.described = null;
      for (let pass = 0; pass < 3; pass++) {
        expect(given.settle()).toEqual([]);
        writeStatus(given);
      }
    },
  );

  test('pods are not moved from their pinned work because their build was once unregistered', () => {
    const { given, b } = restored();
    given.pinned[b] = 1;
    given.connection = { hostPort: 'elsewhere:7233' };
    expect(given.settle()).not.toContain(`apply Deployment ${b}`);
  });

  test('a build that was the target does not come back while the spec is invalid', () => {
    const given = new Given();
    const a = given.deploy('a');
    const backup = given.state;
    given.temporal({ [given.deploy('b')]: 'Current' });
    given.settle();
    expect(given.of('Deployment', a)).toEqual([]);
    edit(given, { rollout: { strategy: 'Sideways' } });
    restore(given, backup);
    expect(given.settle()).toEqual([]);
  });

  test('a rollback that waits for its promotion keeps its size while the target cannot be computed', () => {
    const spec = { replicas: 3, drainingDeployment: { replicas: 1 } };
    const { given, a, b } = afterRollout(spec);
    given.temporal({ [a]: 'Draining', [b]: 'Current' });
    given.settle();
    const backup = given.state;
    given.deploy('a', spec);
    expect(given.of('Deployment', a)).toMatchObject([{ spec: { replicas: 3 } }]);
    restore(given, backup);
    edit(given, { template: pods('a', { envFrom: [{ configMapRef: { name: 'wrt:absent' } }] }) });
    expect(given.settle()).toEqual([]);
  });

  test('while Temporal is down, the status keeps its Current build and follows the target', () => {
    const { given, b } = restored();
    given.worker = { ...given.worker, status: { ...given.worker.status, targetVersion: undefined } };
    given.described = DOWN;
    edit(given, { template: pods('c') });
    given.settle();
    expect(given.last.statuses.at(-1)?.status).toMatchObject({
      currentVersion: { buildID: b },
      targetVersion: { buildID: expect.stringMatching(/^c-/) },
    });
  });

  test('while Temporal is down, a build that KEDA has stopped stays so', () => {
    const { given, b } = restored();
    given.template('keda', scaledObject(0), ['Current']);
    given.settle();
    const backup = given.state;
    given.scale(b, 0);
    given.template('quiet', HPA, ['Draining']);
    given.settle();
    restore(given, backup);
    given.described = DOWN;
    expect(given.settle()).toEqual([]);
  });

  test('while Temporal is down, the Current build cannot be abandoned', () => {
    const { given, b } = restored();
    given.described = DOWN;
    edit(given, { rollout: { strategy: 'Sideways' } });
    abandon(given, b);
    expect(given.decide()).toMatchObject([{ operation: { type: 'adopt' }, buildID: b }]);
  });

  test('an abandonment that it remembers does not take a Deployment that was made since', () => {
    const { given, a, b } = afterRollout();
    given.temporal({ [a]: 'Draining', [b]: 'Current' });
    given.settle();
    const { objects } = given;
    abandon(given, a);
    expect(given.decide()).toMatchObject([{ operation: { type: 'delete' }, buildID: a }]);
    given.objects = objects;
    expect(given.settle()).toEqual([]);
  });
});
