import { dequal } from "dequal";
import { TimeSlicer, waitForTimeSlice } from "../../base/time-slicer.ts";
import type { Project, ProjectMemo, ProjectNode } from "../../project/api.ts";
import type { WarehouseColumn } from "../../warehouse/warehouse.ts";
import { getProjectDialect, hasSql } from "../nodes.ts";
import { createPartialColumns, getDeclaredColumns } from "./declared.ts";
import { analyzeOutputIfSql, inferColumns } from "./infer.ts";
import { getLiteralTables } from "./model-sql.ts";
import type { NodeColumns, ParentColumns } from "./types.ts";

/** Maximum number of nodes analyzed before a request returns a partial result. The rest load in the background. */
const FOREGROUND_NODE_LIMIT = 40;
/** Above this model count, resolving a node's parents can cost more than analyzing it, so a timeout applies too. */
const LARGE_PROJECT = { models: 500, timeoutMilliseconds: 6 };
/** The cost of verifying that a node is unchanged, as a fraction of the cost of analyzing it. */
const VALIDATION_COST = 0.2;

interface CacheEntry {
  /** Tracks the project inputs of the inference. `parents` is tracked separately, to avoid deep recursion. */
  readonly memo: ProjectMemo<Pick<CacheEntry, "columns" | "text" | "hasNoDiagnostics">>;
  /** Undefined for a parent that was not ready, as in a cycle. */
  readonly parents: Map<string, NodeColumns | undefined>;
  readonly columns: NodeColumns;
  /** The text of the node's file, if it is SQL. */
  readonly text: string | undefined;
  /** The query has no unknown column and no hard-coded table. */
  readonly hasNoDiagnostics: boolean;
}

/** Holds the entries that are validated against the project's current state. */
function createValidationCache(): { entries: Map<string, CacheEntry> } {
  return { entries: new Map() };
}

/** Caches the columns of every node. Infers parents first, and recomputes a node only when its inputs change. */
export class ColumnStore {
  private static readonly stores = new WeakMap<Project, ColumnStore>();
  private readonly project: Project;
  /** The last result for each node, which may be stale. */
  private readonly entries = new Map<string, CacheEntry>();
  private readonly fetched = new Map<string, { identity: string; columns: readonly WarehouseColumn[] }>();
  private readonly edges = new Map<string, ProjectMemo<readonly string[] | undefined>>();
  private readonly backgroundLoads = new Set<string>();
  /** `validated` as of the running refresh. A node's memo that read `validated` would depend on every change. */
  private refreshInputs: ReadonlyMap<string, CacheEntry> = new Map();
  private workUnits = 0;

  private constructor(project: Project) {
    this.project = project;
  }

  static forProject(project: Project): ColumnStore {
    const store = ColumnStore.stores.get(project) ?? new ColumnStore(project);
    ColumnStore.stores.set(project, store);
    return store;
  }

  /** Replaced by an empty map whenever an entry may be stale. */
  private get validated(): Map<string, CacheEntry> {
    return this.project.getRevisionCache(createValidationCache).entries;
  }

  cacheWarehouseColumns(node: ProjectNode, columns: readonly WarehouseColumn[]): void {
    this.fetched.set(node.id, { identity: this.getIdentity(node), columns });
    this.entries.delete(node.id);
    this.project.getRevisionCache(createValidationCache).entries = new Map();
  }

  /** Returns the columns of `id`, inferring them and those of its ancestors synchronously. */
  readonly get: ParentColumns = (id) => {
    if (!this.getCurrent(id)) for (const _ of this.iterateUpdates([id]));
    return this.getCurrent(id);
  };

  /** Infers the columns of `ids`, yielding to the event loop between time slices. */
  async load(ids: readonly string[], signal?: AbortSignal): Promise<void> {
    await this.loadUntil(ids, () => signal?.aborted === true);
    signal?.throwIfAborted();
  }

