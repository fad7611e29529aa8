import { createMap, getOrderedKeys, isList, isMap, type YamlScalarValue, type YamlValue } from "../values.ts";

export type MutableYamlValue = YamlScalarValue | MutableYamlValue[] | MutableYamlMap;
export interface MutableYamlMap {
  [key: string]: MutableYamlValue | undefined;
}

const originals = new WeakMap<object, YamlValue>();

/** Returns a mutable deep copy of `value`. Aliases are expanded, so a mutation affects only one path. */
export function toMutableYaml(value: YamlValue): MutableYamlValue {
  if (!isList(value) && !isMap(value)) return value;
  return recordOriginal(value, isList(value) ? value.map(toMutableYaml) : copyMap(value));
}

/** Records that `changed` derives from `original`, so that it is edited in place regardless of their differences. */
export function recordOriginal<Changed extends object>(original: YamlValue, changed: Changed): Changed {
  originals.set(changed, original);
  return changed;
}

function copyMap(map: { readonly [key: string]: YamlValue | undefined }): MutableYamlMap {
  const copy: MutableYamlMap = Object.create(null);
  for (const key of getOrderedKeys(map)) {
    const value = map[key];
    if (value !== undefined) copy[key] = toMutableYaml(value);
  }
  return copy;
}

/** Returns the value that `value` was copied from, if any. */
export function getOriginal(value: YamlValue): YamlValue | undefined {
  return typeof value === "object" && value !== null ? originals.get(value) : undefined;
}

export function isMutableMap(value: MutableYamlValue | undefined): value is MutableYamlMap {
  return isMap(value);
}

export function createMutableMap(): MutableYamlMap {
  return createMap<MutableYamlValue>([], []);
}
