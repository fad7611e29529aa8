import { getItem } from "../python/access.ts";
import { applyOperator } from "../python/arithmetic.ts";
import { getItemTuples } from "../python/collection-methods.ts";
import { PyIterator, PySet, Tuple } from "../python/collections.ts";
import { throwTemplateError } from "../python/errors.ts";
import { reserveItems } from "../python/limits.ts";
import { compare, equals, isMapping, isTruthy, iterate, iterateLazily, length, sorted } from "../python/protocols.ts";
import { joinTexts, repr, str } from "../python/repr.ts";
import { bindArguments, expectInt, type Method, type MethodTable } from "../python/signature.ts";
import { reverseString } from "../python/string-methods.ts";
import { type CallContext, getTypeName, type Kwargs, Undefined, type Value } from "../python/values.ts";

type Getter = (item: Value) => Value;

function foldCase(value: Value): Value {
  return typeof value === "string" ? value.toLowerCase() : value;
}

/** Creates a getter for an attribute `path` such as `config.tags.0`; the identity function if there is no `path`. */
function createGetter(path: Value | undefined, context: CallContext, fallback: Value = null): Getter {
  if (path === undefined || path === null) return (item) => item;
  const keys =
    typeof path === "string" ? path.split(".").map((key) => (/^\d+$/.test(key) ? Number(key) : key)) : [path];
  return (item) => {
    let value = item;
    for (const key of keys) {
      const child = getItem(value, key);
      value =
        child === undefined
          ? context.createUndefined(`'${getTypeName(value)} object' has no attribute ${repr(key)}`)
          : child;
      if (fallback !== null && value instanceof Undefined) value = fallback;
    }
    return value;
  };
}

function createKeyGetter(get: Getter, caseSensitive: Value = false): Getter {
  return isTruthy(caseSensitive) ? get : (item) => foldCase(get(item));
}

function bindByName(
  table: MethodTable<Value>,
  kind: string,
  args: readonly Value[],
  kwargs: Kwargs,
  context: CallContext,
): Getter {
  const [name = throwTemplateError(`missing ${kind} name argument`), ...rest] = args;
  return (item) =>
    (table.get(str(name)) ?? throwTemplateError(`No ${kind} named '${str(name)}'.`))(item, rest, kwargs, context);
}

function createSelectFilter(tests: MethodTable<Value>, byAttribute: boolean, expected: boolean): Method<Value> {
  return (items, args, kwargs, context) =>
    new PyIterator(function* () {
      if (!isTruthy(items)) return;
      if (byAttribute && args.length === 0) throwTemplateError("Missing parameter for attribute name");
      const get = createGetter(byAttribute ? args[0] : null, context);
      const testArgs = args.slice(byAttribute ? 1 : 0);
      const test = testArgs.length > 0 ? bindByName(tests, "test", testArgs, kwargs, context) : isTruthy;
      for (const item of iterateLazily(items)) if (isTruthy(test(get(item))) === expected) yield item;
    });
}

function findExtremum(items: Value, getKey: Getter, sign: number, context: CallContext): Value {
  const values = iterate(items);
  if (values.length === 0) return context.createUndefined("No aggregated item, sequence was empty.");
  return values.reduce((best, item) => (compare(getKey(item), getKey(best)) * sign > 0 ? item : best));
}

function getItemOrUndefined(item: Value | undefined, position: string, context: CallContext): Value {
  return item === undefined ? context.createUndefined(`No ${position} item, sequence was empty.`) : item;
}

function* generateBatches(items: readonly Value[], size: number, fill: Value): Generator<Value> {
  const step = size > 0 ? size : items.length;
  for (let start = 0; start < items.length; start += step) {
    const batch = items.slice(start, start + step);
    if (fill !== null) reserveItems(size);
    while (fill !== null && batch.length < size) batch.push(fill);
    yield batch;
  }
}

function* generateSlices(items: readonly Value[], count: number, fill: Value): Generator<Value> {
  if (count === 0) throwTemplateError("division by zero");
  const [size, remainder] = [Math.floor(items.length / count), items.length % count];
  const getSliceStart = (column: number): number => column * size + Math.min(column, remainder);
  for (let column = 0; column < count; column++) {
    const part = items.slice(getSliceStart(column), getSliceStart(column + 1));
    yield fill !== null && column >= remainder ? [...part, fill] : part;
  }
}

function groupItems(items: Value, get: Getter, getKey: Getter): Value[] {
  const groups: Value[][] = [];
  for (const item of sorted(iterate(items), getKey, false)) {
    const group = groups.at(-1);
    if (group && equals(getKey(group[0] ?? null), getKey(item))) group.push(item);
    else groups.push([item]);
  }
  return groups.map((group) => new Tuple([get(group[0] ?? null), group], ["grouper", "list"]));
}

