import { parse } from "csv-parse/sync";
import { getFileStart } from "../../../base/span.ts";
import { getErrorMessage } from "../../../base/user-error.ts";
import { Decimal } from "../../../jinja/index.ts";
import type { ProjectNode } from "../../../project/api.ts";
import { isNumericType } from "../../../semantic/compilation/cells.ts";
import type { WarehouseCompiler } from "../../../semantic/compilation/warehouse-compiler.ts";
import { getStoredName, quoteName, type SqlDialect } from "../../../sql/dialect.ts";
import { isSameType } from "../../../sql/type-comparison.ts";
import { quoteLiteral } from "../../../warehouse/sql-text.ts";
import type { Cell, WarehouseColumn, WarehouseTable } from "../../../warehouse/warehouse.ts";
import { getYamlString } from "../../../yaml/index.ts";
import { getTextLength } from "./column-types.ts";
import { type DraftDefinition, DraftError, isFullRefresh } from "./definition.ts";

/** Athena accepts 262,144 bytes in a query, and Trino a million characters. */
const MAX_SEED_SQL_LENGTH = 200_000;

/** The table as dbt would load it. */
interface SeedTable {
  readonly columns: readonly WarehouseColumn[];
  readonly rows: readonly (readonly Cell[])[];
}

/** Whether `table` already has the columns and rows that `dbt seed` would load from the CSV file of `seed`. */
export async function isSeedLoaded(
  compiler: WarehouseCompiler,
  seed: ProjectNode,
  table: WarehouseTable,
  fullRefresh: boolean | undefined,
): Promise<boolean> {
  const { columns, rows } = readSeed(compiler, seed, table, fullRefresh);
  const isSameColumn = ({ name, type }: WarehouseColumn, index: number): boolean =>
    name.toLowerCase() === table.columns[index]?.name.toLowerCase() &&
    isSameType(compiler.dialect, type, table.columns[index].type);
  if (columns.length !== table.columns.length || !columns.every(isSameColumn)) return false;
  const options = { limit: rows.length + 1, signal: compiler.signal };
  const stored = await compiler.warehouse.query(`select * from ${seed.relation?.sql}`, options);
  const serializeRows = (tableRows: SeedTable["rows"]): string =>
    tableRows
      .map((row) => JSON.stringify(row.map((cell, index) => cell && normalizeCell(cell, columns[index]?.type ?? ""))))
      .sort()
      .join();
  return serializeRows(rows) === serializeRows(stored.rows);
}

function normalizeCell(cell: string, type: string): string {
  if (isNumericType(type)) return Decimal.parse(cell.trim())?.getHashKey() ?? cell;
  if (/^bool/i.test(type)) return cell.trim().toLowerCase();
  return /^(timestamp|datetime)/i.test(type) ? cell.replace("T", " ").replace(/\.0+$/, "") : cell;
}

export async function defineSeed(
  compiler: WarehouseCompiler,
  seed: ProjectNode,
  fullRefresh: boolean | undefined,
): Promise<DraftDefinition> {
  const table = seed.relation && (await compiler.getTable(seed.relation));
  const { dialect } = compiler;
  const { columns, rows } = readSeed(compiler, seed, table, fullRefresh);
  for (const [index, { name, type }] of columns.entries()) {
    const limit = dialect.enforcesVarcharLength && getTextLength(type);
    const rowIndex = limit ? rows.findIndex((row) => [...(row[index] ?? "").trimEnd()].length > limit) : -1;
    if (rowIndex >= 0) throw createLoadError(seed, `${name} in row ${rowIndex + 1} is too long for ${type}.`);
  }
  const names = columns.map((_, index) => `c${index}`);
  const literals = (rows.length > 0 ? rows : [columns.map(() => null)]).map((row) =>
    row.map((cell, index) =>
      cell === null ? "null" : quoteLiteral(toCastableText(cell, columns[index]?.type ?? ""), dialect),
    ),
  );
  const source = dialect.lacksValuesClause
    ? `(${literals.map((row) => `select ${row.map((cell, index) => `${cell} as ${names[index]}`)}`).join("\nunion all ")}) seed_rows`
    : `(values ${literals.map((row) => `(${row})`).join(",\n")}) as seed_rows(${names})`;
  const list = columns.map(
    ({ name, type }, index) => `cast(${names[index]} as ${type}) as ${quoteName(name, dialect)}`,
  );
  const sql = `select ${list.join(", ")}\nfrom ${source}${rows.length > 0 ? "" : " where 1 = 0"}`;
  if (sql.length <= MAX_SEED_SQL_LENGTH) return { sql };
  throw new DraftError(
    "skipped",
    `The seed ${seed.name} is not loaded, and is too large for a draft. Run dbt seed first.`,
  );
}

