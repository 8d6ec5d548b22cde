import { describe, expect, test } from 'vitest';
import { MINUTE } from '../../data/time.js';
import { afterRollout } from '../../testing/given.js';

describe.each([
  ['in its sunset', 'Drained', 0, { sunset: { scaledownDelay: '0s', deleteDelay: '5m' } }],
  ['that was shrunk as Draining', 'Draining', 1, { replicas: 4, drainingDeployment: { replicas: 1 } }],
  ['that never had to shrink', 'Draining', 1, { drainingDeployment: { replicas: 1 } }],
])('an old build %s', (_which, status, size, spec) => {
  function old() {
    const { given, a, b } = afterRollout(spec);
    given.temporal({ [a]: status, [b]: 'Current' });
    given.settle();
    expect(given.of('Deployment', a)[0].spec.replicas).toBe(size);
    return { given, a };
  }

  test('keeps replicas that were raised by hand for 10 minutes, each time', () => {
    const { given, a } = old();
    for (let time = 0; time < 2; time++) {
      given.scale(a, 3);
      expect([given.settle(), given.settle(10 * MINUTE - 1)]).toEqual([[], []]);
      expect(given.last.wakeAt).toBe(given.now + 1);
      expect(given.settle(1)).toContain(`scale Deployment ${a} ${size}`);
    }
  });

  test('has the 10 minutes anew when it is taken down and raised again', () => {
    const { given, a } = old();
    given.scale(a, 3);
    given.settle();
    given.scale(a, size);
    given.settle(4 * MINUTE);
    given.scale(a, 3);
    expect([given.settle(), given.settle(10 * MINUTE - 1)]).toEqual([[], []]);
  });
});

test('replicas that a build was given while it was Current are no reason to wait', () => {
  const { given, a, b } = afterRollout({ drainingDeployment: { replicas: 1 } });
  given.scale(a, 7);
  given.settle();
  given.temporal({ [a]: 'Draining', [b]: 'Current' });
  expect(given.settle()).toEqual([`scale Deployment ${a} 1`]);
});

test('a lower drainingDeployment.replicas takes effect at once', () => {
  const { given, a, b } = afterRollout({ replicas: 4, drainingDeployment: { replicas: 3 } });
  given.temporal({ [a]: 'Draining', [b]: 'Current' });
  given.settle();
  given.apply('b', { replicas: 4, drainingDeployment: { replicas: 1 } });
  expect(given.settle()).toEqual([`scale Deployment ${a} 1`]);
});

test('each change by hand starts the 10 minutes again', () => {
  const { given, a, b } = afterRollout({ drainingDeployment: { replicas: 1 } });
  given.temporal({ [a]: 'Draining', [b]: 'Current' });
  given.settle();
  for (const replicas of [5, 2, 4]) {
    given.scale(a, replicas);
    expect([given.settle(), given.settle(9 * MINUTE)]).toEqual([[], []]);
  }
});
