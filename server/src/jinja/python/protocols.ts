import type { ComparisonOperator } from "../syntax/ast.ts";
import { Dict, PyIterator, Tuple } from "./collections.ts";
import { throwTemplateError } from "./errors.ts";
import { consumeScanSteps, consumeSteps, consumeTextSteps, reserveItems } from "./limits.ts";
import { getTypeName, IntegralFloat, PyObject, type Value } from "./values.ts";

export function isTruthy(value: Value): boolean {
  if (typeof value === "boolean") return value;
  if (typeof value !== "object") return value !== "" && value !== 0;
  return value !== null && (Array.isArray(value) ? value.length > 0 : value.isTruthy());
}

/** Like `toNumber`, but preserves the precision of a `bigint`. */
export function toExactNumber(value: Value): number | bigint | undefined {
  if (typeof value === "number" || typeof value === "bigint") return value;
  return typeof value === "boolean" ? Number(value) : value instanceof IntegralFloat ? value.value : undefined;
}

export function equals(left: Value, right: Value): boolean {
  if (typeof left === "string" && typeof right === "string") {
    consumeTextSteps(left.length);
    return left === right;
  }
  if (left === right) return true;
  const a = toExactNumber(left);
  const b = toExactNumber(right);
  if (a !== undefined && b !== undefined) return a <= b && a >= b;
  if (left instanceof PyObject && left.equals(right)) return true;
  if (right instanceof PyObject)
    return !(left instanceof PyObject && left.typeName === right.typeName) && right.equals(left);
  return Array.isArray(left) && Array.isArray(right) && areSequencesEqual(left, right);
}

export function areSequencesEqual(left: readonly Value[], right: readonly Value[]): boolean {
  if (left.length !== right.length) return false;
  consumeSteps(left.length);
  return left.every((item, index) => equals(item, right[index] ?? null));
}

/** Returns a negative, zero or positive number; NaN for unordered values. `operator` appears in the error message. */
export function compare(left: Value, right: Value, operator = "<"): number {
  if (typeof left === "string" && typeof right === "string") {
    consumeTextSteps(left.length);
    return left < right ? -1 : left === right ? 0 : 1;
  }
  const a = toExactNumber(left);
  const b = toExactNumber(right);
  if (a !== undefined && b !== undefined) return a < b ? -1 : a > b ? 1 : a >= b ? 0 : Number.NaN;
  if (Array.isArray(left) && Array.isArray(right)) return compareSequences(left, right, operator);
  if (left instanceof Tuple && right instanceof Tuple) return compareSequences(left.items, right.items, operator);
  const order = left instanceof PyObject ? left.compare?.(right) : undefined;
  if (order !== undefined) return order;
  const reflected = right instanceof PyObject ? right.compare?.(left) : undefined;
  if (reflected !== undefined) return -reflected;
  return throwTemplateError(
    `'${operator}' not supported between instances of '${getTypeName(left)}' and '${getTypeName(right)}'`,
  );
}

function compareSequences(left: readonly Value[], right: readonly Value[], operator: string): number {
  for (let index = 0; index < left.length && index < right.length; index++) {
    consumeSteps(1);
    const [a, b] = [left[index] ?? null, right[index] ?? null];
    if (!equals(a, b)) return compare(a, b, operator);
  }
  return left.length - right.length;
}

/** Python's `sorted`: stable, also in reverse. */
export function sorted<Item>(items: readonly Item[], getKey: (item: Item) => Value, reverse: boolean): Item[] {
  consumeSteps(items.length * Math.ceil(Math.log2(items.length + 1)));
  return items
    .map((item) => ({ item, key: getKey(item) }))
    .sort((a, b) => (reverse ? compare(b.key, a.key) : compare(a.key, b.key)))
    .map(({ item }) => item);
}

const SURROGATE = /[\ud800-\udfff]/;
/** Caches the last string without surrogates, so that a loop that indexes it does not rescan it. */
let lastPlainText = "";

