import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { NotYet } from '../cluster/not-yet.js';
import { Inquiry } from './inquiry.js';

const link: any = { temporalNamespace: 'shop' };
const deployment = { about: 'deployment', link } as const;
const pinned = { about: 'pinned' as const, link, buildIDs: ['v1'] };

let calls: ((answer: any) => void)[];
let inquiry: Inquiry;
const changed = vi.fn();

beforeEach(() => {
  vi.useFakeTimers();
  changed.mockClear();
  calls = [];
  const periods = { now: Infinity, brisk: 1e3, resync: 3e4, idle: 12e4, rare: 24e4, seldom: 36e5 };
  inquiry = new Inquiry({ answer: () => new Promise((resolve) => calls.push(resolve)), changed, periods });
});
afterEach(() => vi.useRealTimers());

function decide<T>(rule: () => T): T {
  inquiry.begin();
  const result = rule();
  inquiry.finish();
  return result;
}

async function answer(value: unknown): Promise<void> {
  calls.at(-1)!({ value });
  await vi.advanceTimersByTimeAsync(1);
}

test('a count from just before a sunset was due does not confirm it', async () => {
  decide(() => inquiry.peek(pinned, 'rare'));
  await answer([0]);
  expect(decide(() => inquiry.peek(pinned, 'rare'))).toEqual({ value: [0] });

  expect(decide(() => inquiry.peek(pinned, 'now'))).toBeUndefined();
  await answer([1]);
  expect(decide(() => inquiry.peek(pinned, 'now'))).toEqual({ value: [1] });
});

test('a count does not confirm a decision that then waits long for another answer', async () => {
  const confirm = () => decide(() => inquiry.peek(pinned, 'now') && inquiry.ask(deployment, 'now'));
  confirm();
  await answer([0]);
  expect(confirm).toThrow(NotYet);
  await vi.advanceTimersByTimeAsync(6000);
  await answer('slow');
  expect([confirm(), calls.length]).toEqual([undefined, 3]);
});

test('an answer that was overtaken by a change is not used, and is asked for again only once it has come', async () => {
  const described = () => decide(() => inquiry.ask(deployment, 'idle'));
  expect(described).toThrow(NotYet);
  await vi.advanceTimersByTimeAsync(1);
  inquiry.invalidate();
  expect(described).toThrow(NotYet);
  expect(calls).toHaveLength(1);

  await answer('old');
  expect(described).toThrow(NotYet);
  await answer('new');
  expect([described(), calls.length]).toEqual([{ value: 'new' }, 2]);
});

test('at rest a question is repeated, and only another answer wakes the worker', async () => {
  inquiry.begin();
  expect(() => inquiry.ask(deployment, 'brisk')).toThrow(NotYet);
  await answer('same');
  decide(() => inquiry.ask(deployment, 'brisk'));
  for (const [value, wakes] of [
    ['same', 0],
    ['other', 1],
  ] as const) {
    await vi.advanceTimersByTimeAsync(1100);
    await answer(value);
    expect(changed).toHaveBeenCalledTimes(wakes);
  }
  expect(calls).toHaveLength(3);
});

test('an answer outlasts an interim decision that does not ask for it, and no other', async () => {
  const counted = () => decide(() => inquiry.peek(pinned, 'rare'));
  counted();
  await answer([0]);
  inquiry.begin();
  inquiry.finish(true);
  expect([counted(), calls.length]).toEqual([{ value: [0] }, 1]);
  decide(() => undefined);
  expect([counted(), calls.length]).toEqual([undefined, 2]);
});
