import { toUtcDateTime } from "./modules/datetime/temporal-value.ts";
import { Dict, PySet, Tuple } from "./python/collections.ts";
import { str } from "./python/repr.ts";
import { type Callable, IntegralFloat, int, PyObject, type Value } from "./python/values.ts";

/** Deep-copies `data` into Python values. Existing Python values are returned unchanged. */
export function fromJs(data: unknown): Value {
  switch (typeof data) {
    case "string":
    case "boolean":
    case "number":
      return data;
    case "bigint":
      return int(data);
    case "function":
      return data as Callable;
  }
  if (typeof data !== "object" || data === null) return null;
  if (data instanceof PyObject) return data;
  if (Array.isArray(data)) return data.map(fromJs);
  if (data instanceof Date) return toUtcDateTime(data);
  if (data instanceof Set) return new PySet([...data].map(fromJs));
  const dict = new Dict();
  for (const [key, value] of data instanceof Map ? data : Object.entries(data)) {
    if (value !== undefined) dict.set(fromJs(key), fromJs(value));
  }
  return dict;
}

/** Converts dicts to objects, and tuples and sets to arrays. Other objects are returned unchanged. */
export function toJs(value: Value): unknown {
  if (typeof value !== "object") return value;
  if (Array.isArray(value)) return value.map(toJs);
  if (value instanceof Dict) return Object.fromEntries(value.entries().map(([key, item]) => [str(key), toJs(item)]));
  if (value instanceof Tuple || value instanceof PySet) return value.iterate().map(toJs);
  return value instanceof IntegralFloat ? value.value : value;
}
