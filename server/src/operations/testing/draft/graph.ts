import { getFileStart } from "../../../base/span.ts";
import type {
  CompiledSql,
  CompileOptions,
  CompileResult,
  Lookup,
  LookupResult,
  ProjectNode,
} from "../../../project/api.ts";
import { collectIdentifiers, includesRelation } from "../../../semantic/compilation/sql-text.ts";
import {
  assertUniqueCteNames,
  DRAFT_VIEW,
  getOrCompute,
  isRelationOfModel,
  type ResolvedCompilation,
  type WarehouseCompiler,
} from "../../../semantic/compilation/warehouse-compiler.ts";
import { getDisplayName, isEphemeral } from "../../../semantic/nodes.ts";
import { quoteName } from "../../../sql/dialect.ts";
import { getStatementSpan, isReadOnlyQuery } from "../../../sql/statement.ts";
import type { WarehouseColumn } from "../../../warehouse/warehouse.ts";
import { rejectByteOrderMark } from "../byte-order-mark.ts";
import { getInliningUnsupportedReason } from "../drafts.ts";
import { CountBatcher } from "./batch.ts";
import { applyContractTypes, hasDeclaredNumberTypes } from "./contract-types.ts";
import { type DraftDefinition, DraftError, isFullRefresh } from "./definition.ts";
import { defineIncremental } from "./merge.ts";
import { AncestorWalker } from "./order.ts";
import { type DraftQuery, findSyntaxError, insertCtes, locateError, locateInBody } from "./query.ts";
import { defineSeed } from "./seed.ts";
import { defineSnapshot } from "./snapshot.ts";

/** Above this number of CTEs, row counts are batched, and parents are replaced by typed stubs when describing a query. */
const MAX_REPEATED_CTES = 16;

export interface DraftGraphOptions {
  /** Merge an incremental model into its table, as `dbt build` does. Otherwise its draft is a full refresh. */
  readonly simulatesBuild: boolean;
  readonly fullRefresh?: boolean;
  /** Called just before the draft of `node` is compiled. */
  readonly onDefine?: (node: ProjectNode) => void;
}

/** The drafts of one run. Each is compiled and described once, however many queries read it. */
export class DraftGraph {
  readonly compiler: WarehouseCompiler;
  readonly drafts: ReadonlyMap<string, ProjectNode>;
  readonly walker: AncestorWalker;
  private readonly options: DraftGraphOptions;
  private readonly draftIds: ReadonlySet<string>;
  private readonly draftsByIdentifier: ReadonlyMap<string, readonly ProjectNode[]>;
  private readonly cteNames = new Map<string, string>();
  private readonly definitions = new Map<string, Promise<DraftDefinition>>();
  private readonly descriptions = new Map<string, Promise<readonly WarehouseColumn[]>>();
  private readonly ownTableReaders = new Set<string>();
  private readonly batcher = new CountBatcher(async (inputs, sql, limit) => {
    const { warehouse, signal, dialect } = this.compiler;
    // Without the hint, DuckDB's planning time grows faster than the square of the length of a chain of shared CTEs.
    const query = await this.prependCtes(inputs, sql, undefined, dialect.needsMaterializedCtes);
    return (await warehouse.query(query.sql, { limit, signal })).rows;
  });

  constructor(compiler: WarehouseCompiler, drafts: ReadonlyMap<string, ProjectNode>, options: DraftGraphOptions) {
    this.compiler = compiler;
    this.drafts = drafts;
    this.options = options;
    this.walker = new AncestorWalker(compiler.project);
    this.draftIds = new Set(drafts.keys());
    const materializedDrafts = [...drafts.values()].filter((node) => !isEphemeral(node));
    this.draftsByIdentifier = Map.groupBy(
      materializedDrafts,
      ({ relation }) => relation?.identifier.toLowerCase() ?? "",
    );
  }

  /** The drafts and ephemeral models that a query over `inputs` needs as CTEs, parents first. */
  getCtes(inputs: readonly ProjectNode[]): ProjectNode[] {
    return this.walker.sortTopologically(inputs, (node) => this.drafts.has(node.id) || isEphemeral(node));
  }

  /** Whether the draft of `node`, once defined, includes rows of its existing table. */
  readsOwnTable(node: ProjectNode): boolean {
    return this.ownTableReaders.has(node.id);
  }

  getCteName(node: ProjectNode): string {
    return getOrCompute(this.cteNames, node.id, () => node.cteName);
  }

