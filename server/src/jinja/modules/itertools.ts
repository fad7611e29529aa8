import { applyOperator } from "../python/arithmetic.ts";
import { PyIterator, Tuple } from "../python/collections.ts";
import { throwTemplateError } from "../python/errors.ts";
import { consumeSteps, reserveItems } from "../python/limits.ts";
import { Module, PyClass } from "../python/module.ts";
import { isTruthy, iterate, iterateLazily } from "../python/protocols.ts";
import { type BoundArguments, defineFunction, expectInt, expectOptionalInt } from "../python/signature.ts";
import type { Callable, CallContext, Value } from "../python/values.ts";

function defineIterator<const Names extends readonly string[]>(
  name: string,
  parameters: Names,
  produce: (args: BoundArguments<Names>, context: CallContext) => Iterable<Value>,
): Callable {
  return defineFunction(
    name,
    parameters,
    (args, context) => new PyIterator(() => produce(args, context), `itertools.${name}`),
  );
}

/** Yields the Cartesian product of `pools` in order. `isAllowed` filters each index by the indexes before it. */
function* generateTuples(
  pools: readonly (readonly Value[])[],
  isAllowed: (index: number, selectedIndexes: readonly number[]) => boolean,
  selectedIndexes: readonly number[] = [],
): Generator<Value> {
  const pool = pools[selectedIndexes.length];
  consumeSteps(selectedIndexes.length + (pool?.length ?? 0));
  if (!pool) yield new Tuple(selectedIndexes.map((index, poolIndex) => pools[poolIndex]?.[index] ?? null));
  else
    for (const index of pool.keys())
      if (isAllowed(index, selectedIndexes)) yield* generateTuples(pools, isAllowed, [...selectedIndexes, index]);
}

function repeatItem<Item>(item: Item, count: number): Item[] {
  reserveItems(count);
  return Array.from({ length: count }, () => item);
}

function defineCombinatoric(
  name: string,
  isAllowed: (index: number, selectedIndexes: readonly number[]) => boolean,
): Callable {
  return defineIterator(name, ["iterable", "r?"], ([items, size]) => {
    const pool = iterate(items);
    return generateTuples(repeatItem(pool, expectOptionalInt(size) ?? pool.length), isAllowed);
  });
}

function* flattenIterables(sequences: Iterable<Value>): Generator<Value> {
  for (const sequence of sequences) yield* iterateLazily(sequence);
}

export function createItertoolsModule(): Module {
  return new Module("itertools", {
    count: defineIterator("count", ["start?", "step?"], function* ([start = 0, step = 1]) {
      for (let value = start; ; value = applyOperator("+", value, step)) yield value;
    }),
    cycle: defineIterator("cycle", ["iterable"], function* ([iterable]) {
      const items = iterate(iterable);
      while (items.length > 0) yield* items;
    }),
    repeat: defineIterator("repeat", ["object", "times?"], function* ([item, times]) {
      for (let remaining = expectOptionalInt(times) ?? Infinity; remaining > 0; remaining--) yield item;
    }),
    accumulate: defineIterator(
      "accumulate",
      ["iterable", "func?", "initial?"],
      function* ([items, combine = null, initial], context) {
        let total: Value | undefined = initial ?? undefined;
        if (total !== undefined) yield total;
        for (const item of iterateLazily(items)) {
          if (total === undefined) total = item;
          else total = combine === null ? applyOperator("+", total, item) : context.call(combine, [total, item]);
          yield total;
        }
      },
    ),
    chain: new PyClass("itertools.chain", (args) => new PyIterator(() => flattenIterables(args), "itertools.chain"), {
      from_iterable: defineIterator("chain", ["iterable"], ([sequences]) => flattenIterables(iterateLazily(sequences))),
    }),
    compress: defineIterator("compress", ["data", "selectors"], function* ([data, selectors]) {
      const flags = iterateLazily(selectors);
      for (const item of iterateLazily(data)) {
        const flag = flags.next();
        if (flag.done) return;
        if (isTruthy(flag.value)) yield item;
      }
    }),
    islice: defineIterator(
      "islice",
      ["iterable", "start", "stop?", "step?"],
      function* ([iterable, first, second, stride]) {
        const [start = 0, stop = Infinity] = (second === undefined ? [0, first] : [first, second]).map(
          expectOptionalInt,
        );
        const step = expectOptionalInt(stride) ?? 1;
        if (start < 0 || stop < 0 || step < 1)
          throwTemplateError("islice() requires start >= 0, stop >= 0 and step >= 1");
        const items = iterateLazily(iterable);
        for (let index = 0; index < stop; index++) {
          const item = items.next();
          if (item.done) return;
          if (index >= start && (index - start) % step === 0) yield item.value;
        }
      },
    ),
    starmap: defineIterator("starmap", ["function", "iterable"], function* ([callee, items], context) {
      for (const args of iterateLazily(items)) yield context.call(callee, iterate(args));
    }),
    tee: defineFunction(
      "tee",
      ["iterable", "n?"],
      ([items, count = 2]) =>
        new Tuple(
          repeatItem(iterate(items), expectInt(count)).map((copy) => new PyIterator(() => copy, "itertools._tee")),
        ),
    ),
    zip_longest: (args, kwargs) =>
      new PyIterator(function* () {
        const sources = args.map(iterateLazily);
        for (let row = sources.map((source) => source.next()); row.some(({ done }) => !done);) {
          yield new Tuple(row.map((item) => (item.done ? (kwargs.get("fillvalue") ?? null) : item.value)));
          row = sources.map((source) => source.next());
        }
      }, "itertools.zip_longest"),
    product: (args, kwargs) => {
      const pools = repeatItem(args.map(iterate), expectInt(kwargs.get("repeat") ?? 1)).flat();
      return new PyIterator(() => generateTuples(pools, () => true), "itertools.product");
    },
    permutations: defineCombinatoric("permutations", (index, selectedIndexes) => !selectedIndexes.includes(index)),
    combinations: defineCombinatoric(
      "combinations",
      (index, selectedIndexes) => index > (selectedIndexes.at(-1) ?? -1),
    ),
    combinations_with_replacement: defineCombinatoric(
      "combinations_with_replacement",
      (index, selectedIndexes) => index >= (selectedIndexes.at(-1) ?? 0),
    ),
  });
}
