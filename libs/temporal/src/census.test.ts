import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { censusTaker, takeCensus } from './census.js';

const NOW = Date.UTC(2030, 0, 1);

/** Answers the three kinds of clause that a census adds, as Temporal would. */
function sourceOf(all: { type: string; startedAt: number }[]) {
  const select = (query: string) => {
    const [, clause, text = ''] = /AND (StartTime|WorkflowType NOT|WorkflowType)\D*?('.*')/.exec(query) ?? [];
    return all.filter(({ type, startedAt }) => {
      if (clause === 'StartTime') return startedAt <= Date.parse(text.slice(1, -1));
      return !clause || text.includes(`'${type}'`) === (clause === 'WorkflowType');
    });
  };
  const source = {
    calls: 0,
    count: async (query: string) => (source.calls++, select(query).length),
    async list(query: string, size: number): Promise<any> {
      source.calls++;
      const runs = select(query).toSorted((a, b) => b.startedAt - a.startedAt);
      return { runs: runs.slice(0, size), next: runs.length >= size ? 'more' : null };
    },
  };
  return source;
}

test('count, types and oldest start are right at any size, in few calls', async () => {
  const run = fc.record({
    type: fc.constantFrom('a', 'b', 'c', 'd'),
    startedAt: fc.integer({ min: NOW - 4e10, max: NOW }),
  });
  const property = fc.asyncProperty(
    fc.array(run, { minLength: 1, maxLength: 200, size: 'max' }),
    async (runs) => {
      const source = sourceOf(runs);
      const { count, types, oldestStartedAt } = await takeCensus(source, 'pinned', 10);
      expect(count).toBe(runs.length);
      expect(
        types.flatMap((type) => Array(type.count).fill(type.name)).sort((a, b) => a.localeCompare(b)),
      ).toEqual(runs.map(({ type }) => type).sort());
      expect(oldestStartedAt! - Math.min(...runs.map(({ startedAt }) => startedAt))).toBeLessThanOrEqual(
        1000,
      );
      expect(source.calls).toBeLessThanOrEqual(runs.length < 10 ? 1 : 50);
    },
  );
  await fc.assert(property, { seed: 1 });
});

test('many workflows are listed again only when their count has changed', async () => {
  const runs = Array.from({ length: 500 }, () => ({ type: 'a', startedAt: NOW }));
  const source = sourceOf(runs);
  const list = vi.spyOn(source, 'list');
  const take = censusTaker(source);
  expect(await take('pinned')).toBe(await take('pinned'));
  runs.pop();
  expect([(await take('pinned')).count, list.mock.calls.length]).toEqual([499, 2]);
});