  /**
   * Like `load`, but after `FOREGROUND_NODE_LIMIT` nodes it returns false and continues in the background.
   * `useTimeout` adds a time limit in large projects; set it for requests that the editor repeats.
   */
  async loadWithinLimit(ids: readonly string[], useTimeout = false): Promise<boolean> {
    const limit = this.workUnits + FOREGROUND_NODE_LIMIT;
    const isTimed = useTimeout && this.project.listRefNames().length > LARGE_PROJECT.models;
    const deadline = performance.now() + (isTimed ? LARGE_PROJECT.timeoutMilliseconds : Number.POSITIVE_INFINITY);
    if (await this.loadUntil(ids, () => this.workUnits >= limit || performance.now() > deadline)) return true;
    const key = ids.join();
    if (!this.backgroundLoads.has(key)) {
      this.backgroundLoads.add(key);
      // The next request for these nodes reports the error.
      void waitForTimeSlice()
        .then(() => this.load(ids))
        .catch(() => undefined)
        .finally(() => this.backgroundLoads.delete(key));
    }
    return false;
  }

  /** Loads `id` within the foreground limit, and returns a lookup of the columns available by then. */
  async loadPartial(id: string): Promise<ParentColumns> {
    await this.loadWithinLimit([id]);
    return this.getAvailable();
  }

  /**
   * Returns a column lookup that does not wait for all ancestors. A model with unchanged text keeps its last
   * result; for any other, only the ancestors that a `*` selects from are analyzed.
   */
  getAvailable(): ParentColumns {
    const approximations = new Map<string, NodeColumns | undefined>();
    let remainingNodes = FOREGROUND_NODE_LIMIT;
    const lookupCached: ParentColumns = (id) =>
      this.getCurrent(id) ?? approximations.get(id) ?? this.getDeclaredOnly(id);
    const lookupColumns: ParentColumns = (id) => {
      const node = this.getCurrent(id) || approximations.has(id) ? undefined : this.project.findNode(id);
      if (!node) return lookupCached(id);
      const previousEntry = this.entries.get(id);
      if (previousEntry?.text !== undefined && previousEntry.text === this.getSqlText(node))
        approximations.set(id, previousEntry.columns);
      if (approximations.has(id) || remainingNodes-- <= 0) return lookupCached(id);
      const inferNodeColumns = (): NodeColumns =>
        inferColumns(this.project, node, lookupCached, this.getFetchedColumns(node));
      const initialColumns = inferNodeColumns();
      approximations.set(id, initialColumns);
      const unloadedParents = initialColumns.wildcardParentIds.filter((parent) => !this.getCurrent(parent)).slice(0, 1);
      for (const parent of unloadedParents) lookupColumns(parent);
      if (unloadedParents.length > 0) approximations.set(id, inferNodeColumns());
      return lookupCached(id);
    };
    return lookupColumns;
  }

  getCurrent(id: string): NodeColumns | undefined {
    return this.validated.get(id)?.columns;
  }

  /** True only if analyzing the query of `node` again would produce no diagnostics. */
  hasNoDiagnostics(node: ProjectNode): boolean {
    return this.validated.get(node.id)?.hasNoDiagnostics === true && this.project.findNode(node.id) === node;
  }

  private async loadUntil(ids: readonly string[], shouldStop: () => boolean): Promise<boolean> {
    let { validated } = this;
    let steps = this.iterateUpdates(ids);
    const timeSlicer = new TimeSlicer();
    while (!steps.next().done) {
      if (shouldStop()) return false;
      if (!timeSlicer.isSliceExpired) continue;
      await timeSlicer.pause();
      if (validated !== this.validated) [validated, steps] = [this.validated, this.iterateUpdates(ids)];
    }
    return true;
  }

