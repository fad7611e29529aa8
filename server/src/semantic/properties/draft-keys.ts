import { UserError } from "../../base/user-error.ts";
import {
  createMutableMap,
  isMutableMap,
  type MutableYamlMap,
  type MutableYamlValue,
  toMutableYaml,
} from "../../yaml/edit/index.ts";
import { isSameYamlValue, type YamlValue } from "../../yaml/index.ts";

/** Wildcard in a key order: matches every key that the order does not list. */
export const OTHER_KEYS = "*";

/** Inserts a new `key` after the last key that precedes it in `order`, or at the end if `order` does not list it. */
export function setKey(map: MutableYamlMap, key: string, value: MutableYamlValue, order: readonly string[] = []): void {
  const rank = Object.hasOwn(map, key) ? -1 : order.indexOf(key);
  const keys = rank < 0 ? [] : Object.keys(map);
  const isEarlier = (otherKey: string): boolean =>
    order.slice(0, rank).includes(order.includes(otherKey) ? otherKey : OTHER_KEYS);
  const followingKeys = keys.slice(keys.findLastIndex(isEarlier) + 1);
  map[key] = value;
  for (const otherKey of followingKeys) {
    const moved = map[otherKey];
    delete map[otherKey];
    map[otherKey] = moved;
  }
}

/** Skips the assignment if `value` equals the current value, which preserves its source text. */
export function setValue(map: MutableYamlMap, key: string, value: YamlValue, order?: readonly string[]): void {
  if (!isSameYamlValue(map[key], value)) setKey(map, key, toMutableYaml(value), order);
}

/** Returns the list at `map[key]`, creating it if it is missing. */
export function getOrCreateList(map: MutableYamlMap, key: string, order?: readonly string[]): MutableYamlValue[] {
  const list = map[key] ?? [];
  if (!Array.isArray(list)) throw new UserError(`\`${key}\` must be a list. Fix it in the YAML file first.`);
  setKey(map, key, list, order);
  return list;
}

/** Returns the mapping at `map[key]`, creating it if it is missing. */
export function getOrCreateMap(map: MutableYamlMap, key: string, order?: readonly string[]): MutableYamlMap {
  const childMap = map[key] ?? createMutableMap();
  if (!isMutableMap(childMap)) throw new UserError(`\`${key}\` must be a mapping. Fix it in the YAML file first.`);
  setKey(map, key, childMap, order);
  return childMap;
}

export function getMapItems(map: MutableYamlMap | undefined, key: string): MutableYamlMap[] {
  const list = map?.[key];
  return Array.isArray(list) ? list.filter(isMutableMap) : [];
}

export function removeIfEmpty(map: MutableYamlMap, key: string): void {
  const value = map[key];
  if (typeof value === "object" && value !== null && Object.keys(value).length === 0) delete map[key];
}

export function createNamedEntry(name: string): MutableYamlMap {
  return Object.assign(createMutableMap(), { name });
}
