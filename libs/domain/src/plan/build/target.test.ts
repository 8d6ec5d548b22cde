import { describe, expect, test } from 'vitest';
import { SECOND } from '../../data/time.js';
import { deploymentName } from '../../model/names.js';
import { afterRollout, Given } from '../../testing/given.js';

describe('a change of image and config', () => {
  const pods = (tag: string) => ({
    template: {
      spec: {
        containers: [{ name: 'worker', image: tag, envFrom: [{ configMapRef: { name: 'wrt:config' } }] }],
      },
    },
  });
  const edits = {
    image: (given: Given, to: string) => given.apply(to, pods(to)),
    config: (given: Given, to: string) =>
      given.template('config', { apiVersion: 'v1', kind: 'ConfigMap', data: { to } }),
  };
  function deployed() {
    const given = new Given();
    edits.config(given, 'old');
    given.temporal({ [given.deploy('old', pods('old'))]: 'Current' });
    return given;
  }

  test.each([
    ['image', 'config'],
    ['config', 'image'],
  ] as const)('makes one build, 2 s after the %s has been followed by the %s', (first, second) => {
    const given = deployed();
    for (const edit of [first, second]) {
      edits[edit](given, 'new');
      given.decide();
      given.now += 2 * SECOND - 1;
      given.decide();
      expect([given.state.builds.length, given.last.notices]).toEqual([1, []]);
      expect(given.last.statuses.at(-1)!.status.conditions).toContainEqual(
        expect.objectContaining({ type: 'Ready', status: 'False', reason: 'WaitingForConfig' }),
      );
    }
    given.settle(1);
    expect(given.state.builds).toHaveLength(2);
    expect(given.of('ConfigMap', given.state.target!)[0].data).toEqual({ to: 'new' });
  });

  test('does not roll back to the build that half of it matches', () => {
    const given = deployed();
    const newer = given.deploy('new', pods('new'));
    edits.image(given, 'old');
    given.decide();
    expect(given.state.target).toBe(newer);
  });

  test('is not waited for by a worker whose pods reference no template', () => {
    const given = new Given();
    edits.config(given, 'old');
    given.apply('v1');
    expect(given.act().writes).toEqual([`apply Deployment ${given.state.target}`]);
  });
});

test('a build whose name another worker takes before its create gets the hashed one', () => {
  const given = new Given();
  given.refuses = () => true;
  const build = given.deploy('v1');
  given.takenNames = [`orders-${build}`];
  given.refuses = () => false;
  given.settle();
  expect(given.of('Deployment', build)[0].metadata.name).toBe(deploymentName('orders', build, () => true));
  expect(given.state.intents).toEqual([]);
});

test('a new build that waits for --max-versions is made as soon as an old one is forgotten', () => {
  const { given, a, b } = afterRollout();
  given.maxVersions = 1;
  given.temporal({ [a]: 'Draining', [b]: 'Current' });
  given.deploy('c');
  expect(given.state.readiness?.reason).toBe('TooManyVersions');
  given.of('Deployment', a)[0].metadata.annotations['slipway.dev/abandon'] = 'true';
  given.act();
  given.decide();
  expect([given.statusOf(a), given.last.wakeAt]).toEqual([undefined, given.now]);
  expect(given.settle()).toContain(`apply Deployment ${given.state.target}`);
});
