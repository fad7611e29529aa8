import { escapeJinja } from "../../jinja/index.ts";
import type { ColumnProperties } from "../../project/api.ts";
import { getNameKey, needsQuotes, type SqlDialect } from "../../sql/dialect.ts";
import { getEntryName, getWarehouseName } from "../columns/declared.ts";

/** Converts the warehouse column name `stored` to the `name` and `quote` of a YAML column entry. */
export function toYamlName(stored: string, dialect: SqlDialect): { name: string; quote?: true } {
  if (needsQuotes(stored, dialect)) return { name: escapeJinja(stored), quote: true };
  const isFoldedUpperCase =
    stored === stored.toUpperCase() && (dialect.caseFolding === "upper" || !dialect.caseSensitive);
  return { name: isFoldedUpperCase ? stored.toLowerCase() : stored };
}

/** Returns the name that the warehouse would report for the YAML entry `column`. */
export function getStoredColumnName(column: ColumnProperties, dialect: SqlDialect): string {
  return getWarehouseName(getEntryName(column, dialect), dialect);
}

/** BigQuery lets a contract declare a struct as its fields alone. Returns the lower-case names of such structs. */
export function getImplicitStructNames(declared: readonly ColumnProperties[], dialect: SqlDialect): Set<string> {
  if (!dialect.declaresStructFields) return new Set();
  return new Set(declared.flatMap(({ name }) => /^[^.]+(?=\.)/.exec(name.replaceAll("`", "").toLowerCase()) ?? []));
}

/** Maps each `stored` name to its `declared` column: by the dialect's case rules first, then case-insensitively. */
export function matchColumns(
  stored: readonly string[],
  declared: readonly ColumnProperties[],
  dialect: SqlDialect,
): Map<string, ColumnProperties> {
  const matches = new Map<string, ColumnProperties>();
  const unmatched = new Set(declared);
  for (const computeKey of [(name: string) => getNameKey(name, true, dialect), (name: string) => name.toLowerCase()]) {
    const byKey = new Map([...unmatched].map((column) => [computeKey(getStoredColumnName(column, dialect)), column]));
    for (const name of stored) {
      const column = matches.has(name) ? undefined : byKey.get(computeKey(name));
      if (column && unmatched.delete(column)) matches.set(name, column);
    }
  }
  return matches;
}
