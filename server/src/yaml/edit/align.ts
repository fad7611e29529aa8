import { getYamlString, isMap, type YamlValue } from "../values.ts";
import { getOriginal } from "./mutable-value.ts";

type KeySelector = (item: YamlValue) => unknown;

/**
 * Returns, for each item of `desired`, the index of the matching item in `old`, or -1 for a new item. The indexes are
 * increasing, so a reordered item is treated as removed and added.
 */
export function alignItems(old: readonly YamlValue[], desired: readonly YamlValue[]): number[] {
  const isAtSameIndex = (item: YamlValue, index: number): boolean => (getOriginal(item) ?? item) === old[index];
  if (old.length === desired.length && desired.every(isAtSameIndex)) return [...old.keys()];
  const candidates = desired.map(() => -1);
  const matchedIndexes = new Set<number>();
  const getValueKey: KeySelector = (item) => JSON.stringify(item);
  const strategies: [KeySelector, KeySelector][] = [
    [(item) => item, getOriginal],
    [getValueKey, getValueKey],
    [getLabel, getLabel],
  ];
  for (const [getOldKey, getDesiredKey] of strategies) {
    const unmatchedByKey = new Map<unknown, number[]>();
    for (let index = old.length - 1; index >= 0; index--) {
      if (matchedIndexes.has(index)) continue;
      const key = getOldKey(old[index] ?? null);
      if (key !== undefined && !unmatchedByKey.get(key)?.push(index)) unmatchedByKey.set(key, [index]);
    }
    for (const [position, item] of desired.entries()) {
      const index = candidates[position] === -1 ? unmatchedByKey.get(getDesiredKey(item))?.pop() : undefined;
      if (index === undefined) continue;
      candidates[position] = index;
      matchedIndexes.add(index);
    }
  }
  return matchRemainingItems(keepIncreasingIndexes(candidates), old, desired);
}

/** Returns the identifying label of `item`: its `name`, a constraint's `type`, or a test's only key. */
function getLabel(item: YamlValue): string | undefined {
  if (typeof item === "string") return item;
  if (!isMap(item)) return undefined;
  const keys = Object.keys(item);
  return getYamlString(item, "name") ?? getYamlString(item, "type") ?? (keys.length === 1 ? keys[0] : undefined);
}

function keepIncreasingIndexes(indexes: readonly number[]): number[] {
  let last = -1;
  return indexes.map((index) => {
    if (index <= last) return -1;
    last = index;
    return index;
  });
}

/** Matches the remaining unnamed items by position. Named items are excluded, so they never inherit other comments. */
function matchRemainingItems(matches: number[], old: readonly YamlValue[], desired: readonly YamlValue[]): number[] {
  const used = new Set(matches);
  const isUnnamed = (item: YamlValue | undefined): boolean => item !== undefined && !getYamlString(item, "name");
  let previous = -1;
  return matches.map((match, position) => {
    const next = previous + 1;
    const matchesByPosition = match < 0 && !used.has(next) && isUnnamed(old[next]) && isUnnamed(desired[position]);
    if (matchesByPosition || match >= 0) previous = matchesByPosition ? next : match;
    return matchesByPosition ? next : match;
  });
}
