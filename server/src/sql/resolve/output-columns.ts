import type { Branch, Name } from "../syntax/ast.ts";
import {
  type Column,
  type ColumnName,
  copyValue,
  createColumn,
  createColumnName,
  mergeColumnValues,
  Relation,
  UNKNOWN_VALUE,
  UnresolvedWildcard,
} from "./relation.ts";
import type { Resolution } from "./scope.ts";

/** Returns the columns of a set operation. The right operand of `except` contributes no origins. */
export function combineBranches(
  branches: readonly Branch[],
  relations: readonly Relation[],
  resolution: Resolution,
): Relation {
  const [first] = relations;
  if (!first || relations.length === 1) return first ?? Relation.createUnknown();
  const sides = relations.filter((_, index) => branches[index]?.operator !== "except");
  const byName = branches.some((branch) => branch.byName);
  const outputColumns = byName ? deduplicateByKey(sides.flatMap((side) => side.columns)) : first.columns;
  const columns = outputColumns.map((name, index) => {
    const matches = sides.flatMap((side): Column[] => {
      if (side === first && !byName) return [name];
      // If column positions are unknown, fall back to matching by name.
      const byPosition = !byName && !first.hasWildcards && !side.hasWildcards;
      const match = byPosition ? side.columns[index] : side.find(name);
      return match ? [match] : [];
    });
    for (const { origins } of matches) resolution.consumeSteps(origins.size + 1);
    return createColumn(name, mergeColumnValues(matches), name.span);
  });
  const hasWildcards = byName ? sides.some((side) => side.hasWildcards) : first.hasWildcards;
  if (!hasWildcards) return new Relation(columns);
  const createMergedColumn = (name: ColumnName): Column =>
    createColumn(name, mergeColumnValues(sides.flatMap((side) => side.find(name) ?? [])));
  const tableIds = sides.flatMap(({ wildcards }) => (wildcards.length === 1 ? (wildcards[0]?.tableIds ?? []) : []));
  return new Relation(columns, [new UnresolvedWildcard(createMergedColumn, [...new Set(tableIds)])]);
}

function deduplicateByKey(columns: readonly Column[]): Column[] {
  const seen = new Set<string>();
  return columns.filter(({ key }) => !seen.has(key) && seen.add(key));
}

/** Applies the column list `names` of a table alias or CTE to `relation`. */
export function renameColumns(relation: Relation, names: readonly Name[], resolution: Resolution): Relation {
  const { dialect, references } = resolution;
  if (names.length === 0) return dialect.family === "duckdb" ? suffixDuplicateNames(relation) : relation;
  const renamed = names.map((name, index) => {
    const aliasName = createColumnName(name.text, name.quoted, dialect);
    const source = relation.hasWildcards ? relation.findDeclared(aliasName.key) : relation.columns[index];
    const created = createColumn(aliasName, source ? copyValue(source) : UNKNOWN_VALUE, name);
    references.columns.push({ span: name, column: created });
    return created;
  });
  if (!relation.hasWildcards) return new Relation([...renamed, ...relation.columns.slice(names.length)]);
  const requiresAllAliases = dialect.family === "trino" || dialect.family === "tsql";
  return new Relation(renamed, requiresAllAliases ? [] : relation.wildcards);
}

/** Adds numeric suffixes as DuckDB does: the second `id` of a subquery or table becomes `id_1`. */
export function suffixDuplicateNames(relation: Relation): Relation {
  if (
    relation.columns.every((candidate) => candidate.key === "" || relation.findDeclared(candidate.key) === candidate)
  ) {
    if (new Set(relation.columns).size === relation.columns.length) return relation;
  }
  const counts = new Map<string, number>();
  const columns = relation.columns.map((candidate) => {
    let suffix = "";
    while (candidate.key !== "" && counts.has(candidate.key + suffix)) {
      const count = (counts.get(candidate.key) ?? 0) + 1;
      counts.set(candidate.key, count);
      suffix = `_${count}`;
    }
    counts.set(candidate.key + suffix, 0);
    return suffix
      ? createColumn({ name: candidate.name + suffix, key: candidate.key + suffix }, copyValue(candidate))
      : candidate;
  });
  return new Relation(columns, relation.wildcards);
}
