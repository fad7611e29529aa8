import { RESERVED_WORDS } from "./reserved-words.ts";

export type DialectFamily = keyof typeof RESERVED_WORDS;

export interface SqlDialect {
  readonly family: DialectFamily;
  /** The case folding that the warehouse applies to an unquoted identifier. */
  readonly caseFolding: "lower" | "upper" | "none";
  /** Whether stored identifiers that differ only in case are distinct. */
  readonly caseSensitive: boolean;
  /** The quote character for generated identifiers. */
  readonly quote: '"' | "`";
  /** Whether double quotes delimit a string instead of an identifier. */
  readonly doubleQuotedStrings?: boolean;
  /** Whether `[name]` is a quoted identifier. */
  readonly bracketQuotes?: boolean;
  readonly backslashEscapes: boolean;
  /** Whether a select item can use the alias of an earlier one. */
  readonly lateralAliases: boolean;
  /** The row limit clause of a dialect that has no `limit`. */
  readonly limitSyntax?: "top" | "fetch";
  /** ClickHouse has `settings` and `format` clauses, and applies `limit` to one branch of a set operation. */
  readonly isClickHouse?: boolean;
  /** The type names to use in a `cast`. */
  readonly typeNames: { readonly float: string; readonly timestamp: string; readonly string: string };
  /** Maps a lower-case type name that only DDL and the catalog use to the name that `cast` accepts. */
  readonly castTypeAliases?: ReadonlyMap<string, string>;
  /** Whether `values` cannot be used as a table. */
  readonly lacksValuesClause?: boolean;
  /** Whether a column named `a.b` in YAML declares the field `b` of the struct `a`. */
  readonly declaresStructFields?: boolean;
  /** Whether storing text that is too long for a `varchar(n)` column is an error. */
  readonly enforcesVarcharLength?: boolean;
  /** How the parser treats U+FEFF between tokens. Undefined if unknown. */
  readonly byteOrderMark?: "ignored" | "rejected";
  /** The conversions that `insert` makes between type categories, such as number and text. Undefined if any. */
  readonly assignmentCasts?: "none" | "to-text";
  /** Whether a table or view cannot have a column that is an untyped null. */
  readonly rejectsUntypedColumns?: boolean;
  /** Whether every CTE of a `with recursive` clause needs a column list. */
  readonly requiresRecursiveCteColumns?: boolean;
  /** Whether `create table as` renames duplicate columns instead of failing. */
  readonly renamesDuplicateColumns?: boolean;
  /** Whether a table that a foreign key references cannot be replaced. */
  readonly foreignKeysBlockReplace?: boolean;
  /** Whether planning a chain of shared CTEs is slow without the `materialized` hint. */
  readonly needsMaterializedCtes?: boolean;
  /** Whether `count(column)` may skip evaluating the column, so that `hash` has to force it. */
  readonly elidesCountArguments?: boolean;
}

export const GENERIC_DIALECT: SqlDialect = {
  family: "any",
  caseFolding: "none",
  caseSensitive: false,
  quote: '"',
  backslashEscapes: false,
  lateralAliases: true,
  typeNames: { float: "double precision", timestamp: "timestamp", string: "varchar" },
};

const BACKTICK_DIALECT: SqlDialect = {
  ...GENERIC_DIALECT,
  quote: "`",
  doubleQuotedStrings: true,
  backslashEscapes: true,
};

export const MYSQL_DIALECT = BACKTICK_DIALECT;

export const BIGQUERY_DIALECT: SqlDialect = {
  ...BACKTICK_DIALECT,
  family: "bigquery",
  lateralAliases: false,
  typeNames: { float: "float64", timestamp: "datetime", string: "string" },
  lacksValuesClause: true,
  declaresStructFields: true,
};

export const CLICKHOUSE_DIALECT: SqlDialect = {
  ...GENERIC_DIALECT,
  caseSensitive: true,
  backslashEscapes: true,
  isClickHouse: true,
};