export function defineCollectionFilters(filters: MethodTable<Value>, tests: MethodTable<Value>): void {
  filters
    .define("length count", [], length)
    .define("list", [], (items) => [...iterate(items)])
    .define("first", [], (items, _, context) =>
      getItemOrUndefined(Array.isArray(items) ? items[0] : iterateLazily(items).next().value, "first", context),
    )
    .define("last", [], (items, _, context) => {
      if (items instanceof PyIterator || items instanceof PySet)
        throwTemplateError(`'${items.typeName}' object is not reversible`);
      return getItemOrUndefined((Array.isArray(items) ? items : iterate(items)).at(-1), "last", context);
    })
    .define("random", [], (items, _, context) =>
      getItemOrUndefined(iterate(items)[Math.floor(Math.random() * length(items))], "random", context),
    )
    .define("reverse", [], (items) => {
      if (typeof items === "string") return reverseString(items);
      const reversedItems = iterate(items).toReversed();
      return items instanceof PyIterator || items instanceof PySet
        ? reversedItems
        : new PyIterator(() => reversedItems, "reversed");
    })
    .define("join", ["d?", "attribute?"], (items, [separator = "", attribute], context) => {
      const get = createGetter(attribute, context);
      return joinTexts(iterate(items), str(separator), (item) => str(get(item)));
    })
    .define("sum", ["attribute?", "start?"], (items, [attribute, start = 0], context) =>
      iterate(items)
        .map(createGetter(attribute, context))
        .reduce((total, item) => applyOperator("+", total, item), start),
    )
    .define("min", ["case_sensitive?", "attribute?"], (items, [caseSensitive, attribute], context) =>
      findExtremum(items, createKeyGetter(createGetter(attribute, context), caseSensitive), -1, context),
    )
    .define("max", ["case_sensitive?", "attribute?"], (items, [caseSensitive, attribute], context) =>
      findExtremum(items, createKeyGetter(createGetter(attribute, context), caseSensitive), 1, context),
    )
    .define(
      "sort",
      ["reverse?", "case_sensitive?", "attribute?"],
      (items, [reverse = false, caseSensitive, attribute], context) => {
        const paths = typeof attribute === "string" ? attribute.split(",") : [attribute];
        const getters = paths.map((path) => createKeyGetter(createGetter(path, context), caseSensitive));
        return sorted(iterate(items), (item) => getters.map((get) => get(item)), isTruthy(reverse));
      },
    )
    .define(
      "dictsort",
      ["case_sensitive?", "by?", "reverse?"],
      (mapping, [caseSensitive, by = "key", reverse = false], context) => {
        if (by !== "key" && by !== "value") throwTemplateError('You can only sort by either "key" or "value"');
        if (mapping instanceof Undefined) return mapping.lenient ? [] : mapping.fail();
        if (!isMapping(mapping)) throwTemplateError(`'${getTypeName(mapping)}' object has no attribute 'items'`);
        return sorted(
          getItemTuples(mapping),
          createKeyGetter(createGetter(by === "key" ? 0 : 1, context), caseSensitive),
          isTruthy(reverse),
        );
      },
    )
    .define(
      "items",
      [],
      (mapping) =>
        new PyIterator(() => {
          if (mapping instanceof Undefined) return [];
          return isMapping(mapping)
            ? getItemTuples(mapping)
            : throwTemplateError("Can only get item pairs from a mapping.");
        }),
    )
    .define(
      "unique",
      ["case_sensitive?", "attribute?"],
      (items, [caseSensitive, attribute], context) =>
        new PyIterator(function* () {
          const getKey = createKeyGetter(createGetter(attribute, context), caseSensitive);
          const seen = new PySet();
          for (const item of iterateLazily(items)) {
            const key = getKey(item);
            if (!seen.contains(key)) yield item;
            seen.add(key);
          }
        }),
    )
    .define(
      "groupby",
      ["attribute", "default?", "case_sensitive?"],
      (items, [attribute, fallback, caseSensitive], context) => {
        const get = createGetter(attribute, context, fallback);
        return groupItems(items, get, createKeyGetter(get, caseSensitive));
      },
    )
    .define(
      "batch",
      ["linecount", "fill_with?"],
      (items, [size, fill = null]) => new PyIterator(() => generateBatches(iterate(items), expectInt(size), fill)),
    )
    .define(
      "slice",
      ["slices", "fill_with?"],
      (items, [count, fill = null]) => new PyIterator(() => generateSlices(iterate(items), expectInt(count), fill)),
    )
    .defineVariadic(
      "map",
      (items, args, kwargs, context) =>
        new PyIterator(function* () {
          if (!isTruthy(items)) return;
          const [attribute, fallback] =
            args.length > 0 ? [] : bindArguments("map", ["attribute", "default?"], args, kwargs);
          const transform =
            args.length > 0
              ? bindByName(filters, "filter", args, kwargs, context)
              : createGetter(attribute, context, fallback);
          for (const item of iterateLazily(items)) yield transform(item);
        }),
    )
    .defineVariadic("select", createSelectFilter(tests, false, true))
    .defineVariadic("reject", createSelectFilter(tests, false, false))
    .defineVariadic("selectattr", createSelectFilter(tests, true, true))
    .defineVariadic("rejectattr", createSelectFilter(tests, true, false));
}
