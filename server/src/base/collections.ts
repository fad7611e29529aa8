/** Like `Map.groupBy`, but an item with several keys is added to each of their groups. */
export function groupByKeys<Item, Key extends string | number = string>(
  items: Iterable<Item>,
  getKeys: (item: Item) => Key | readonly Key[],
): Map<Key, Item[]> {
  const groups = new Map<Key, Item[]>();
  const addToGroup = (key: Key, item: Item): void => {
    const group = groups.get(key);
    if (group) group.push(item);
    else groups.set(key, [item]);
  };
  for (const item of items) {
    const keys = getKeys(item);
    if (typeof keys !== "object") addToGroup(keys, item);
    else for (const key of keys) addToGroup(key, item);
  }
  return groups;
}

/** Deduplicates `items` by key. The last duplicate is retained, at the position of the first. */
export function uniqueBy<Item>(items: readonly Item[], getKey: (item: Item) => string): Item[] {
  return [...new Map(items.map((item) => [getKey(item), item])).values()];
}

/** Splits `text` at whitespace into a set. */
export function toWordSet(text: string): ReadonlySet<string> {
  return new Set(text.trim().split(/\s+/));
}

/** Memoizes the last call of `compute` by argument identity. Consecutive nodes usually share one config object. */
export function memoizeLast<Argument extends object, Result>(
  compute: (argument: Argument) => Result,
): (argument: Argument) => Result {
  let last: { readonly argument: Argument; readonly result: Result } | undefined;
  return (argument) => {
    if (last?.argument !== argument) last = { argument, result: compute(argument) };
    return last.result;
  };
}
