import { escapeJinja } from "../../jinja/index.ts";
import { toYamlName } from "../../semantic/properties/column-names.ts";
import { getNameKey, getStoredName, quoteIfNeeded, type SqlDialect } from "../../sql/dialect.ts";
import { isNestedType } from "../../sql/type-comparison.ts";

export interface SourceColumn {
  /** The column name as the warehouse stores it. */
  readonly stored: string;
  readonly type: string;
  /** Raw YAML text: a `doc()` call is not rendered. */
  readonly description: string;
}

export interface ModelColumn extends SourceColumn {
  /** The SQL identifier of the source column. */
  readonly sql: string;
  /** The SQL identifier of the model column. */
  readonly alias: string;
  /** The complete select item. */
  readonly expression: string;
  /** The name of the model column in YAML. */
  readonly name: string;
  readonly quote?: boolean;
}

export function toSnakeCase(name: string): string {
  return name
    .replace(/(?<=[\p{Ll}\d])(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})/gu, "_")
    .split(/[^\p{L}\p{M}\p{N}_]+/u)
    .filter(Boolean)
    .join("_")
    .toLowerCase();
}

export function createModelColumns(
  columns: readonly SourceColumn[],
  dialect: SqlDialect,
  options: { readonly snakeCase: boolean; readonly casts: boolean },
): ModelColumn[] {
  const computeKey = (stored: string): string => getNameKey(stored, true, dialect);
  const usedKeys = new Set(columns.map(({ stored }) => computeKey(stored)));
  return columns.map((column) => {
    const renamed = options.snakeCase ? getStoredName(toSnakeCase(column.stored), false, dialect) : "";
    // A column is not renamed if the new name collides with another column.
    const isAvailable =
      renamed !== "" && (computeKey(renamed) === computeKey(column.stored) || !usedKeys.has(computeKey(renamed)));
    const output = isAvailable ? renamed : column.stored;
    usedKeys.add(computeKey(output));
    const sql = escapeJinja(quoteIfNeeded(column.stored, dialect));
    const alias = escapeJinja(quoteIfNeeded(output, dialect));
    const value = options.casts ? formatCast(sql, column.type, dialect) : sql;
    return {
      ...column,
      ...toYamlName(output, dialect),
      sql,
      alias,
      expression: value === alias ? value : `${value} as ${alias}`,
    };
  });
}

/** Skips nested types, because `cast` often rejects the syntax in which the catalog reports them. */
function formatCast(sql: string, type: string, { castTypeAliases }: SqlDialect): string {
  if (type === "" || isNestedType(type)) return sql;
  return `cast(${sql} as ${escapeJinja(castTypeAliases?.get(type.toLowerCase()) ?? type)})`;
}
