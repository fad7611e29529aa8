import type { ArithmeticOperator } from "../syntax/ast.ts";
import { throwTemplateError } from "./errors.ts";
import { checkItemCount, consumeSteps, consumeTextSteps } from "./limits.ts";
import { areSequencesEqual, contains, equals } from "./protocols.ts";
import { repr, reprItems, reprWithCycleGuard } from "./repr.ts";
import { getTypeName, IntegralFloat, int, PyObject, type Value } from "./values.ts";

/** Prefix of the hash keys of non-primitive values, to prevent collisions with strings. */
const COMPOSITE_KEY_PREFIX = "\0\uffff";
const identities = new WeakMap<object, number>();
let identityCount = 0;

function getObjectId(object: object): number {
  if (!identities.has(object)) identities.set(object, ++identityCount);
  return identities.get(object) ?? 0;
}

/** Returns a `Map` key that is identical for keys that are equal in Python, such as 1, 1.0 and True. */
function computeHash(key: Value): Value {
  if (typeof key === "string") {
    if (key.length > 256) consumeTextSteps(key.length);
    return key;
  }
  if (typeof key === "boolean") return Number(key);
  if (typeof key === "number") return Number.isInteger(key) && !Number.isSafeInteger(key) ? int(BigInt(key)) : key;
  if (typeof key !== "object" || key === null) return key;
  if (key instanceof IntegralFloat) return key.value;
  const number = Array.isArray(key) ? undefined : key.toNumber?.();
  if (number !== undefined && (key as PyObject).equals(number)) return computeHash(number);
  if (Array.isArray(key) || key instanceof Dict || key instanceof PySet)
    throwTemplateError(`unhashable type: '${getTypeName(key)}'`);
  return key.getHashKey
    ? COMPOSITE_KEY_PREFIX + (key instanceof Tuple ? "tuple" : key.typeName) + key.getHashKey()
    : key;
}

export class Tuple extends PyObject {
  readonly items: readonly Value[];
  private readonly fields: readonly string[] | undefined;
  readonly typeName: string = "tuple";

  /** Pass `fields` to create a named tuple. */
  constructor(items: readonly Value[], fields?: readonly string[]) {
    super();
    this.items = items;
    this.fields = fields;
  }

  override getAttribute(name: string): Value | undefined {
    return this.fields && this.items[this.fields.indexOf(name)];
  }

  override repr(): string {
    return `(${reprItems(this.items)}${this.items.length === 1 ? "," : ""})`;
  }

  override equals(other: Value): boolean {
    return other instanceof Tuple && areSequencesEqual(this.items, other.items);
  }

  override getHashKey(): string {
    consumeSteps(this.items.length);
    const parts = this.items.map(computeHash).map((hash) => {
      if (typeof hash === "string") return `${hash.length}:${hash}`;
      return hash instanceof Object ? `#${getObjectId(hash)}` : String(hash);
    });
    return parts.join();
  }

  override iterate(): readonly Value[] {
    return this.items;
  }

  override size(): number {
    return this.items.length;
  }
}

export class Dict extends PyObject {
  readonly typeName: string = "dict";
  private readonly byHash = new Map<Value, Value>();
  /** The keys that differ from their hashes. */
  private keyByHash: Map<Value, Value> | undefined = undefined;

  constructor(entries?: Iterable<readonly [Value, Value]>) {
    super();
    if (entries) for (const entry of entries) this.set(entry[0], entry[1]);
  }

  get(key: Value): Value | undefined {
    return this.byHash.get(computeHash(key));
  }

  has(key: Value): boolean {
    return this.byHash.has(computeHash(key));
  }

  set(key: Value, value: Value): this {
    const hash = computeHash(key);
    if (hash !== key && !this.byHash.has(hash)) {
      this.keyByHash ??= new Map();
      this.keyByHash.set(hash, key);
    }
    this.byHash.set(hash, value);
    return this;
  }

  delete(key: Value): boolean {
    const hash = computeHash(key);
    this.keyByHash?.delete(hash);
    return this.byHash.delete(hash);
  }

  clear(): void {
    this.byHash.clear();
    this.keyByHash = undefined;
  }

  keys(): Value[] {
    const { keyByHash } = this;
    const hashes = [...this.byHash.keys()];
    return keyByHash ? hashes.map((hash) => keyByHash.get(hash) ?? hash) : hashes;
  }

  values(): Value[] {
    return [...this.byHash.values()];
  }

  entries(): [Value, Value][] {
    const { keyByHash } = this;
    const entries: [Value, Value][] = [];
    this.byHash.forEach((value, hash) => {
      entries.push([keyByHash?.get(hash) ?? hash, value]);
    });
    return entries;
  }

  copy(): Dict {
    return new Dict(this.entries());
  }

  override getItem(key: Value): Value | undefined {
    return Array.isArray(key) || key instanceof Dict || key instanceof PySet ? undefined : this.get(key);
  }

  override repr(): string {
    return reprWithCycleGuard(
      this,
      "{...}",
      () => `{${reprItems(this.entries(), (entry) => `${repr(entry[0])}: ${repr(entry[1])}`)}}`,
    );
  }

  override equals(other: Value): boolean {
    if (!(other instanceof Dict) || other.size() !== this.size()) return false;
    consumeSteps(this.size());
    return this.entries().every(([key, value]) => other.has(key) && equals(value, other.get(key) ?? null));
  }

