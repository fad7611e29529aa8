import { UserError } from "../../base/user-error.ts";
import type {
  CompiledSql,
  CompileOptions,
  CompileResult,
  DbtInvocation,
  Lookup,
  LookupResult,
  NodeRelation,
  Project,
  ProjectNode,
} from "../../project/api.ts";
import { prependCtes } from "../../sql/ctes.ts";
import type { SqlDialect } from "../../sql/dialect.ts";
import { getStatementSpan, isReadOnlyQuery } from "../../sql/statement.ts";
import { catchMissingRelation } from "../../warehouse/tables.ts";
import type { Warehouse, WarehouseColumn, WarehouseTable } from "../../warehouse/warehouse.ts";
import { getDisplayName, getParents, getTablesRead, includesNode, isEphemeral, isSqlModel } from "../nodes.ts";
import { collectIdentifiers } from "./sql-text.ts";

export interface ResolvedCompilation {
  readonly compiled: CompileResult;
  /** The non-ephemeral models that are inlined in the SQL as CTEs. */
  readonly inlined: readonly ProjectNode[];
  /** The warehouse lookups that the templates made. */
  readonly lookups: readonly Lookup[];
}

const MAX_LOOKUPS = 200;
const MAX_LOOKUP_ROWS = 100_000;
const MISSING_RELATION: LookupResult = { exists: false, columns: [], rows: [] };
/** The lookup result for a draft: it exists, but as a view, so `is_incremental()` is false. */
export const DRAFT_VIEW: LookupResult = { exists: true, isView: true, columns: [], rows: [] };

/** The reason why a lookup has no reliable result. */
type LookupRejection = string;
type LookupResolver = (lookup: Lookup) => Promise<LookupResult | LookupRejection | undefined>;

/** Compiles nodes, resolving their lookups on the warehouse. Results are cached, so create one instance per user action. */
export class WarehouseCompiler {
  readonly project: Project;
  readonly warehouse: Warehouse;
  readonly signal: AbortSignal | undefined;
  readonly dialect: SqlDialect;
  private readonly invocation: DbtInvocation | undefined;
  private readonly tables = new Map<string, Promise<WarehouseTable | undefined>>();
  private readonly queries = new Map<string, Promise<LookupResult | LookupRejection>>();
  private readonly descriptions = new Map<string, Promise<readonly WarehouseColumn[]>>();

  constructor(project: Project, warehouse: Warehouse, signal?: AbortSignal, invocation?: DbtInvocation) {
    this.project = project;
    this.warehouse = warehouse;
    this.signal = signal;
    this.invocation = invocation;
    this.dialect = project.adapter.dialect;
  }

  /** Compiles `node` as dbt does, against the existing tables. */
  compile(
    node: ProjectNode,
    options: Pick<CompileOptions, "fullRefresh" | "text" | "storeFailures"> = {},
  ): Promise<ResolvedCompilation> {
    return this.compileWithLookups(node, options, [], []);
  }

  /** Compiles `node` as a full refresh, inlining its ephemeral and unbuilt parents. */
  async compileDraft(node: ProjectNode, options: Pick<CompileOptions, "text"> = {}): Promise<ResolvedCompilation> {
    const inlined = await this.findModelsToInline(node);
    return this.compileWithLookups(node, { ...options, fullRefresh: true }, inlined, []);
  }

  /** `resolve` handles the lookups on `inlined`. When it returns undefined, the warehouse is queried. */
  async compileWithResolver(
    node: ProjectNode,
    options: CompileOptions,
    inlined: readonly ProjectNode[],
    resolve: LookupResolver,
  ): Promise<ResolvedCompilation> {
    return { ...(await this.compileWithLookups(node, options, [], [], resolve)), inlined };
  }

  async describeDraft(model: ProjectNode): Promise<readonly WarehouseColumn[]> {
    return this.describeQuery(getSqlOrThrow(model, (await this.compileDraft(model)).compiled).sql);
  }

