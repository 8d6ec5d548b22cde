import { expect, test } from 'vitest';
import { Given } from '../testing/given.js';

const queue = { name: 'orders', type: 'workflow' };

test.each([
  ['PollerStatusUnknown', [], true],
  ['WaitingForPollers', [{ queue, versioned: false, unversioned: false }], true],
  ['ActivePollers', [{ queue, versioned: true, unversioned: false }], false],
])('pollers are asked for again soon until all is well: %s', (reason, pollers, soon) => {
  const given = new Given();
  given.pollers = pollers;
  given.temporal({ [given.deploy('v1')]: 'Current' });
  given.settle();
  expect(given.last.statuses.at(-1)?.status.conditions).toContainEqual(
    expect.objectContaining({ type: 'Progressing', reason }),
  );
  expect(given.asked.includes('pollers resync')).toBe(soon);
});
