/** Remembers a pure function of an immutable object for as long as that object lives. */
export function memoized<Key extends object, Result>(compute: (key: Key) => Result): (key: Key) => Result {
  const results = new WeakMap<Key, { result: Result }>();
  return (key) => {
    const known = results.get(key) ?? { result: compute(key) };
    results.set(key, known);
    return known.result;
  };
}

/** The same for a function that also takes a small value. At most `limit` results are kept for each object. */
export function memoizedWith<Key extends object, Given, Result>(
  compute: (key: Key, given: Given) => Result,
  limit: number,
): (key: Key, given: Given) => Result {
  const resultsOf = memoized<Key, Map<string, Result>>(() => new Map());
  return (key, given) => {
    const results = resultsOf(key);
    const id = JSON.stringify(given);
    const result = results.get(id) ?? compute(key, given);
    if (results.size === limit && !results.has(id)) results.clear();
    results.set(id, result);
    return result;
  };
}
