import { PyIterator, Tuple } from "../python/collections.ts";
import { throwTemplateError } from "../python/errors.ts";
import { checkItemCount } from "../python/limits.ts";
import { equals, iterate, iterateLazily } from "../python/protocols.ts";
import { PyObject, Undefined, type Value } from "../python/values.ts";

/** The `loop` variable. */
export class Loop extends PyObject {
  private readonly depth: number;
  private readonly recurse: ((items: Value) => string) | undefined;
  readonly typeName: string = "LoopContext";
  private index = -1;
  /** The items fetched so far. Items of an iterator or a filtered loop are fetched lazily. */
  private readonly items: readonly Value[];
  private readonly fetchNext: (() => boolean) | undefined = undefined;
  private lastChangedArgs: Value = null;

  constructor(
    iterable: Value,
    predicate: ((item: Value) => boolean) | undefined,
    depth: number,
    recurse: ((items: Value) => string) | undefined,
  ) {
    super();
    this.depth = depth;
    this.recurse = recurse;
    if (!predicate && !(iterable instanceof PyIterator)) {
      this.items = iterate(iterable);
      return;
    }
    const source = iterateLazily(iterable);
    const fetched: Value[] = [];
    this.items = fetched;
    this.fetchNext = () => {
      const next = source.next();
      if (!next.done && (predicate?.(next.value) ?? true)) checkItemCount(fetched.push(next.value));
      return !next.done;
    };
  }

  advance(): Value | undefined {
    return this.fetchItem(++this.index);
  }

  private fetchItem(index: number): Value | undefined {
    while (this.items.length <= index && this.fetchNext?.());
    return this.items[index];
  }

  private getAdjacentItem(index: number, direction: string): Value {
    const item = this.fetchItem(index);
    return item === undefined ? new Undefined(`there is no ${direction} item`) : item;
  }

  override getAttribute(name: string): Value | undefined {
    const { index } = this;
    switch (name) {
      case "last":
        return this.fetchItem(index + 1) === undefined;
      case "first":
        return index === 0;
      case "index":
        return index + 1;
      case "index0":
        return index;
      case "revindex":
        return this.size() - index;
      case "revindex0":
        return this.size() - index - 1;
      case "length":
        return this.size();
      case "depth":
        return this.depth + 1;
      case "depth0":
        return this.depth;
      case "previtem":
        return this.getAdjacentItem(index - 1, "previous");
      case "nextitem":
        return this.getAdjacentItem(index + 1, "next");
      case "cycle":
        return (args) =>
          args.length ? (args[this.index % args.length] ?? null) : throwTemplateError("no items for cycling given");
      case "changed":
        return (args) => {
          const previous = this.lastChangedArgs;
          this.lastChangedArgs = new Tuple(args);
          return !equals(previous, this.lastChangedArgs);
        };
      default:
        return undefined;
    }
  }

  override call([items = null]: readonly Value[]): Value {
    return (
      this.recurse?.(items) ?? throwTemplateError("The loop must have the 'recursive' marker to be called recursively.")
    );
  }

  override size(): number {
    while (this.fetchNext?.());
    return this.items.length;
  }

  override repr(): string {
    return `<LoopContext ${this.index + 1}/${this.size()}>`;
  }
}
