import type { SqlDialect } from "../dialect.ts";
import type { Branch, Expression, Name, Query, Select, SelectItem, Values } from "../syntax/ast.ts";
import { resolveJoins } from "./from.ts";
import type { ResolveContext } from "./names.ts";
import { combineBranches, renameColumns } from "./output-columns.ts";
import {
  type Column,
  createColumn,
  createColumnName,
  deriveValue,
  getIdentifierKey,
  Relation,
  UNNAMED,
  UnresolvedWildcard,
} from "./relation.ts";
import { type CteBinding, type Resolution, Scope } from "./scope.ts";
import { expandStar } from "./star.ts";
import { resolveValue } from "./values.ts";

/** `onFirstBranch` receives the first branch's columns, to bind a recursive CTE before its later branches. */
export function resolveQuery(
  query: Query,
  outer: Scope | undefined,
  resolution: Resolution,
  onFirstBranch?: (relation: Relation) => void,
): Relation {
  const scope = bindCtes(query, outer, resolution);
  const [firstBranch] = query.branches;
  if (firstBranch?.body.kind === "select" && query.branches.length === 1) {
    return resolveSelect(firstBranch.body, scope, resolution, query);
  }
  const relations = query.branches.map(({ body }, index) => {
    const relation = resolveBody(body, scope, resolution);
    if (index === 0) onFirstBranch?.(relation);
    return relation;
  });
  const output = combineBranches(query.branches, relations, resolution);
  const ordering = new Scope(scope);
  // Some warehouses can order a set operation by its branches' input columns, so no name is reported as missing.
  const relation = new Relation(output.columns, [
    ...output.wildcards,
    UnresolvedWildcard.fromValue(deriveValue([]), true),
  ]);
  ordering.sources.push({ name: undefined, key: undefined, relation });
  for (const key of query.orderBy) resolveValue(key, { resolution, scope: ordering, aliases: "none" });
  resolution.references.scopes.push({ span: query, scope: ordering });
  return output;
}

function bindCtes({ ctes, recursive }: Query, outer: Scope | undefined, resolution: Resolution): Scope | undefined {
  if (ctes.length === 0) return outer;
  const scope = new Scope(outer);
  for (const cte of ctes) {
    const key = getIdentifierKey(cte.name, resolution.dialect);
    const binding: CteBinding = { cte, relation: Relation.createUnknown() };
    const bindRelation = (relation: Relation): void => {
      binding.relation = renameColumns(relation, cte.columns, resolution);
      scope.ctes.set(key, binding);
    };
    // Snowflake and T-SQL allow recursion without the `recursive` keyword.
    const mayRecurse = recursive || !scope.findCte(key);
    bindRelation(resolveQuery(cte.query, scope, resolution, mayRecurse ? bindRelation : undefined));
    resolution.references.cteNames.push({ span: cte.name, binding });
  }
  return scope;
}

function resolveBody(body: Branch["body"], scope: Scope | undefined, resolution: Resolution): Relation {
  switch (body.kind) {
    case "select":
      return resolveSelect(body, scope, resolution);
    case "query":
      return resolveQuery(body, scope, resolution);
    case "values":
      return resolveValues(body, { resolution, scope: new Scope(scope), aliases: "none" });
    case "unknown":
      return Relation.createUnknown();
  }
}

function resolveValues({ rows }: Values, context: ResolveContext): Relation {
  const { dialect } = context.resolution;
  const cells = rows.map((row) => row.map((cell) => resolveValue(cell, context)));
  const columns = (cells[0] ?? []).map((first, index) => {
    const values = cells.map((row) => row[index] ?? first);
    const name = getValuesColumnName(index, dialect);
    return createColumn(name ? createColumnName(name, false, dialect) : UNNAMED, deriveValue(values, first.dataType));
  });
  return new Relation(columns);
}

function getValuesColumnName(index: number, { family }: SqlDialect): string | undefined {
  if (family === "duckdb") return `col${index}`;
  if (family === "spark") return `col${index + 1}`;
  return family === "postgres" || family === "snowflake" ? `column${index + 1}` : undefined;
}

