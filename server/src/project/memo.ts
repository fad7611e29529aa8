const NO_INPUTS: readonly Memo<unknown>[] = [];

/**
 * The revision counter and dependency stack of one workspace. Its projects share them, since they can reference each
 * other. Only `Memo` writes the fields. A memo must not read a memo of another runtime: that read is not tracked.
 */
export class MemoRuntime {
  /** Incremented on every invalidation. */
  revision = 1;
  /** Stack of the dependencies read by the running computations, innermost last. */
  readonly reads: (Memo<unknown> | undefined)[] = [];
  readCount = 0;
  untrackedAt = 0;
  runCount = 0;
  currentRun = 0;
  /** Fast path for repeated edits of one file: the only input that has changed since revision `lastEditSince`. */
  lastEdit: Memo<unknown> | undefined;
  lastEditSince = 0;
  /** `revision` as a dependency. A memo that reads it is recomputed after every invalidation. */
  readonly trackedRevision: Memo<number> = new Memo(this, () => this.revision);

  /** Skips dependency tracking at the current revision, for one-shot processes. Results stay correct after a change. */
  suspendDependencyTracking(): void {
    this.untrackedAt = this.revision;
  }
}

/**
 * A lazily computed value, recomputed only when a memo that it read has changed. Edges point only from reader to
 * input, so an unreferenced memo is garbage-collected and an edit costs nothing until the next `get`.
 */
export class Memo<T> {
  private value: T | undefined;
  private inputs: readonly Memo<unknown>[] | undefined;
  private verifiedAt = 0;
  private changedAt = 0;
  private lastReadBy = 0;
  /** Whether `runtime.lastEdit` was a transitive input of this memo when it was last verified. */
  private dependsOnLastEdit = false;

  private readonly runtime: MemoRuntime;
  private readonly compute: (previous: never) => T;
  private readonly isEqual: (a: never, b: never) => boolean;

  /** If `isEqual` holds for the old and new values, the old value is retained and readers are not recomputed. */
  constructor(
    runtime: MemoRuntime,
    compute: (previous: T | undefined) => T,
    isEqual: (a: T, b: T) => boolean = Object.is,
  ) {
    this.runtime = runtime;
    this.compute = compute;
    this.isEqual = isEqual;
  }

  get(): T {
    const { runtime } = this;
    if (this.verifiedAt !== runtime.revision) this.refresh();
    if (
      runtime.currentRun !== 0 &&
      runtime.revision !== runtime.untrackedAt &&
      this.lastReadBy !== runtime.currentRun
    ) {
      this.lastReadBy = runtime.currentRun;
      runtime.reads[runtime.readCount++] = this;
    }
    return this.value as T;
  }

  /** Forces recomputation. For memos that read external state. */
  invalidate(): void {
    const { runtime } = this;
    this.inputs = undefined;
    this.dependsOnLastEdit = true;
    runtime.trackedRevision.inputs = undefined;
    runtime.revision++;
    if (runtime.lastEdit === this) return;
    runtime.lastEdit = this;
    runtime.lastEditSince = runtime.revision;
  }

  private refresh(): void {
    const { runtime } = this;
    if (this.dependsOnLastEdit || this.verifiedAt < runtime.lastEditSince || !this.inputs) {
      if (this.isOutdated()) this.run();
      if (runtime.lastEdit)
        this.dependsOnLastEdit =
          this === runtime.lastEdit ||
          this === runtime.trackedRevision ||
          (this.inputs ?? NO_INPUTS).some(Memo.isAffectedByLastEdit);
    }
    this.verifiedAt = runtime.revision;
  }

  private static isAffectedByLastEdit(this: void, input: Memo<unknown>): boolean {
    return input.dependsOnLastEdit;
  }

  private isOutdated(): boolean {
    if (!this.inputs) return true;
    for (const input of this.inputs) {
      if (input.verifiedAt !== this.runtime.revision) input.refresh();
      if (input.changedAt > this.verifiedAt) return true;
    }
    return false;
  }

  private run(): void {
    const { runtime } = this;
    const firstRead = runtime.readCount;
    const outerRun = runtime.currentRun;
    runtime.currentRun = ++runtime.runCount;
    try {
      const value = this.compute(this.value as never);
      if (this.changedAt === 0 || !this.isEqual(this.value as never, value as never)) {
        this.value = value;
        this.changedAt = runtime.revision;
      }
      if (runtime.revision === runtime.untrackedAt) this.inputs = undefined;
      else
        this.inputs =
          runtime.readCount === firstRead
            ? NO_INPUTS
            : (runtime.reads.slice(firstRead, runtime.readCount) as Memo<unknown>[]);
    } finally {
      // Clear the stack slots so that the memos can be garbage-collected.
      while (runtime.readCount > firstRead) runtime.reads[--runtime.readCount] = undefined;
      runtime.currentRun = outerRun;
    }
  }
}

export function areItemsEqual<T>(a: readonly T[], b: readonly T[]): boolean {
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

const MAX_CACHED_MISSES = 5000;

/** Memoizes one list per key, so that a reader depends only on the keys that it requested. */
export class MemoTable<T> {
  private readonly runtime: MemoRuntime;
  private readonly compute: (key: string) => readonly T[];
  private readonly memos = new Map<string, Memo<readonly T[]>>();
  private misses: string[] = [];

  constructor(runtime: MemoRuntime, compute: (key: string) => readonly T[]) {
    this.runtime = runtime;
    this.compute = compute;
  }

  get(key: string): readonly T[] {
    return this.memos.get(key)?.get() ?? this.add(key);
  }

  private add(key: string): readonly T[] {
    const memo = new Memo(this.runtime, () => this.compute(key), areItemsEqual);
    this.memos.set(key, memo);
    const items = memo.get();
    if (items.length === 0 && this.misses.push(key) > MAX_CACHED_MISSES) this.evictMisses();
    return items;
  }

  /** Bounds memory, since every partially typed name is a key. An evicted memo stays valid for its existing readers. */
  private evictMisses(): void {
    for (const key of this.misses) this.memos.delete(key);
    this.misses = [];
  }
}

/** Caches one object per item of a changing list, for as long as the item's key remains in the list. */
export class KeyedCache<Item, T> {
  private readonly byKey: Memo<ReadonlyMap<string, T>>;

  constructor(
    runtime: MemoRuntime,
    listItems: () => readonly Item[],
    getKey: (item: Item) => string,
    create: (item: Item) => T,
  ) {
    this.byKey = new Memo<ReadonlyMap<string, T>>(
      runtime,
      (previous) => new Map(listItems().map((item) => [getKey(item), previous?.get(getKey(item)) ?? create(item)])),
      (a, b) => areItemsEqual([...a.values()], [...b.values()]),
    );
  }

  get(key: string): T | undefined {
    return this.byKey.get().get(key);
  }

  listValues(): T[] {
    return [...this.byKey.get().values()];
  }
}
