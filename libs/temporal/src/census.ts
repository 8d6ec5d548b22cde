import { LRUCache } from 'lru-cache';
import type { Census } from '#contracts';
import { quoted, quotedTime } from './query.js';
import type { Run, RunPage, Visibility } from './visibility.js';

// Temporal can neither group by type nor sort by age. One page tells all of most builds; a larger one is probed.

type Source = Pick<Visibility, 'list' | 'count'>;

const MOST_TYPES = 20;
const FIRST_STEP_MS = 3_600_000;
const PRECISION_MS = 1000;
const MANY = 100;
const STANDS_FOR_MS = 300_000;

function byFrequency(types: Census['types']): Census['types'] {
  return types.toSorted((a, b) => b.count - a.count || (a.name < b.name ? -1 : 1));
}

function tally(runs: readonly Run[]): Census['types'] {
  const counts = new Map<string, number>();
  for (const { type } of runs) counts.set(type, (counts.get(type) ?? 0) + 1);
  return byFrequency([...counts].map(([name, count]) => ({ name, count })));
}

function earliest({ runs }: RunPage): number {
  return Math.min(...runs.map(({ startedAt }) => startedAt));
}

/** Counts the most frequent type and looks past it, until the rest fit on a page. */
async function typesOf(
  source: Source,
  query: string,
  size: number,
  first: RunPage,
): Promise<Census['types']> {
  const counted: Census['types'] = [];
  for (let rest = first; counted.length < MOST_TYPES;) {
    const [commonest] = tally(rest.runs);
    if (!commonest || rest.next === null) return [...counted, ...tally(rest.runs)];
    const { name } = commonest;
    counted.push({ name, count: await source.count(`${query} AND WorkflowType = ${quoted(name)}`) });
    const known = counted.map((type) => quoted(type.name)).join(', ');
    rest = await source.list(`${query} AND WorkflowType NOT IN (${known})`, size);
  }
  return counted;
}

/** Steps back ever further and then bisects, until those that began before some time fit on a page. */
async function oldestOf(source: Source, query: string, size: number, first: RunPage): Promise<number> {
  let [none, some] = [0, earliest(first)];
  for (let page = first, step = FIRST_STEP_MS; some - none > PRECISION_MS; step *= 8) {
    if (page.runs.length > 0 && page.next === null) break;
    const probe = Math.max(some - step, Math.floor((none + some) / 2));
    page = await source.list(`${query} AND StartTime <= ${quotedTime(probe)}`, size);
    if (page.runs.length > 0) some = earliest(page);
    else none = probe;
  }
  return some;
}

export async function takeCensus(source: Source, query: string, pageSize = 1000): Promise<Census> {
  const first = await source.list(query, pageSize);
  if (first.runs.length === 0) return { count: 0, types: [], query };
  return {
    count: first.next === null ? first.runs.length : await source.count(query),
    oldestStartedAt: await oldestOf(source, query, pageSize, first),
    types: byFrequency(await typesOf(source, query, pageSize, first)).slice(0, MOST_TYPES),
    query,
  };
}

/** Listing many workflows costs Temporal far more than counting them, so their census stands while their count does. */
export function censusTaker(source: Source): (query: string) => Promise<Census> {
  const large = new LRUCache<string, Census>({ max: 1000, ttl: STANDS_FOR_MS });
  return async (query) => {
    const known = large.get(query);
    if (known && known.count === (await source.count(query))) return known;
    const census = await takeCensus(source, query);
    large.set(query, census.count > MANY ? census : undefined);
    return census;
  };
}
