import { expect, test } from 'vitest';
import { PinnedCounter } from './pinned-counter.js';

test('each count is last told that it was sent when the call that settles it leaves', async () => {
  const queries: string[] = [];
  const countWorkflowExecutions = async ({ query }: any) => {
    queries.push(query);
    return { count: query.includes(':busy') ? 1 : 0 };
  };
  const session: any = {
    budget: { counts: { take: async () => {} } },
    read: (_method: string, call: any, { sent }: any) => (sent(), call({ countWorkflowExecutions })),
  };
  const counter = new PinnedCounter(session);
  const sentAt: Record<string, number> = {};
  const counts = ['idle', 'busy'].map((build) =>
    counter.count('shop/orders', build, [], () => (sentAt[build] = queries.length)),
  );

  expect(await Promise.all(counts)).toEqual([0, 1]);
  expect(sentAt).toEqual({ idle: 1, busy: 2 });
});