function resolveSelect(
  select: Select,
  outer: Scope | undefined,
  resolution: Resolution,
  enclosingQuery?: Query,
): Relation {
  const scope = new Scope(outer);
  const conditions = resolveJoins(select.from, scope, resolution);
  const context: ResolveContext = { resolution, scope, aliases: resolution.dialect.lateralAliases ? "last" : "none" };
  const initialMissingCount = resolution.references.missing.length;
  const columns: Column[] = [];
  const wildcards: UnresolvedWildcard[] = [];
  for (const item of select.items) {
    const relation = resolveItem(item, context);
    for (const outputColumn of relation.columns) columns.push(outputColumn);
    wildcards.push(...relation.wildcards);
  }
  if (resolution.dialect.family === "any") allowForwardAliases(context, initialMissingCount);
  for (const clause of [...conditions, ...select.clauses]) resolveValue(clause, { ...context, aliases: "last" });
  for (const key of enclosingQuery?.orderBy ?? [])
    resolveValue(key, { ...context, aliases: key.kind === "column" ? "first" : "last" });
  const span = { start: select.start, end: enclosingQuery?.end ?? select.end };
  resolution.references.scopes.push({ span, scope, items: select.itemsSpan });
  return new Relation(columns, wildcards);
}

/** Discards missing columns that match a select alias, since some warehouses allow forward references to one. */
function allowForwardAliases({ resolution, scope }: ResolveContext, startIndex: number): void {
  const { missing } = resolution.references;
  const added = missing.splice(startIndex);
  for (const missingColumn of added)
    if (!scope.aliases.has(getIdentifierKey(missingColumn.name, resolution.dialect))) missing.push(missingColumn);
}

function resolveItem(
  { expression, alias }: SelectItem,
  context: ResolveContext,
): Pick<Relation, "columns" | "wildcards"> {
  const { dialect, references } = context.resolution;
  if (expression.kind === "star") return expandStar(expression, context);
  const value = resolveValue(expression, context);
  if (expandsToMultipleColumns(expression, alias))
    return { columns: [], wildcards: [UnresolvedWildcard.fromValue(value)] };
  const name = alias ?? getImplicitName(expression, dialect);
  if (!name) return { columns: [createColumn(UNNAMED, value)], wildcards: [] };
  const referencedName = createColumnName(name.text, name.quoted, dialect);
  // DuckDB uses the letter case of the column's declaration, not that of the reference.
  const [source] = value.copyOf;
  const outputName =
    !alias && dialect.family === "duckdb" && source?.key === referencedName.key ? source : referencedName;
  const created = createColumn(outputName, value, name);
  if (alias) {
    references.columns.push({ span: alias, column: created });
    context.scope.aliases.set(created.key, created);
  }
  return { columns: [created], wildcards: [] };
}

function getImplicitName(expression: Expression, dialect: SqlDialect): Name | undefined {
  if (expression.kind === "column") return expression.parts.at(-1);
  if (expression.kind === "field") return expression.name;
  const keepsName = dialect.family === "postgres" || dialect.family === "redshift";
  return expression.kind === "cast" && keepsName ? getImplicitName(expression.operand, dialect) : undefined;
}

/** True for DuckDB's `columns(...)` and `unnest` of a struct, and for Spark's generator functions. */
function expandsToMultipleColumns(expression: Expression, alias: Name | undefined): boolean {
  switch (expression.kind) {
    case "call":
      if (expression.name === "columns") return true;
      if (["unnest", "explode", "posexplode", "inline", "stack", "json_tuple"].includes(expression.name)) {
        return !alias || expression.args.length > 1;
      }
      return expression.args.some(isColumnsCall);
    case "operation":
      return expression.operands.some(isColumnsCall);
    case "cast":
      return expandsToMultipleColumns(expression.operand, alias);
    default:
      return false;
  }
}

function isColumnsCall(expression: Expression): boolean {
  return expression.kind === "call" && expression.name === "columns";
}