  /** Compiles `node` without CTEs, resolving its lookups on draft parents from their drafts. */
  compileBody(node: ProjectNode, options: CompileOptions = {}): Promise<ResolvedCompilation> {
    const parents = this.walker.getParents(node).filter((parent) => this.drafts.has(parent.id) && !isEphemeral(parent));
    const bodyOptions = { fullRefresh: true, inline: this.draftIds, bodyOnly: true, ...options };
    return this.compiler.compileWithResolver(node, bodyOptions, parents, (lookup) =>
      this.resolveLookup(node, lookup, parents),
    );
  }

  /** Throws if `compiled` or a lookup references a draft's existing table, whose rows are stale. `allowed` is exempt. */
  rejectTableNames(compiled: CompiledSql, { lookups }: ResolvedCompilation, allowed?: ProjectNode): void {
    const queries = [compiled.sql, ...lookups.flatMap((lookup) => (lookup.kind === "query" ? lookup.sql : []))];
    const names = new Set(queries.flatMap((sql) => [...collectIdentifiers(sql, this.compiler.dialect)]));
    const referencedDraft = [...names]
      .flatMap((name) => this.draftsByIdentifier.get(name) ?? [])
      .find(({ id, relation }) => id !== allowed?.id && relation && includesRelation(names, relation));
    if (!referencedDraft) return;
    throw new DraftError(
      "skipped",
      `The SQL references the table of ${getDisplayName(referencedDraft)} directly, so it would bypass the draft.`,
    );
  }

  /** Rejects with a DraftError when `node` has no valid draft. */
  getDefinition(node: ProjectNode): Promise<DraftDefinition> {
    return getOrCompute(this.definitions, node.id, async () => {
      this.options.onDefine?.(node);
      const definition = await this.createDefinition(node);
      if (definition.readsOwnTable) this.ownTableReaders.add(node.id);
      return definition;
    });
  }

  /** Prepends to `sql` the CTEs that it needs to read `inputs`. */
  async prependCtes(
    inputs: readonly ProjectNode[],
    sql: string,
    sourceMap?: DraftQuery["sourceMap"],
    isMaterialized = false,
  ): Promise<DraftQuery> {
    const nodes = this.getCtes(inputs);
    assertUniqueCteNames(nodes, (node) => this.getCteName(node));
    const definitions = await Promise.all(nodes.map((node) => this.getDefinition(node)));
    return insertCtes(
      this.compiler.dialect,
      nodes.map((node) => this.getCteName(node)),
      definitions,
      sql,
      sourceMap,
      isMaterialized,
    );
  }

  /** Counts the rows of `sql` in a batched query. Returns undefined if `sql` must run alone. */
  async countRowsInBatch(inputs: readonly ProjectNode[], sql: string): Promise<number | undefined> {
    if (this.getCtes(inputs).length <= MAX_REPEATED_CTES) return undefined;
    return isReadOnlyQuery(`(${sql}\n)`, this.compiler.dialect) ? this.batcher.countRows(inputs, sql) : undefined;
  }

  /** Returns the columns of the draft of `node`. */
  describeNode(node: ProjectNode): Promise<readonly WarehouseColumn[]> {
    return getOrCompute(this.descriptions, node.id, async () => {
      const { sql, body } = await this.getDefinition(node);
      return this.describeSql(node, sql, body);
    });
  }

  /** Returns the columns of `sql`, which reads the parents of `node`. */
  async describeSql(
    node: ProjectNode,
    sql: string,
    body?: DraftDefinition["body"],
  ): Promise<readonly WarehouseColumn[]> {
    const parents = this.getParentsOrThrow(node);
    if (this.getCtes(parents).length > MAX_REPEATED_CTES) {
      const inlined = parents.filter((parent) => this.drafts.has(parent.id) || isEphemeral(parent));
      const stubs = await Promise.all(inlined.map((parent) => this.defineStub(parent)));
      const names = inlined.map((parent) => this.getCteName(parent));
      // A reported type may not be valid in a cast, so only the full query proves an error.
      const columns = await this.compiler
        .describeQuery(insertCtes(this.compiler.dialect, names, stubs, sql).sql)
        .catch(() => undefined);
      if (columns) return columns;
    }
    const query = await this.prependCtes(
      parents,
      sql,
      body && { toCompiled: () => undefined, toSource: (offset) => locateInBody(body, offset) },
    );
    return this.compiler.describeQuery(query.sql).catch((error) => {
      throw locateError(error, query);
    });
  }

  /** Returns a query that selects a typed null for each column of the draft of `node`. */
  private async defineStub(node: ProjectNode): Promise<DraftDefinition> {
    const columns = await this.describeNode(node);
    const list = columns.map(({ name, type }) => `cast(null as ${type}) as ${quoteName(name, this.compiler.dialect)}`);
    return { sql: `select ${list.join(", ")}` };
  }