/** Returns `text` in a form that is indexable by code point, like a Python string. */
export function toCodePoints(text: string): string | string[] {
  if (text === lastPlainText) return text;
  consumeTextSteps(text.length);
  if (!SURROGATE.test(text)) {
    lastPlainText = text;
    return text;
  }
  consumeSteps(text.length);
  return [...text];
}

export function isIterable(value: Value): boolean {
  return (
    typeof value === "string" || Array.isArray(value) || (value instanceof PyObject && value.iterate !== undefined)
  );
}

/** Returns the items of `value`. A list is not copied. */
export function iterate(value: Value): readonly Value[] {
  if (typeof value === "string") {
    reserveItems(value.length);
    return [...value];
  }
  const items = Array.isArray(value) ? value : value instanceof PyObject ? value.iterate?.() : undefined;
  if (!items) throwTemplateError(`'${getTypeName(value)}' object is not iterable`);
  consumeSteps(items.length);
  return items;
}

/** Consumes an iterator on demand, so that it may be infinite. */
export function* iterateLazily(value: Value): Generator<Value, undefined> {
  if (!(value instanceof PyIterator)) yield* iterate(value);
  else for (let item = value.next(); item !== undefined; item = value.next()) yield item;
}

export function length(value: Value): number {
  if (typeof value === "string") return toCodePoints(value).length;
  const size = Array.isArray(value) ? value.length : value instanceof PyObject ? value.size?.() : undefined;
  return size ?? throwTemplateError(`object of type '${getTypeName(value)}' has no len()`);
}

export function contains(container: Value, item: Value): boolean {
  if (typeof container === "string") {
    if (typeof item !== "string")
      throwTemplateError(`'in <string>' requires string as left operand, not ${getTypeName(item)}`);
    consumeTextSteps(container.length);
    return container.includes(item);
  }
  if (container instanceof PyObject && container.contains) return container.contains(item);
  if (!isIterable(container)) throwTemplateError(`argument of type '${getTypeName(container)}' is not iterable`);
  if (container instanceof PyIterator) {
    for (const member of iterateLazily(container)) if (equals(member, item)) return true;
    return false;
  }
  const members = Array.isArray(container) ? container : iterate(container);
  return findEqualIndex(members, item, 0) !== -1;
}

export function findEqualIndex(items: readonly Value[], searchValue: Value, from: number): number {
  if (typeof searchValue === "string") {
    // Among non-strings, only a host object can equal a string.
    const matchIndex = items.findIndex(
      (item, index) =>
        index >= from && (item === searchValue || (item instanceof PyObject && item.equals(searchValue))),
    );
    consumeScanSteps((matchIndex === -1 ? items.length : matchIndex) + searchValue.length);
    return matchIndex;
  }
  consumeScanSteps(items.length * 4);
  return items.findIndex((item, index) => index >= from && equals(item, searchValue));
}

export function isMapping(value: Value | undefined): value is PyObject {
  return value instanceof PyObject && value.isMapping();
}

export function getEntries(mapping: PyObject): [Value, Value][] {
  if (!(mapping instanceof Dict)) return iterate(mapping).map((key) => [key, mapping.getItem(key) ?? null]);
  consumeSteps(mapping.size());
  return mapping.entries();
}

export function unpack(value: Value, count: number): readonly Value[] {
  if (!isIterable(value)) throwTemplateError(`cannot unpack non-iterable ${getTypeName(value)} object`);
  const items = iterate(value);
  if (items.length > count) throwTemplateError(`too many values to unpack (expected ${count})`);
  if (items.length < count) throwTemplateError(`not enough values to unpack (expected ${count}, got ${items.length})`);
  return items;
}

export function evaluateComparison(operator: ComparisonOperator, left: Value, right: Value): boolean {
  switch (operator) {
    case "==":
      return equals(left, right);
    case "!=":
      return !equals(left, right);
    case "in":
      return contains(right, left);
    case "not in":
      return !contains(right, left);
    case "<":
      return compare(left, right, operator) < 0;
    case "<=":
      return compare(left, right, operator) <= 0;
    case ">":
      return compare(left, right, operator) > 0;
    case ">=":
      return compare(left, right, operator) >= 0;
  }
}
