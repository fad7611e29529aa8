import { parse } from "csv-parse/sync";
import type { ColumnProperties, DataMap, Project, ProjectNode } from "../../project/api.ts";
import { getStoredName, needsQuotes, quoteIfNeeded, type SqlDialect, unquoteName } from "../../sql/dialect.ts";
import { type ColumnName, createColumnName } from "../../sql/resolve/relation.ts";
import { getYamlString, isMap } from "../../yaml/index.ts";
import { getProjectDialect } from "../nodes.ts";
import type { NodeColumn, NodeColumns } from "./types.ts";

/** Returns the name as the warehouse stores it if `dialect` is case-sensitive, else unchanged. */
export function getWarehouseName({ name, key }: ColumnName, dialect: SqlDialect): string {
  return dialect.caseSensitive ? key : name;
}

export function createNodeColumn(name: ColumnName, dialect: SqlDialect, dataType?: string): NodeColumn {
  const quoted = needsQuotes(getWarehouseName(name, dialect), dialect);
  return { name: name.name, key: name.key, quoted, dataType, castType: undefined, origins: [] };
}

/** A YAML entry is quoted either by `quote: true` or by quotes inside `name`. */
export function getEntryName({ name, quote }: ColumnProperties, dialect: SqlDialect): ColumnName {
  const unquotedName = unquoteName(name);
  return createColumnName(unquotedName, quote || unquotedName !== name, dialect);
}

/** Whether the entry names a struct field, such as `address.city`, or a tested expression, such as `lower(a)`. */
export function isExpressionEntry({ name, quote }: ColumnProperties): boolean {
  return !quote && /[.(|:[{+*]| [-/] /.test(name) && !/^["`]/.test(name);
}

/** Returns a lookup of `items` by name. An exact match takes precedence over a case-insensitive one. */
export function createNameIndex<T>(items: readonly T[], getName: (item: T) => string): (name: string) => T | undefined {
  const exact = new Map<string, T>();
  const folded = new Map<string, T>();
  for (const item of items.toReversed()) {
    exact.set(getName(item), item);
    folded.set(getName(item).toLowerCase(), item);
  }
  return (name) => exact.get(name) ?? folded.get(name.toLowerCase());
}

const entryIndexes = new WeakMap<readonly ColumnProperties[], (name: string) => ColumnProperties | undefined>();

/** Finds the YAML entry of the column `name` of `node`. */
export function findColumnEntry(node: ProjectNode, name: string): ColumnProperties | undefined {
  const { columns } = node;
  const find = entryIndexes.get(columns) ?? createNameIndex(columns, (entry) => unquoteName(entry.name));
  entryIndexes.set(columns, find);
  return find(name);
}

export function getDeclaredColumns(node: ProjectNode, dialect: SqlDialect): NodeColumn[] {
  return node.columns
    .filter((entry) => !isExpressionEntry(entry))
    .map((entry) => createNodeColumn(getEntryName(entry, dialect), dialect, entry.dataType));
}

export function createPartialColumns(columns: readonly NodeColumn[], incompleteBecause: string): NodeColumns {
  return {
    columns,
    complete: false,
    incompleteBecause,
    uncertainty: { message: incompleteBecause },
    wildcardParentIds: [],
  };
}

export function createCompleteColumns(columns: readonly NodeColumn[]): NodeColumns {
  return { columns, complete: true, incompleteBecause: undefined, wildcardParentIds: [] };
}

export function getSeedColumns(project: Project, seed: ProjectNode): NodeColumns {
  const dialect = getProjectDialect(project);
  const { column_types: types, quote_columns: quotes = null } = seed.config;
  const header = readSeedHeader(project, seed);
  const quoted = quotes === null ? !project.adapter.capabilities.leavesSeedColumnsUnquoted : quotes === true;
  const columns = header
    .filter((name) => name !== "")
    .map((name) =>
      createNodeColumn(createColumnName(name, quoted, dialect), dialect, getYamlString(types ?? null, name)),
    );
  const isValidHeader = header.length > 0 && new Set(columns.map(({ key }) => key)).size === header.length;
  return isValidHeader
    ? createCompleteColumns(columns)
    : createPartialColumns(columns, "The CSV header is missing, or has a blank or duplicate column name.");
}

function readSeedHeader(project: Project, seed: ProjectNode): string[] {
  try {
    const delimiter = getYamlString(seed.config, "delimiter") || ",";
    const start = (project.readText(seed.file) ?? "").slice(0, MAX_HEADER_LENGTH);
    return parse(start, { delimiter, to: 1, relax_quotes: true })[0] ?? [];
  } catch {
    return [];
  }
}

const MAX_HEADER_LENGTH = 200_000;

/** Returns the metadata columns that dbt adds to a snapshot's query. */
export function getSnapshotColumns(config: DataMap, dialect: SqlDialect): NodeColumn[] {
  const names = ["dbt_scd_id", "dbt_updated_at", "dbt_valid_from", "dbt_valid_to"];
  if (config.hard_deletes === "new_record") names.push("dbt_is_deleted");
  const renamed = config.snapshot_meta_column_names;
  return names.map((name) => {
    const configuredName = (isMap(renamed) && getYamlString(renamed, name)) || name;
    return createNodeColumn(createColumnName(configuredName, false, dialect), dialect);
  });
}

/** Converts a column that the warehouse reported. An unquoted upper-case name, as on Snowflake, is lowercased. */
export function fromWarehouseColumn(stored: string, type: string, dialect: SqlDialect): NodeColumn {
  const isPlain =
    dialect.caseFolding === "upper" &&
    getStoredName(stored, false, dialect) === stored &&
    !needsQuotes(stored, dialect);
  return createNodeColumn(createColumnName(isPlain ? stored.toLowerCase() : stored, !isPlain, dialect), dialect, type);
}

/** Formats `column` as a SQL identifier. Preserves its original case unless it needs quotes. */
export function formatColumnIdentifier(column: ColumnName, dialect: SqlDialect): string {
  const identifier = quoteIfNeeded(getWarehouseName(column, dialect), dialect);
  return identifier.startsWith(dialect.quote) ? identifier : column.name;
}