  /** Returns the inputs of `node` whose tables do not exist, traversing ephemeral models and `inlined`. */
  async findMissingParents(node: ProjectNode, inlined: readonly ProjectNode[] = []): Promise<ProjectNode[]> {
    const inputNodes = getTablesRead(this.project, node, inlined);
    const missing = await Promise.all(inputNodes.map((parent) => this.isMissing(parent)));
    return inputNodes.filter((_, index) => missing[index]);
  }

  async isMissing(node: ProjectNode): Promise<boolean> {
    return node.relation !== undefined && node.resourceType !== "function" && !(await this.getTable(node.relation));
  }

  private async findModelsToInline(node: ProjectNode): Promise<ProjectNode[]> {
    const visitedIds = new Set([node.id]);
    const ctes: ProjectNode[] = [];
    const visitParent = async (parent: ProjectNode): Promise<void> => {
      if (visitedIds.has(parent.id) || !isSqlModel(parent)) return;
      visitedIds.add(parent.id);
      if (!isEphemeral(parent) && !(await this.isMissing(parent))) return;
      ctes.push(parent);
      await Promise.all(getParents(this.project, parent).map(visitParent));
    };
    await Promise.all(getParents(this.project, node).map(visitParent));
    ctes.sort((a, b) => a.id.localeCompare(b.id));
    assertUniqueCteNames(ctes);
    return ctes.filter((model) => !isEphemeral(model));
  }

  /** `compileStack` lists the models being compiled, to prevent a recursive lookup of their columns. */
  private async compileWithLookups(
    node: ProjectNode,
    options: CompileOptions,
    inlined: readonly ProjectNode[],
    compileStack: readonly ProjectNode[],
    resolve?: LookupResolver,
  ): Promise<ResolvedCompilation> {
    const lookupResults = new Map<string, LookupResult>();
    const lookups: Lookup[] = [];
    const inline = new Set(inlined.map(({ id }) => id));
    const resolveLookup = (lookup: Lookup): LookupResult | undefined => lookupResults.get(getLookupKey(lookup));
    for (;;) {
      this.signal?.throwIfAborted();
      const compiled = this.project.compile(node, { inline, ...options, invocation: this.invocation, resolveLookup });
      if (compiled.status !== "unknown" || !compiled.requiredLookup) return { compiled, inlined, lookups };
      const lookupResult =
        lookups.push(compiled.requiredLookup) > MAX_LOOKUPS
          ? `The template exceeds the limit of ${MAX_LOOKUPS} warehouse lookups.`
          : ((await resolve?.(compiled.requiredLookup)) ??
            (await this.resolveLookup(compiled.requiredLookup, inlined, [...compileStack, node])));
      if (typeof lookupResult === "string") {
        return {
          compiled: {
            status: "unknown",
            reason: lookupResult,
            uncertainty: { code: "requires-warehouse", message: lookupResult },
            span: compiled.span,
          },
          inlined,
          lookups,
        };
      }
      lookupResults.set(getLookupKey(compiled.requiredLookup), lookupResult);
    }
  }

  private async resolveLookup(
    lookup: Lookup,
    inlined: readonly ProjectNode[],
    compileStack: readonly ProjectNode[],
  ): Promise<LookupResult | LookupRejection> {
    const compileDraftSql = async (model: ProjectNode): Promise<string> =>
      getSqlOrThrow(
        model,
        (await this.compileWithLookups(model, { fullRefresh: true }, inlined, compileStack)).compiled,
      ).sql;

    if (lookup.kind === "query") {
      const names = collectIdentifiers(lookup.sql, this.dialect);
      const inputNodes = inlined.filter(
        (model) => names.has(model.cteName.toLowerCase()) && !includesNode(compileStack, model),
      );
      const ctes = await Promise.all(
        inputNodes.map(async (model) => ({ name: model.cteName, sql: await compileDraftSql(model) })),
      );
      return this.runLookupQuery(prependCtes(ctes, lookup.sql, this.dialect));
    }
    const model = inlined.find((candidate) => isRelationOfModel(lookup.relation, candidate));
    if (!model) {
      const table = await this.getTable(lookup.relation);
      return table
        ? { exists: true, isView: table.isView, columns: table.templateColumns ?? table.columns, rows: [] }
        : MISSING_RELATION;
    }
    if (lookup.kind === "relation") return DRAFT_VIEW;
    return includesNode(compileStack, model)
      ? MISSING_RELATION
      : { ...DRAFT_VIEW, columns: await this.describeQuery(await compileDraftSql(model)) };
  }