  /** Updates the entries of `ids` and their ancestors, parents first. Yields after each node. */
  private *iterateUpdates(ids: readonly string[]): Generator<void> {
    const stack = ids.toReversed().map((id) => ({ id, parentsDone: false }));
    const visited = new Set<string>();
    for (let next = stack.pop(); next; next = stack.pop()) {
      const { id, parentsDone } = next;
      if (this.getCurrent(id) || (!parentsDone && visited.has(id))) continue;
      const parents = this.getParentIds(id);
      if (!parents) {
        this.entries.delete(id);
        this.edges.delete(id);
      } else if (parentsDone) this.refreshEntry(id);
      else {
        visited.add(id);
        stack.push({ id, parentsDone: true });
        for (const parent of parents) stack.push({ id: parent, parentsDone: false });
      }
      yield;
    }
  }

  /** Returns the ids of the nodes that the columns of `id` depend on, or undefined if `id` does not exist. */
  private getParentIds(id: string): readonly string[] | undefined {
    const memo =
      this.edges.get(id) ??
      this.project.createMemo(() => {
        const node = this.project.findNode(id);
        return node && (hasSql(node) ? node.dependsOn : []);
      });
    this.edges.set(id, memo);
    return memo.get();
  }

  private refreshEntry(id: string): void {
    this.workUnits += VALIDATION_COST;
    const { validated } = this;
    this.refreshInputs = validated;
    const previous = this.entries.get(id);
    const isCurrent =
      previous && [...previous.parents].every(([parent, columns]) => validated.get(parent)?.columns === columns);
    const { memo, parents } = isCurrent ? previous : this.createTrackedMemo(id);
    const entry = { ...memo.get(), memo, parents };
    this.entries.set(id, entry);
    validated.set(id, entry);
  }

  private createTrackedMemo(id: string): Pick<CacheEntry, "memo" | "parents"> {
    const parents: CacheEntry["parents"] = new Map();
    const lookupColumns: ParentColumns = (parent) => {
      const columns = this.refreshInputs.get(parent)?.columns;
      parents.set(parent, columns);
      return columns ?? this.getDeclaredOnly(parent);
    };
    const memo = this.project.createMemo(() => {
      this.workUnits++;
      parents.clear();
      const node = this.project.findNode(id);
      if (!node)
        return {
          columns: createPartialColumns([], `The node ${id} no longer exists.`),
          text: undefined,
          hasNoDiagnostics: false,
        };
      const analysis = analyzeOutputIfSql(this.project, node, lookupColumns);
      const inferred = inferColumns(this.project, node, lookupColumns, this.getFetchedColumns(node), analysis);
      const hasNoDiagnostics =
        analysis?.references.missing.length === 0 &&
        getLiteralTables(analysis).length === 0 &&
        [...parents.values()].every(Boolean);
      const previous = this.entries.get(id)?.columns;
      // Reusing the old object keeps the entries of downstream models valid.
      return {
        columns: previous && dequal(previous, inferred) ? previous : inferred,
        text: this.getSqlText(node),
        hasNoDiagnostics,
      };
    });
    return { memo, parents };
  }

  private getSqlText(node: ProjectNode): string | undefined {
    return hasSql(node) ? this.project.readText(node.file) : undefined;
  }

  private getDeclaredOnly(id: string): NodeColumns | undefined {
    const node = this.project.findNode(id);
    return (
      node &&
      createPartialColumns(
        getDeclaredColumns(node, getProjectDialect(this.project)),
        "Column inference for this node has not finished.",
      )
    );
  }

  /** Fetched columns stay valid while the relation and, except for a source, the file's text are unchanged. */
  private getIdentity(node: ProjectNode): string {
    return `${node.relation?.sql}\0${node.resourceType === "source" ? "" : this.project.readText(node.file)}`;
  }

  private getFetchedColumns(node: ProjectNode): readonly WarehouseColumn[] | undefined {
    const fetched = this.fetched.get(node.id);
    return fetched && fetched.identity === this.getIdentity(node) ? fetched.columns : undefined;
  }
}
