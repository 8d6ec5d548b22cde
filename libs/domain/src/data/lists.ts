/** Replaces the item that matches, in its place, or adds one at the end. */
export function upsert<T>(list: readonly T[], matches: (item: T) => boolean, item: T): T[] {
  const index = list.findIndex(matches);
  return index < 0 ? [...list, item] : list.with(index, item);
}
