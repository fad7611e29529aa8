import { Dict, DictView, PySet, Tuple } from "./collections.ts";
import { throwTemplateError } from "./errors.ts";
import { checkItemCount, consumeScanSteps, consumeSteps } from "./limits.ts";
import { equals, findEqualIndex, getEntries, isMapping, isTruthy, iterate, sorted, unpack } from "./protocols.ts";
import { repr } from "./repr.ts";
import { expectInt, MethodTable } from "./signature.ts";
import { type Kwargs, type PyObject, Undefined, type Value } from "./values.ts";

function findIndexOrFail(
  items: readonly Value[],
  searchValue: Value,
  start: Value = 0,
  end: Value = items.length,
): number {
  const normalizeIndex = (position: Value): number =>
    expectInt(position) < 0 ? expectInt(position) + items.length : expectInt(position);
  const [from, to] = [normalizeIndex(start), normalizeIndex(end)];
  const index = findEqualIndex(items, searchValue, from);
  return index === -1 || index >= to ? throwTemplateError(`${repr(searchValue)} is not in list`) : index;
}

function createSequenceMethods<Self extends Value>(): MethodTable<Self> {
  return new MethodTable<Self>()
    .define("index", ["value", "start?", "stop?"], (self, [item, start, end]) =>
      findIndexOrFail(Array.isArray(self) ? self : iterate(self), item, start, end),
    )
    .define(
      "count",
      ["value"],
      (self, [searchValue]) => iterate(self).filter((item) => equals(item, searchValue)).length,
    );
}

/** Discards its argument, for mutating methods that return None. */
function returnNone(_result: unknown): null {
  return null;
}

function spliceList(list: Value[], position: number, removed: number, ...added: Value[]): Value | undefined {
  consumeScanSteps(list.length - position);
  return list.splice(position, removed, ...added)[0];
}

export const tupleMethods: MethodTable<PyObject> = createSequenceMethods<PyObject>();

export const listMethods: MethodTable<Value[]> = createSequenceMethods<Value[]>()
  .define("append", ["object"], (list, [item]) => returnNone(checkItemCount(list.push(item))))
  .define("extend", ["iterable"], (list, [iterable]) => {
    const items = [...iterate(iterable)];
    checkItemCount(list.length + items.length);
    for (const item of items) list.push(item);
    return null;
  })
  .define("insert", ["index", "object"], (list, [index, item]) => {
    const position = expectInt(index);
    return returnNone(
      spliceList(list, position < 0 ? Math.max(0, position + list.length) : Math.min(position, list.length), 0, item),
    );
  })
  .define("pop", ["index?"], (list, [index = -1]) => {
    const position = expectInt(index);
    if (list.at(position) === undefined)
      throwTemplateError(list.length ? "pop index out of range" : "pop from empty list");
    return spliceList(list, position < 0 ? position + list.length : position, 1) ?? null;
  })
  .define("remove", ["value"], (list, [item]) => returnNone(spliceList(list, findIndexOrFail(list, item), 1)))
  .define("clear", [], (list) => returnNone(list.splice(0)))
  .define("copy", [], (list) => [...iterate(list)])
  .define("reverse", [], (list) => returnNone(consumeSteps(list.reverse().length)))
  .define("sort", ["key?", "reverse?"], (list, [key = null, reverse = false], context) =>
    returnNone(
      Object.assign(
        list,
        sorted(list, (item) => (key === null ? item : context.call(key, [item])), isTruthy(reverse)),
      ),
    ),
  );

function getOrDefault(item: Value | undefined, fallback: Value): Value {
  return item === undefined ? fallback : item;
}

export function getItemTuples(mapping: PyObject): Tuple[] {
  return getEntries(mapping).map((entry) => new Tuple(entry));
}

function createMappingMethods<Self extends PyObject>(): MethodTable<Self> {
  return new MethodTable<Self>()
    .define("get", ["key", "default?"], (self, [key, fallback = null]) =>
      getOrDefault(self instanceof Dict ? self.get(key) : self.getItem(key), fallback),
    )
    .define("keys", [], (self) => new DictView("dict_keys", self, () => iterate(self)))
    .define("values", [], (self) => new DictView("dict_values", self, () => getEntries(self).map(([, value]) => value)))
    .define("items", [], (self) => new DictView("dict_items", self, () => getItemTuples(self)))
    .define("copy", [], (self) => new Dict(getEntries(self)));
}

