import { Dict, PyObject, str, Tuple, toNumber, type Value } from "../jinja/index.ts";
import { consumeSteps } from "../jinja/python/limits.ts";
import { createEmptyMap, createMap, getSourceKeys, type YamlPath } from "../yaml/values.ts";
import type { Data, DataMap } from "./api.ts";

/**
 * A mapping from YAML or a `config()` call. Values are plain data, except that Python objects represent values whose
 * type JavaScript would lose, such as `1.0` or a date.
 */
export type Fields = Readonly<Record<string, unknown>>;

export const NO_FIELDS: Fields = Object.freeze({});
const STEPS_PER_COPY = 50;
const NO_ITEMS: readonly never[] = Object.freeze([]);

export function isFields(value: unknown): value is Fields {
  return typeof value === "object" && value !== null && !Array.isArray(value) && !(value instanceof PyObject);
}

export function toFields(value: unknown): Fields {
  return isFields(value) ? value : NO_FIELDS;
}

/** Reads `key` without consulting the prototype, as required for user-defined keys. */
export function getOwnField(fields: Fields, key: string): unknown {
  return Object.hasOwn(fields, key) ? fields[key] : undefined;
}

/** Later `layers` take precedence. Avoids a spread, which gives each result a new hidden class and slows reads. */
export function mergeFields(...layers: readonly Fields[]): Fields {
  return Object.assign(createEmptyMap(), ...layers);
}

export function toList(value: unknown): readonly unknown[] {
  return Array.isArray(value) ? value : NO_ITEMS;
}

/** Normalizes `value` to a list, since dbt accepts a single item wherever it accepts a list. */
export function wrapInList(value: unknown): readonly unknown[] {
  if (value instanceof Tuple) return value.iterate().map(fromValue);
  return Array.isArray(value) ? value : value === undefined || value === null ? NO_ITEMS : [value];
}

function getOrderedKeys(fields: Fields): readonly (string | number | boolean | null)[] {
  return getSourceKeys(fields) ?? Object.keys(fields);
}

/** Deep-copies `value` to a template value, preserving the YAML key types and order. */
export function toValue(value: unknown): Value {
  if (Array.isArray(value)) return value.map(toValue);
  if (!isFields(value)) return (value ?? null) as Value;
  const dict = new Dict();
  for (const key of getOrderedKeys(value)) dict.set(key, toValue(value[String(key)]));
  return dict;
}

/** The reverse of `toValue`. */
export function fromValue(value: Value): unknown {
  if (typeof value !== "object" || value === null) return value;
  consumeSteps(STEPS_PER_COPY);
  if (Array.isArray(value)) return value.map(fromValue);
  if (!(value instanceof Dict)) {
    // An unprintable value must throw now, while the error can be attributed to the template.
    value.repr();
    return value;
  }
  const keys = value
    .keys()
    .map((key) => (key === null || typeof key === "number" || typeof key === "boolean" ? key : str(key)));
  return createMap(keys, value.values().map(fromValue));
}

export function toPythonText(value: unknown): string {
  return typeof value === "string" ? value : str(toValue(value));
}

/** Converts a scalar to text. Returns undefined for null, undefined, a list or a mapping. */
export function toText(value: unknown): string | undefined {
  if (typeof value === "string") return value;
  return value === undefined || value === null || Array.isArray(value) || isFields(value)
    ? undefined
    : toPythonText(value);
}

export function toTexts(value: unknown): string[] {
  return wrapInList(value).flatMap((item) => toText(item) ?? []);
}

type LeafMapper = (leaf: unknown, path: YamlPath) => unknown;

/** Maps leaves with `replace`, copying only the ancestors of changed leaves. `path` is reused between calls. */
export function mapLeaves(value: unknown, replace: LeafMapper, path: (string | number)[] = []): unknown {
  if (Array.isArray(value)) {
    let copy: unknown[] | undefined;
    for (let index = 0; index < value.length; index++) {
      const replaced = mapChild(value[index], index, replace, path);
      if (replaced === value[index]) continue;
      copy ??= [...value];
      copy[index] = replaced;
    }
    return copy ?? value;
  }
  if (!isFields(value)) return replace(value, path);
  let copy: Record<string, unknown> | undefined;
  for (const key in value) {
    const replaced = mapChild(value[key], key, replace, path);
    if (replaced === value[key]) continue;
    copy ??= createMap(
      getOrderedKeys(value),
      getOrderedKeys(value).map((orderedKey) => value[String(orderedKey)]),
    );
    copy[key] = replaced;
  }
  return copy ?? value;
}

function mapChild(item: unknown, key: string | number, replace: LeafMapper, path: (string | number)[]): unknown {
  path.push(key);
  const replaced = typeof item === "object" ? mapLeaves(item, replace, path) : replace(item, path);
  path.pop();
  return replaced;
}

function isData(value: unknown): value is Data {
  if (typeof value !== "object") return typeof value !== "bigint" && typeof value !== "function";
  if (value === null) return true;
  if (Array.isArray(value)) return value.every(isData);
  if (value instanceof PyObject) return false;
  for (const key in value) if (!isData((value as Fields)[key])) return false;
  return true;
}

/** Converts `value` to its representation in dbt's manifest. */
export function toData(value: unknown): Data {
  if (isData(value)) return value;
  if (Array.isArray(value) || value instanceof Tuple) return wrapInList(value).map(toData);
  if (isFields(value)) return Object.fromEntries(Object.entries(value).map(([k, v]) => [k, toData(v)]));
  return toNumber(toValue(value)) ?? toPythonText(value);
}

export function toDataMap(fields: Fields): DataMap {
  return toData(fields) as DataMap;
}