  runLookupQuery(sql: string): Promise<LookupResult | LookupRejection> {
    return getOrCompute(this.queries, sql, () => this.executeLookupQuery(sql));
  }

  private async executeLookupQuery(sql: string): Promise<LookupResult | LookupRejection> {
    if (!isReadOnlyQuery(sql, this.dialect)) return "The template runs a statement that may modify the warehouse.";
    const { start, end } = getStatementSpan(sql, this.dialect);
    const options = { limit: MAX_LOOKUP_ROWS, signal: this.signal };
    const { columns, rows, truncated } = await this.warehouse.query(sql.slice(start, end), options);
    if (truncated) return `The template runs a query that returns more than ${MAX_LOOKUP_ROWS} rows.`;
    return { exists: true, columns, rows };
  }

  async describeQuery(sql: string): Promise<readonly WarehouseColumn[]> {
    if (!isReadOnlyQuery(sql, this.dialect)) throw new UserError("The model's SQL is not one read-only query.");
    const { end } = getStatementSpan(sql, this.dialect);
    return getOrCompute(this.descriptions, sql, () =>
      this.warehouse.describe(sql.slice(0, end), { signal: this.signal }),
    );
  }

  getTable(relation: NodeRelation): Promise<WarehouseTable | undefined> {
    return getOrCompute(this.tables, relation.sql, () =>
      this.warehouse.getTable(relation, { signal: this.signal }).catch(catchMissingRelation(undefined)),
    );
  }
}

/** The error's `cause` is the reason without the names of the nodes that it affects. */
export function getSqlOrThrow(node: ProjectNode, compiled: CompileResult): CompiledSql {
  if (compiled.status === "compiled") return compiled;
  const { message, rootCause } = compiled.status === "error" ? compiled.diagnostic : compiled.uncertainty;
  throw new UserError(`${getDisplayName(node)} cannot be compiled: ${message}`, { cause: rootCause ?? message });
}

/** Throws if two of `ctes` have the same name, since some warehouses silently use either one. */
export function assertUniqueCteNames(
  ctes: readonly ProjectNode[],
  getName = (model: ProjectNode): string => model.cteName,
): void {
  const byName = Map.groupBy(ctes, (model) => getName(model).toLowerCase());
  const names = [...byName.values()].find((models) => models.length > 1)?.map(getDisplayName);
  if (names) throw new UserError(`${names.join(" and ")} have the same CTE name. Build or rename one of them.`);
}

export function isRelationOfModel(relation: NodeRelation, model: ProjectNode): boolean {
  const equalsIgnoreCase = (a = "", b = ""): boolean => a.toLowerCase() === b.toLowerCase();
  if (equalsIgnoreCase(relation.identifier, model.cteName)) return true;
  const modelRelation = model.relation;
  return (
    equalsIgnoreCase(relation.identifier, modelRelation?.identifier) &&
    equalsIgnoreCase(relation.schema, modelRelation?.schema) &&
    (relation.database === undefined || equalsIgnoreCase(relation.database, modelRelation?.database))
  );
}

function getLookupKey(lookup: Lookup): string {
  return `${lookup.kind} ${lookup.kind === "query" ? lookup.sql : lookup.relation.sql}`;
}

export function getOrCompute<Value>(cache: Map<string, Value>, key: string, compute: () => Value): Value {
  const value = cache.get(key) ?? compute();
  cache.set(key, value);
  return value;
}
