import { describe, expect, test } from 'vitest';
import { afterRollout, BUDGET, DOWN, type Given, HPA } from '../testing/given.js';

const typesOf = ({ last }: Given) => last.events.map(({ type }) => type);

/** The backup is from when A was Current. B has been promoted since, and A drains with an autoscaler and no budget. */
function restored() {
  const { given, a, b } = afterRollout({ replicas: 3, drainingDeployment: { replicas: 1 } });
  given.template('strict', BUDGET, ['Current']);
  given.settle();
  const backup = given.state;
  given.template('quiet', HPA, ['Draining']);
  given.temporal({ [a]: 'Draining', [b]: 'Current' });
  given.settle();
  const { status, recordedEvents } = given.last.statuses.at(-1)!;
  given.worker = { ...given.worker, status: { ...status, recordedEvents } };
  given.state = backup;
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

  test('an abandonment that it remembers does not take a Deployment that was made since', () => {
    const { given, a, b } = afterRollout();
    given.temporal({ [a]: 'Draining', [b]: 'Current' });
    given.settle();
    const [live] = given.of('Deployment', a);
    const annotations = { ...live.metadata.annotations, 'slipway.dev/abandon': 'true' };
    const { objects } = given;
    given.objects = objects.map((object) =>
      object === live ? { ...live, metadata: { ...live.metadata, annotations } } : object,
    );
    expect(given.decide()).toMatchObject([{ operation: { type: 'delete' }, buildID: a }]);
    given.objects = objects;
    expect(given.settle()).toEqual([]);
  });
});