  /** Throws on a dependency cycle, which would deadlock `getDefinition`. */
  private getParentsOrThrow(node: ProjectNode): readonly ProjectNode[] {
    const parents = this.walker.getParents(node);
    if (!this.getCtes(parents).some(({ id }) => id === node.id)) return parents;
    throw new DraftError("error", `${getDisplayName(node)} depends on itself.`);
  }

  private async createDefinition(node: ProjectNode): Promise<DraftDefinition> {
    const { compiler } = this;
    const { project, dialect } = compiler;
    const { simulatesBuild, fullRefresh } = this.options;
    if (node.resourceType === "seed") return defineSeed(compiler, node, fullRefresh);
    if (node.resourceType === "function")
      throw new DraftError("skipped", `Only dbt can create the function ${node.name}.`);
    const unsupportedReason = getInliningUnsupportedReason(project, node);
    if (unsupportedReason) throw new DraftError("skipped", unsupportedReason);
    rejectByteOrderMark(node, dialect);

    const isSnapshot = node.resourceType === "snapshot";
    const isMerged =
      isSnapshot || (simulatesBuild && node.materialized === "incremental" && !isFullRefresh(node, fullRefresh));
    const existing = isMerged && node.relation ? await compiler.getTable(node.relation) : undefined;
    const table = existing?.isView ? undefined : existing;
    const compilation = await this.compileBody(node, { fullRefresh: !table });
    const compiled = getCompiledOrThrow(node, compilation.compiled);
    this.rejectTableNames(compiled, compilation, table && node);
    const sql = compiled.sql.slice(0, getStatementSpan(compiled.sql, dialect).end);
    if (!isReadOnlyQuery(sql, dialect)) this.rejectStatement(node, sql);
    if (simulatesBuild && !isReadOnlyQuery(`(${compiled.sql}\n)`, dialect)) {
      // Some adapters do not put the query of a view in parentheses.
      const isCertain = node.materialized === "table" || project.adapter.capabilities.parenthesizesViewSql;
      const message = `The SQL of ${getDisplayName(node)} ends with a semicolon, which breaks the statement that dbt wraps it in.`;
      throw new DraftError(isCertain ? "error" : "skipped", message, compiled.sourceMap.toSource(sql.length));
    }
    const body = { sql, offset: 0, sourceMap: compiled.sourceMap };
    if (!table && !isSnapshot && !hasDeclaredNumberTypes(project, node)) return { sql, body };

    const newColumns = await this.describeSql(node, sql, body);
    const input = {
      node,
      adapter: project.adapter,
      dialect,
      body,
      newColumns,
      tableColumns: table?.columns ?? [],
    };
    if (!isSnapshot) return table ? defineIncremental(input) : applyContractTypes(input);
    return defineSnapshot(
      input,
      (text) => getCompiledOrThrow(node, project.compile(node, { text, bodyOnly: true })).sql,
    );
  }

  /** Text that is not one read-only query is never sent to the warehouse. */
  private rejectStatement(node: ProjectNode, sql: string): never {
    const name = getDisplayName(node);
    const syntaxError = findSyntaxError(sql, this.compiler.dialect);
    if (syntaxError)
      throw new DraftError("error", `The SQL of ${name} is invalid: ${syntaxError}.`, getFileStart(node.file));
    throw new DraftError("skipped", `The SQL of ${name} is not one read-only query, so only dbt can run it.`);
  }

  private async resolveLookup(
    node: ProjectNode,
    lookup: Lookup,
    parents: readonly ProjectNode[],
  ): Promise<LookupResult | string | undefined> {
    if (lookup.kind === "query") {
      const names = collectIdentifiers(lookup.sql, this.compiler.dialect);
      const inputs = parents.filter((parent) => names.has(this.getCteName(parent).toLowerCase()));
      if (inputs.length === 0) return undefined;
      this.getParentsOrThrow(node);
      return this.compiler.runLookupQuery((await this.prependCtes(inputs, lookup.sql)).sql);
    }
    const parent = parents.find((candidate) => isRelationOfModel(lookup.relation, candidate));
    if (!parent) return undefined;
    this.getParentsOrThrow(node);
    return lookup.kind === "relation" ? DRAFT_VIEW : { ...DRAFT_VIEW, columns: await this.describeNode(parent) };
  }
}

export function getCompiledOrThrow(node: ProjectNode, compiled: CompileResult): CompiledSql {
  if (compiled.status === "compiled") return compiled;
  if (compiled.status === "error")
    throw new DraftError("error", compiled.diagnostic.message, compiled.diagnostic.location);
  throw new DraftError(
    "skipped",
    `${getDisplayName(node)} has no draft, since only dbt can compile it. ${compiled.reason}`,
  );
}