/** `dict.update(*args, **kwargs)` */
export function update(dict: Dict, args: readonly Value[], kwargs: Kwargs): Dict {
  if (args.length > 1) throwTemplateError(`expected at most 1 argument, got ${args.length}`);
  for (const source of args) {
    if (source instanceof Undefined && !source.lenient) source.fail();
    const pairs = isMapping(source) ? getEntries(source) : iterate(source).map((pair) => unpack(pair, 2));
    for (const [key = null, value = null] of pairs) dict.set(key, value);
  }
  for (const [key, value] of kwargs) dict.set(key, value);
  checkItemCount(dict.size());
  return dict;
}

export const mappingMethods: MethodTable<PyObject> = createMappingMethods<PyObject>();

export const dictMethods: MethodTable<Dict> = createMappingMethods<Dict>()
  .defineVariadic("update", (dict, args, kwargs) => returnNone(update(dict, args, kwargs)))
  .define("pop", ["key", "default?"], (dict, [key, fallback]) => {
    if (!dict.has(key) && fallback === undefined) throwTemplateError(`KeyError: ${repr(key)}`);
    const value = getOrDefault(dict.get(key), fallback ?? null);
    dict.delete(key);
    return value;
  })
  .define("popitem", [], (dict) => {
    const last = getEntries(dict).at(-1) ?? throwTemplateError("popitem(): dictionary is empty");
    dict.delete(last[0]);
    return new Tuple(last);
  })
  .define("setdefault", ["key", "default?"], (dict, [key, fallback = null]) => {
    if (!dict.has(key)) dict.set(key, fallback);
    return dict.get(key) ?? null;
  })
  .define("fromkeys", ["iterable", "value?"], (_, [keys, value = null]) => fromKeys(keys, value))
  .define("clear", [], (dict) => returnNone(dict.clear()));

export function fromKeys(keys: Value, value: Value): Dict {
  return new Dict(iterate(keys).map((key) => [key, value]));
}

function toSet(items: Value): PySet {
  return new PySet(iterate(items));
}

function filterByMembership(set: PySet, others: readonly Value[], expected: boolean): PySet {
  const sets = others.map(toSet);
  return new PySet(iterate(set).filter((item) => sets.every((other) => other.contains(item) === expected)));
}

export const setMethods: MethodTable<PySet> = new MethodTable<PySet>()
  .define("add", ["element"], (set, [item]) => returnNone(set.add(item)))
  .define("discard", ["element"], (set, [item]) => returnNone(set.delete(item)))
  .define("remove", ["element"], (set, [item]) =>
    set.delete(item) ? null : throwTemplateError(`KeyError: ${repr(item)}`),
  )
  .define("pop", [], (set) => {
    const [first = throwTemplateError("pop from an empty set")] = iterate(set);
    set.delete(first);
    return first;
  })
  .define("clear", [], (set) => returnNone(iterate(set).map((item) => set.delete(item))))
  .define("copy", [], toSet)
  .defineVariadic("update", (set, others) => returnNone(others.flatMap(iterate).map((item) => set.add(item))))
  .defineVariadic("union", (set, others) => new PySet([set, ...others].flatMap(iterate)))
  .defineVariadic("intersection", (set, others) => filterByMembership(set, others, true))
  .defineVariadic("difference", (set, others) => filterByMembership(set, others, false))
  .define("symmetric_difference", ["other"], (set, [items]) => {
    const other = toSet(items);
    return new PySet(
      [filterByMembership(set, [other], false), filterByMembership(other, [set], false)].flatMap(iterate),
    );
  })
  .define("issubset", ["other"], (set, [other]) => filterByMembership(set, [other], false).size() === 0)
  .define("issuperset", ["other"], (set, [other]) => iterate(other).every((item) => set.contains(item)))
  .define("isdisjoint", ["other"], (set, [other]) => filterByMembership(set, [other], true).size() === 0);
