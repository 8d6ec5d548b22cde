import { afterEach, beforeEach, expect, test, vi } from 'vitest';
import { LeaderScope } from '../runtime/leader-scope.js';
import { type Result, WorkQueue } from './work-queue.js';

const DONE = { after: Infinity };
const UNDER_WAY = { after: Infinity, underWay: true };

let begun: string[];
let ends: Map<string, (result: Result) => void>;
let due: WorkQueue;
let scope: LeaderScope;

beforeEach(() => {
  vi.useFakeTimers();
  begun = [];
  ends = new Map();
  const handle = (key: string) => {
    begun.push(key);
    return new Promise<Result>((resolve) => ends.set(key, resolve));
  };
  scope = new LeaderScope(1);
  due = new WorkQueue(scope);
  due.start({ handle, failed: vi.fn() }, 4);
});
afterEach(() => vi.useRealTimers());

/** The passes that begin after something is done. */
async function after(act: () => void, ms = 0): Promise<string[]> {
  act();
  await vi.advanceTimersByTimeAsync(ms);
  return begun.splice(0);
}
const add = (...keys: string[]) => after(() => keys.forEach((key) => due.add(key)));
const end = (key: string, result: Result) => after(() => ends.get(key)!(result));

/** Lets it be known that another namespace has workers too. */
async function share(): Promise<void> {
  await add('other/a');
  await end('other/a', DONE);
}

test('the only namespace with workers is not held to its places', async () => {
  const keys = ['slipway-system/', 'shop/a', 'shop/b', 'shop/c'];
  expect(await add(...keys)).toEqual(keys);
});

test('a flooded namespace has two workers served, and another namespace does not wait for them', async () => {
  await share();
  expect(await add('busy/a', 'busy/b', 'busy/c', 'busy/d')).toEqual(['busy/a', 'busy/b']);
  expect(await add('quiet/a')).toEqual(['quiet/a']);
  expect(await end('busy/a', DONE)).toEqual(['busy/c']);
  expect(due.size).toBe(1);
});

test('namespaces take turns', async () => {
  const keys = ['a', 'b', 'c'].flatMap((namespace) => [`${namespace}/1`, `${namespace}/2`]);
  expect(await add(...keys)).toEqual(['a/1', 'b/1', 'c/1', 'a/2']);
});

test('a worker keeps its place while an executor has its writes, and is finished first', async () => {
  await share();
  await add('shop/a', 'shop/b', 'shop/c');
  expect(await end('shop/a', UNDER_WAY)).toEqual([]);
  expect(await add('shop/a')).toEqual(['shop/a']);
  expect(await end('shop/a', DONE)).toEqual(['shop/c']);
});

test('workers whose passes or writes hang lose their places', async () => {
  await share();
  await add('shop/a', 'shop/b', 'shop/c', 'shop/d');
  await end('shop/a', UNDER_WAY);
  expect(await after(() => undefined, 250)).toEqual(['shop/c', 'shop/d']);
});

test('a worker that waits for an answer has no place, and then goes ahead of the others', async () => {
  await share();
  await add('shop/a', 'shop/b', 'shop/c', 'shop/d');
  let answer!: () => void;
  expect(await end('shop/a', { once: new Promise<void>((resolve) => (answer = resolve)) })).toEqual([
    'shop/c',
  ]);
  expect(await after(answer)).toEqual([]);
  expect(await end('shop/b', DONE)).toEqual(['shop/a']);
});

test('a key that is due during its pass gets one more, and never two at once', async () => {
  await add('shop/a');
  expect(await add('shop/a', 'shop/a')).toEqual([]);
  expect(await end('shop/a', DONE)).toEqual(['shop/a']);
  expect(await end('shop/a', DONE)).toEqual([]);
});

test('no timer outlives the leader, not even that of a pass which ends after it', async () => {
  await add('shop/a', 'shop/b');
  await end('shop/a', { after: 1000, underWay: true });
  scope.end();
  await end('shop/b', { after: 1000 });
  expect(vi.getTimerCount()).toBe(0);
});
