import { fromKeys, update } from "../python/collection-methods.ts";
import { Dict, Range, Tuple } from "../python/collections.ts";
import { throwTemplateError } from "../python/errors.ts";
import { LIMITS, throwLimitError } from "../python/limits.ts";
import { PyClass } from "../python/module.ts";
import { defineFunction, expectInt } from "../python/signature.ts";
import { type Callable, PyObject, type Value } from "../python/values.ts";

export class Namespace extends PyObject {
  readonly attributes: Dict;
  readonly typeName: string = "Namespace";

  constructor(attributes: Dict) {
    super();
    this.attributes = attributes;
  }

  override getAttribute(name: string): Value | undefined {
    return this.attributes.get(name);
  }

  override repr(): string {
    return `<Namespace ${this.attributes.repr()}>`;
  }
}

class Cycler extends PyObject {
  private readonly items: readonly Value[];
  readonly typeName: string = "Cycler";
  private position = 0;

  constructor(items: readonly Value[]) {
    super();
    this.items = items;
  }

  override getAttribute(name: string): Value | undefined {
    if (name === "current") return this.items[this.position];
    if (name === "items") return new Tuple(this.items);
    if (name !== "next" && name !== "reset") return undefined;
    return () => {
      const current = this.items[this.position] ?? null;
      this.position = name === "next" ? (this.position + 1) % this.items.length : 0;
      return name === "next" ? current : null;
    };
  }
}

const range = defineFunction("range", ["start", "stop?", "step?"], ([first, second, step = 1]) => {
  const [start, stop] = second === undefined ? [0, first] : [first, second];
  const result = new Range(
    expectInt(start),
    expectInt(stop),
    expectInt(step) || throwTemplateError("range() arg 3 must not be zero"),
  );
  if (result.size() > LIMITS.range)
    throwLimitError(`Range too big: as in dbt, range() is limited to ${LIMITS.range} items.`);
  return result;
});

const joiner = defineFunction("joiner", ["sep?"], ([separator = ", "]): Callable => {
  let calls = 0;
  return () => (calls++ ? separator : "");
});

const dict = new PyClass("dict", (args, kwargs) => update(new Dict(), args, kwargs), {
  fromkeys: defineFunction("fromkeys", ["iterable", "value?"], ([keys, value = null]) => fromKeys(keys, value)),
});

export const globals: ReadonlyMap<string, Value> = new Map<string, Value>([
  ["range", range],
  ["dict", dict],
  ["namespace", (args, kwargs) => new Namespace(update(new Dict(), args, kwargs))],
  ["cycler", (args) => (args.length ? new Cycler(args) : throwTemplateError("at least one item has to be provided"))],
  ["joiner", joiner],
]);
