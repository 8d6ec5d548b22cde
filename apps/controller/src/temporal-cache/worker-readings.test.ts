import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { type Cadence, type Question, questionKey } from '#domain';
import { LeaderScope } from '../runtime/leader-scope.js';
import { WorkerReadings } from './worker-readings.js';

const endpoint: any = { temporalNamespace: 'shop' };
const deployment = { about: 'deployment', endpoint } as const;
const pinned = (buildID: string) => ({ about: 'pinned', endpoint, buildID }) as const;

let calls: { sent: () => void; resolve: (answer: any) => void }[];
let scope: LeaderScope;
let cache: WorkerReadings;
const changed = vi.fn();

beforeEach(() => {
  vi.useFakeTimers();
  changed.mockClear();
  calls = [];
  scope = new LeaderScope(1);
  cache = new WorkerReadings(scope, {
    ask: (_question, sent) => new Promise((resolve) => calls.push({ sent, resolve })),
    changed,
    periods: { poll: 1e3, resync: 3e4, idle: 12e4, rare: 24e4, seldom: 36e5 },
  });
});
afterEach(() => vi.useRealTimers());

const readingOf = (question: Question) => cache.readings(Date.now()).get(questionKey(question));

function need(every: Cadence, ...questions: Question[]): void {
  cache.follow(
    questions.map((question) => ({ question, every, missing: !readingOf(question) })),
    false,
  );
}

async function answer(value: unknown, call = calls.at(-1)!): Promise<void> {
  call.resolve({ value });
  await vi.advanceTimersByTimeAsync(0);
}

test("a reading's age runs from when its own call was sent", async () => {
  need('rare', pinned('early'), pinned('late'));
  await vi.advanceTimersByTimeAsync(1000);
  calls[0]!.sent();
  await vi.advanceTimersByTimeAsync(12_000);
  calls[1]!.sent();
  await vi.advanceTimersByTimeAsync(1000);
  for (const call of calls) await answer(0, call);
  expect(['early', 'late'].map((build) => Date.now() - readingOf(pinned(build))!.askedAt)).toEqual([
    13_000, 1000,
  ]);
});

test('a clock that is set back makes no reading younger', async () => {
  need('rare', pinned('v1'));
  await answer(0);
  await vi.advanceTimersByTimeAsync(13_000);
  vi.setSystemTime(Date.now() - 12_000);
  expect(Date.now() - readingOf(pinned('v1'))!.askedAt).toBe(13_000);
});

test('an answer that was overtaken by a change is not used, and is asked for again only once it has come', async () => {
  need('idle', deployment);
  await vi.advanceTimersByTimeAsync(1);
  cache.invalidate();
  need('idle', deployment);
  expect(calls).toHaveLength(1);

  await answer('old');
  expect([readingOf(deployment), changed.mock.calls.length]).toEqual([undefined, 0]);
  await answer('new');
  expect([readingOf(deployment)?.value, calls.length, changed.mock.calls.length]).toEqual(['new', 2, 1]);
});

test('at rest a question is repeated, and only another answer wakes the worker', async () => {
  need('poll', deployment);
  await answer('same');
  changed.mockClear();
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

test('a reading outlasts an interim decision that does not ask for it, and no other', async () => {
  need('rare', pinned('v1'));
  await answer(0);
  cache.follow([], true);
  need('idle', deployment);
  expect(readingOf(pinned('v1'))?.value).toBe(0);
  await answer(null);
  need('idle', deployment);
  expect(readingOf(pinned('v1'))).toBeUndefined();
});

test('once the leader has stepped down nothing is asked, whatever was under way', async () => {
  need('poll', deployment, pinned('v1'));
  await answer(0);
  scope.end();
  await answer(null, calls[0]);
  need('poll', deployment, pinned('v2'));
  expect([vi.getTimerCount(), calls.length]).toEqual([0, 2]);
});