/** dbt parses a cell before it loads it, and so accepts formats that a cast from text rejects. */
function toCastableText(cell: string, type: string): string {
  if (isNumericType(type)) return cell.trim().replace(/(?<=\d)\.0*$/, "");
  return /^(timestamp|datetime)/i.test(type) ? cell.replace(/(?<=\d)T(?=\d)/, " ") : cell;
}

function createLoadError(seed: ProjectNode, reason: string): DraftError {
  return new DraftError("error", `Cannot load the seed ${seed.name}: ${reason}`, getFileStart(seed.file));
}

function readSeed(
  { project, dialect }: WarehouseCompiler,
  seed: ProjectNode,
  table: WarehouseTable | undefined,
  fullRefresh: boolean | undefined,
): SeedTable {
  const throwLoadError = (reason: string): never => {
    throw createLoadError(seed, reason);
  };
  let records: string[][] = [];
  try {
    records = parse(project.readText(seed.file) ?? "", {
      delimiter: String(seed.config.delimiter ?? ","),
      record_delimiter: ["\r\n", "\n", "\r"],
      relax_column_count: true,
      relax_quotes: true,
      skip_empty_lines: true,
    });
  } catch (error) {
    throwLoadError(getErrorMessage(error));
  }
  const [header = throwLoadError("the file has no header row."), ...body] = records;
  const { capabilities } = project.adapter;
  // COPY matches columns by position and accepts no short row.
  const isCopied = capabilities.copiesSeedFiles && seed.config.fast !== false;
  const raggedIndex = body.findIndex(({ length }) => length > header.length || (isCopied && length < header.length));
  if (raggedIndex >= 0)
    throwLoadError(`row ${raggedIndex + 1} has ${body[raggedIndex]?.length} values for ${header.length} columns.`);
  const isNull = (cell: string): boolean => (isCopied ? /^(null|NULL|Null)?$/ : /^\s*(null)?\s*$/i).test(cell);
  const rows = body.map((row) => header.map((_, index) => (isNull(row[index] ?? "") ? null : (row[index] ?? null))));

  if (!table || isFullRefresh(seed, fullRefresh) || capabilities.recreatesSeedTables) {
    const isQuoted = Boolean(seed.config.quote_columns ?? !capabilities.leavesSeedColumnsUnquoted);
    const columns = header.map((name, index) => ({
      name: getStoredName(name, isQuoted, dialect),
      type:
        convertDeclaredType(getYamlString(seed.config, "column_types", name), dialect) ??
        inferType(
          seed,
          rows.flatMap((row) => row[index]?.trim() || []),
          dialect,
        ),
    }));
    return { columns, rows };
  }
  const { columns } = table;
  const csvNames = header.map((name) => name.trim().toLowerCase());
  const sourceIndexes = columns.map(({ name }, index) => (isCopied ? index : csvNames.indexOf(name.toLowerCase())));
  if (isCopied ? columns.length !== header.length : csvNames.some((_, index) => !sourceIndexes.includes(index))) {
    const tableNames = columns.map(({ name }) => name).join(", ");
    throwLoadError(`its columns are ${header.join(", ")}, but its table has ${tableNames}. dbt needs --full-refresh.`);
  }
  return { columns, rows: rows.map((row) => sourceIndexes.map((index) => row[index] ?? null)) };
}

/** Athena's DDL has `string`, and its queries `varchar`. */
function convertDeclaredType(type: string | undefined, { castTypeAliases }: SqlDialect): string | undefined {
  return type?.replace(/^string$/i, (name) => castTypeAliases?.get("string") ?? name);
}

/** Returns the column type that dbt infers from the non-null `values`. */
function inferType(seed: ProjectNode, values: readonly string[], { typeNames }: SqlDialect): string {
  const matchAll = (pattern: RegExp): boolean => values.every((value) => pattern.test(value));
  if (matchAll(/^[+-]?\d+(\.0*)?$/)) return "integer";
  if (values.every((value) => Decimal.parse(value))) return typeNames.float;
  if (matchAll(/^[+-]?\p{Sc}?\d[\d,]*(\.\d*)?[%\p{Sc}]?$/u)) {
    const message = `The seed ${seed.name} has formatted numbers, which only dbt can load. Run dbt seed first.`;
    throw new DraftError("skipped", message);
  }
  if (matchAll(/^\d{4}-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])$/)) return "date";
  if (matchAll(/^\d{4}-\d\d-\d\d( \d\d:\d\d:\d\d|T\d\d:\d\d\S*)$/)) return typeNames.timestamp;
  if (matchAll(/^(true|false)$/i)) return "boolean";
  return typeNames.string;
}