  override isMapping(): boolean {
    return true;
  }

  override iterate(): readonly Value[] {
    return this.keys();
  }

  override size(): number {
    return this.byHash.size;
  }

  override contains(key: Value): boolean {
    return this.has(key);
  }
}

/** Iterates in insertion order, whereas Python's set order varies between runs. */
export class PySet extends PyObject {
  readonly typeName: string = "set";
  private readonly members = new Dict();

  constructor(items: Iterable<Value> = []) {
    super();
    for (const item of items) this.add(item);
  }

  add(item: Value): void {
    this.members.set(item, null);
  }

  delete(item: Value): boolean {
    return this.members.delete(item);
  }

  override repr(): string {
    return this.size() ? `{${reprItems(this.iterate())}}` : "set()";
  }

  override equals(other: Value): boolean {
    return other instanceof PySet && this.compare(other) === 0;
  }

  /** Orders by inclusion; NaN if neither set is a subset of the other. */
  override compare(other: Value): number | undefined {
    if (!(other instanceof PySet)) return undefined;
    const [smaller, larger] = this.size() <= other.size() ? [this, other] : [other, this];
    consumeSteps(smaller.size());
    return smaller.iterate().every((item) => larger.contains(item)) ? this.size() - other.size() : Number.NaN;
  }

  override applyOperator(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined {
    if (operator !== "-" || reflected || !(other instanceof PySet)) return undefined;
    consumeSteps(this.size());
    return new PySet(this.iterate().filter((item) => !other.contains(item)));
  }

  override iterate(): readonly Value[] {
    return this.members.keys();
  }

  override size(): number {
    return this.members.size();
  }

  override contains(item: Value): boolean {
    return this.members.has(item);
  }
}

/** The result of a dict's `keys()`, `values()` or `items()`: iterable, but not indexable. */
export class DictView extends PyObject {
  readonly typeName: "dict_keys" | "dict_values" | "dict_items";
  private readonly mapping: PyObject;
  private readonly read: () => readonly Value[];

  constructor(typeName: "dict_keys" | "dict_values" | "dict_items", mapping: PyObject, read: () => readonly Value[]) {
    super();
    this.typeName = typeName;
    this.mapping = mapping;
    this.read = read;
  }

  override repr(): string {
    return `${this.typeName}([${reprItems(this.iterate())}])`;
  }

  override equals(other: Value): boolean {
    if (this.typeName === "dict_values" || !(other instanceof DictView || other instanceof PySet)) return false;
    const otherItems = other.iterate();
    consumeSteps(otherItems.length ** 2);
    const items = this.iterate();
    return (
      items.length === otherItems.length &&
      items.every((item) => otherItems.some((otherItem) => equals(item, otherItem)))
    );
  }

  override applyOperator(operator: ArithmeticOperator, other: Value, reflected: boolean): Value | undefined {
    const others = Array.isArray(other) ? other : other instanceof PyObject ? other.iterate?.() : undefined;
    if (operator !== "-" || !others || this.typeName === "dict_values") return undefined;
    const [items, otherItems] = [new PySet(this.iterate()), new PySet(others)];
    return reflected ? otherItems.applyOperator("-", items, false) : items.applyOperator("-", otherItems, false);
  }

  override iterate(): readonly Value[] {
    return this.read();
  }

  override size(): number {
    return this.mapping.size?.() ?? this.read().length;
  }

  override contains(item: Value): boolean {
    return contains(this.typeName === "dict_keys" ? this.mapping : [...this.read()], item);
  }
}

export class Range extends PyObject {
  readonly start: number;
  readonly stop: number;
  readonly step: number;
  readonly typeName: string = "range";

  constructor(start: number, stop: number, step: number) {
    super();
    this.start = start;
    this.stop = stop;
    this.step = step;
  }

  override getAttribute(name: string): Value | undefined {
    return name === "start" || name === "stop" || name === "step" ? this[name] : undefined;
  }

  override repr(): string {
    return `range(${this.start}, ${this.stop}${this.step === 1 ? "" : `, ${this.step}`})`;
  }

  override equals(other: Value): boolean {
    return other instanceof Range && areSequencesEqual(this.iterate(), other.iterate());
  }

  override iterate(): readonly Value[] {
    const items: number[] = [];
    for (let index = 0, size = this.size(); index < size; index++) items.push(this.start + index * this.step);
    consumeSteps(items.length);
    return items;
  }

  override size(): number {
    return Math.max(0, Math.ceil((this.stop - this.start) / this.step));
  }
}

/** The result of `map` or `select`. As in Python, it is always truthy, has no length, and is single-pass. */
export class PyIterator extends PyObject {
  private readonly produce: () => Iterable<Value>;
  readonly typeName: string;
  private iterator: Iterator<Value> | undefined = undefined;

  constructor(produce: () => Iterable<Value>, typeName: string = "generator") {
    super();
    this.produce = produce;
    this.typeName = typeName;
  }

  next(): Value | undefined {
    consumeSteps(1);
    this.iterator ??= this.produce()[Symbol.iterator]();
    return this.iterator.next().value;
  }

  override iterate(): readonly Value[] {
    const items: Value[] = [];
    for (let item = this.next(); item !== undefined; item = this.next()) checkItemCount(items.push(item));
    return items;
  }
}
