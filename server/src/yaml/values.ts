import type { Span } from "../base/span.ts";

export type YamlScalarValue = null | boolean | number | string;
export type YamlValue = YamlScalarValue | readonly YamlValue[] | YamlMap;
export interface YamlMap {
  readonly [key: string]: YamlValue | undefined;
}

/** The keys and list indexes that lead to a value. */
export type YamlPath = readonly (string | number)[];

export interface YamlError {
  readonly message: string;
  readonly span: Span;
}

export function isList(value: YamlValue | undefined): value is readonly YamlValue[] {
  return Array.isArray(value);
}

export function isMap(value: YamlValue | undefined): value is YamlMap {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

export function getYamlValue(root: YamlValue | undefined, path: YamlPath): YamlValue | undefined {
  let value = root;
  for (const step of path) {
    if (isList(value)) value = typeof step === "number" ? value[step] : undefined;
    else value = isMap(value) && Object.hasOwn(value, step) ? value[step] : undefined;
  }
  return value;
}

/** Returns the list at `path`, or an empty array if the value is not a list. */
export function getYamlList(root: YamlValue | undefined, ...path: YamlPath): readonly YamlValue[] {
  const value = getYamlValue(root, path);
  return isList(value) ? value : [];
}

/** Returns the scalar at `path` as a string, or undefined if it is null, a collection or missing. */
export function getYamlString(root: YamlValue | undefined, ...path: YamlPath): string | undefined {
  const value = getYamlValue(root, path);
  return value === undefined || typeof value === "object" ? undefined : String(value);
}

const sourceKeysByMap = new WeakMap<object, readonly YamlScalarValue[]>();

/** Returns the keys of `map` with their source order and types, or undefined if they equal `Object.keys(map)`. */
export function getSourceKeys(map: object): readonly YamlScalarValue[] | undefined {
  return sourceKeysByMap.get(map);
}

/** Returns the keys of `map` in source order. `Object.keys` would move integer keys such as `2024` to the front. */
export function getOrderedKeys(map: object): readonly string[] {
  return sourceKeysByMap.get(map)?.map(String) ?? Object.keys(map);
}

/** Has no inherited properties, so `__proto__` is an ordinary key. `Object.create(null)` would use dictionary mode. */
class PlainMap {}
Object.setPrototypeOf(PlainMap.prototype, null);
Reflect.deleteProperty(PlainMap.prototype, "constructor");

export function createEmptyMap<Value>(): Record<string, Value> {
  return new PlainMap() as Record<string, Value>;
}

export function createMap<Value>(keys: readonly YamlScalarValue[], values: readonly Value[]): Record<string, Value> {
  const map = createEmptyMap<Value>();
  let needsSourceKeys = false;
  for (let index = 0; index < keys.length; index++) {
    const key = keys[index];
    map[String(key)] = values[index] as Value;
    needsSourceKeys ||= typeof key !== "string" || (key >= "0" && key < ":");
  }
  if (needsSourceKeys) sourceKeysByMap.set(map, [...new Set(keys)]);
  return map;
}

/** Deep equality that ignores key order. */
export function isSameYamlValue(a: YamlValue | undefined, b: YamlValue | undefined): boolean {
  if (a === b || Object.is(a, b)) return true;
  if (isList(a)) return isList(b) && a.length === b.length && a.every((item, index) => isSameYamlValue(item, b[index]));
  if (!isMap(a) || !isMap(b)) return false;
  const keys = Object.keys(a);
  return keys.length === Object.keys(b).length && keys.every((key) => isSameYamlValue(a[key], getYamlValue(b, [key])));
}

export function startsWithPath(path: YamlPath, prefix: YamlPath): boolean {
  return prefix.every((step, index) => step === path[index]);
}
