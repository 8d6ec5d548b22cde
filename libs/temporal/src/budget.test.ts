import { expect, test } from 'vitest';
import { RateLimit } from './budget.js';

test('a spare call waits behind every other, also those that come after it', async () => {
  const limit = new RateLimit(1, 5);
  const order: string[] = [];
  const note = (name: string) => () => void order.push(name);
  await Promise.all([
    limit.take().then(note('first')),
    limit.takeSpare().then(note('spare')),
    limit.takeSpare().then(note('next spare')),
    limit.take().then(note('second')),
    limit.take().then(note('third')),
  ]);
  expect(order).toEqual(['first', 'second', 'third', 'spare', 'next spare']);
});
