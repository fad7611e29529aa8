import type { Expression, Join, Name, Table } from "../syntax/ast.ts";
import { resolveName } from "./names.ts";
import { renameColumns } from "./output-columns.ts";
import { resolveQuery } from "./query.ts";
import {
  type Column,
  type ColumnName,
  createColumn,
  createColumnName,
  getIdentifierKey,
  mergeColumnValues,
  Relation,
} from "./relation.ts";
import { type Resolution, Scope, type Source } from "./scope.ts";
import { resolvePivot, resolveTableFunction, resolveUnpivot, unnestArray } from "./table-functions.ts";

/** Adds the joined tables to `scope`. Returns the join conditions unresolved, since they may use select aliases. */
export function resolveJoins(joins: readonly Join[], scope: Scope, resolution: Resolution): Expression[] {
  const conditions: Expression[] = [];
  for (const join of joins) {
    const { table } = join;
    if (table.kind === "nested" && !table.alias) {
      const inner = new Scope(scope);
      conditions.push(...resolveJoins(table.joins, inner, resolution));
      addToStar(join, inner.star, inner.sources, scope, resolution);
      scope.sources.push(...inner.sources);
      for (const [key, merged] of inner.merged) if (!scope.merged.has(key)) scope.merged.set(key, merged);
    } else {
      const source = resolveTable(table, scope, resolution);
      addToStar(join, source.relation, [source], scope, resolution);
      scope.sources.push(source);
    }
    conditions.push(...join.conditions);
  }
  return conditions;
}

function addToStar(
  join: Join,
  right: Relation,
  sources: readonly Source[],
  scope: Scope,
  resolution: Resolution,
): void {
  resolution.consumeSteps(right.columns.length + scope.sources.length);
  const shared =
    join.natural || join.using.length > 0 ? mergeJoinColumns(join, right, sources, scope, resolution) : undefined;
  if (join.side === "filter") return;
  for (const candidate of right.columns) if (!shared?.has(candidate.key)) scope.starColumns.push(candidate);
  scope.starWildcards.push(...right.wildcards);
  if (!shared) return;
  for (const [key, merged] of shared) scope.merged.set(key, merged);
  // DuckDB keeps a merged column at its position in the left table. Standard SQL moves it to the front.
  const keepsPosition = resolution.dialect.family === "duckdb";
  const pendingColumns = new Map(shared);
  const rest = scope.starColumns.flatMap((candidate) => {
    const merged = pendingColumns.get(candidate.key);
    if (!merged) return [candidate];
    pendingColumns.delete(candidate.key);
    return keepsPosition ? [merged] : [];
  });
  scope.starColumns = [...(keepsPosition ? pendingColumns : shared).values(), ...rest];
}

/** Returns the join columns of `using` or of a natural join by key, each merged from the left and right tables. */
function mergeJoinColumns(
  join: Join,
  right: Relation,
  rightSources: readonly Source[],
  scope: Scope,
  { dialect, references }: Resolution,
): Map<string, Column> {
  const left = scope.star;
  const shared = new Map<string, Column>();
  const mergeColumn = (name: ColumnName, reference?: Name): void => {
    const [fromLeft, fromRight] = [left.find(name), right.find(name)];
    const sides = (join.side === "right" ? [fromRight, fromLeft] : [fromLeft, fromRight]).filter((side) => !!side);
    const merged = createColumn(fromLeft ?? name, mergeColumnValues(sides));
    shared.set(name.key, merged);
    if (!reference) return;
    if (fromLeft && fromRight) references.columns.push({ span: reference, column: merged });
    else
      references.missing.push({
        name: reference,
        sources: fromLeft ? rightSources : [...scope.sources],
        isQualifier: false,
      });
  };
  for (const name of join.using) mergeColumn(createColumnName(name.text, name.quoted, dialect), name);
  if (join.natural)
    for (const candidate of left.columns)
      if (candidate.key && right.findDeclared(candidate.key)) mergeColumn(candidate);
  return shared;
}

function resolveTable(table: Table, scope: Scope, resolution: Resolution): Source {
  const unaliased = resolveTableBody(table, scope, resolution);
  const name = table.alias ?? unaliased.name;
  const hasColumnAliasesApplied = table.kind === "function";
  const relation = hasColumnAliasesApplied
    ? unaliased.relation
    : renameColumns(unaliased.relation, table.columns, resolution);
  const source: Source = { ...unaliased, name, key: name && getIdentifierKey(name, resolution.dialect), relation };
  if (table.alias) resolution.references.aliases.push({ span: table.alias, source });
  return source;
}

type UnaliasedSource = Pick<Source, "relation" | "cte" | "tableId"> & { readonly name?: Name | undefined };

function resolveTableBody(table: Table, scope: Scope, resolution: Resolution): UnaliasedSource {
  switch (table.kind) {
    case "named":
      resolution.references.tableSlots.push({ span: table.slot, scope });
      return resolveNamedTable(table, table.parts, scope, resolution);
    case "derived": {
      const isLateral = table.lateral || !["trino", "postgres"].includes(resolution.dialect.family);
      return { relation: resolveQuery(table.query, isLateral ? scope : scope.parent, resolution) };
    }
    case "function":
      return { relation: resolveTableFunction(table, { resolution, scope, aliases: "none" }) };
    case "nested": {
      const inner = new Scope(scope);
      resolveJoins(table.joins, inner, resolution);
      return { relation: inner.star };
    }
    case "reshaped":
      resolveTable(table.input, scope, resolution);
      return { relation: Relation.createUnknown() };
    default: {
      const inner = new Scope(scope.parent);
      const input = resolveTable(table.input, scope, resolution);
      inner.sources.push(input);
      const context = { resolution, scope: inner, aliases: "none" } as const;
      const relation =
        table.kind === "pivot"
          ? resolvePivot(table, input.relation, context)
          : resolveUnpivot(table, input.relation, context);
      return { name: input.name, relation };
    }
  }
}

function resolveNamedTable(
  table: Table,
  parts: readonly Name[],
  scope: Scope,
  resolution: Resolution,
): UnaliasedSource {
  const { dialect, references } = resolution;
  const [first] = parts;
  const name = parts.at(-1);
  const key = first && getIdentifierKey(first, dialect);
  const cte = key && parts.length === 1 ? scope.findCte(key) : undefined;
  if (cte && name) {
    references.cteNames.push({ span: name, binding: cte });
    return { name, cte, relation: cte.relation };
  }
  references.tables.push(parts);
  const schema = resolution.lookUpTable(parts);
  if (schema) return { name, tableId: schema.id, relation: resolution.getRelation(schema) };
  const allowsImplicitUnnest = dialect.family === "bigquery" || dialect.family === "redshift";
  if (key && allowsImplicitUnnest && parts.length > 1 && scope.findSource(key)) {
    const array = resolveName(parts, { resolution, scope, aliases: "none" });
    return { name, relation: unnestArray(array, table.alias ?? name, resolution) };
  }
  return { name, relation: Relation.createUnknown() };
}
