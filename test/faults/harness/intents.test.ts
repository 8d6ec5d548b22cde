import { expect, test } from 'vitest';
import { unintended } from './intents.js';

const SCALE = { operation: 'scale', name: 'deployments/orders-v1', content: { uid: 'a', to: 1 } };
const INTENT = { allows: [SCALE], openedAt: 100, closedAt: 200 };
const write = (change: object) => ({ ...SCALE, sentAt: 150, guarded: true, ...change });

test.each([100, 150, 200])('a write sent at %i, while its intent is open, is intended', (sentAt) => {
  expect(unintended([write({ sentAt })], [INTENT])).toEqual([]);
});

test.each([
  ['before the intent was recorded', { sentAt: 99 }],
  ['after the intent had ended', { sentAt: 201 }],
  ['to another object', { name: 'deployments/orders-v2' }],
  ['of another operation', { operation: 'delete' }],
  ['of another value', { content: { uid: 'a', to: 0 } }],
])('a write %s is not', (_name, change) => {
  expect(unintended([write({}), write(change)], [INTENT])).toEqual([write(change)]);
});

test("one intent's time and another's content do not add up", () => {
  const later = { allows: [{ ...SCALE, content: { uid: 'a', to: 0 } }], openedAt: 300, closedAt: Infinity };
  expect(unintended([write({ sentAt: 350 })], [INTENT, later])).toHaveLength(1);
});