export const DUCKDB_DIALECT: SqlDialect = {
  ...GENERIC_DIALECT,
  family: "duckdb",
  byteOrderMark: "ignored",
  renamesDuplicateColumns: true,
  foreignKeysBlockReplace: true,
  needsMaterializedCtes: true,
  elidesCountArguments: true,
};

export const POSTGRES_DIALECT: SqlDialect = {
  ...GENERIC_DIALECT,
  family: "postgres",
  byteOrderMark: "rejected",
  assignmentCasts: "to-text",
  caseFolding: "lower",
  caseSensitive: true,
  lateralAliases: false,
  enforcesVarcharLength: true,
};

export const REDSHIFT_DIALECT: SqlDialect = {
  ...GENERIC_DIALECT,
  family: "redshift",
  caseFolding: "lower",
  backslashEscapes: true,
  lacksValuesClause: true,
  enforcesVarcharLength: true,
};

export const SNOWFLAKE_DIALECT: SqlDialect = {
  ...GENERIC_DIALECT,
  family: "snowflake",
  caseFolding: "upper",
  caseSensitive: true,
  backslashEscapes: true,
  enforcesVarcharLength: true,
};

export const SPARK_DIALECT: SqlDialect = {
  ...BACKTICK_DIALECT,
  family: "spark",
  typeNames: { float: "double", timestamp: "timestamp", string: "string" },
};

export const TRINO_DIALECT: SqlDialect = {
  ...GENERIC_DIALECT,
  family: "trino",
  byteOrderMark: "rejected",
  assignmentCasts: "none",
  rejectsUntypedColumns: true,
  requiresRecursiveCteColumns: true,
  caseFolding: "lower",
  lateralAliases: false,
  // Athena's catalog and DDL use Hive type names.
  castTypeAliases: new Map([
    ["string", "varchar"],
    ["float", "real"],
    ["binary", "varbinary"],
  ]),
};

export const TSQL_DIALECT: SqlDialect = {
  ...GENERIC_DIALECT,
  family: "tsql",
  bracketQuotes: true,
  lateralAliases: false,
  limitSyntax: "top",
};

/** Returns the identifier `name` after case folding, as the warehouse reports it. */
export function getStoredName(name: string, quoted: boolean, dialect: SqlDialect): string {
  if (dialect.caseFolding === "none" || (quoted && dialect.caseSensitive)) return name;
  return dialect.caseFolding === "upper" ? name.toUpperCase() : name.toLowerCase();
}

/** Returns a key that is equal for equivalent identifiers. Pass `quoted` for a name that the warehouse reported. */
export function getNameKey(name: string, quoted: boolean, dialect: SqlDialect): string {
  return dialect.caseSensitive ? getStoredName(name, quoted, dialect) : name.toLowerCase();
}

export function quoteName(name: string, { quote, family }: SqlDialect): string {
  const escaped = family === "bigquery" ? name.replace(/[\\`]/g, "\\$&") : name.replaceAll(quote, quote + quote);
  return quote + escaped + quote;
}

/** Whether the identifier `stored` must be quoted because of its characters, its case, or a reserved word. */
export function needsQuotes(stored: string, dialect: SqlDialect): boolean {
  return (
    !/^[A-Za-z_]\w*$/.test(stored) ||
    RESERVED_WORDS[dialect.family].has(stored.toLowerCase()) ||
    getNameKey(stored, false, dialect) !== getNameKey(stored, true, dialect)
  );
}

/** Formats the identifier `stored` for use in SQL. Snowflake's `ORDER_ID` becomes `order_id`. */
export function quoteIfNeeded(stored: string, dialect: SqlDialect): string {
  if (needsQuotes(stored, dialect)) return quoteName(stored, dialect);
  return dialect.caseFolding === "upper" ? stored.toLowerCase() : stored;
}

/** Removes identifier quotes. Projects that disable quoting include them in names such as `"td-presto"`. */
export function unquoteName(name: string): string {
  return /^(["`]).*\1$/s.test(name) ? name.slice(1, -1).replaceAll(name.charAt(0).repeat(2), name.charAt(0)) : name;
}
