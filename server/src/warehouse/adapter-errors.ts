import { eastAsianWidth } from "get-east-asian-width";
import { LineIndex } from "../base/line-index.ts";
import { lineColumnToOffset } from "./sql-text.ts";
import { createQueryError } from "./trino/errors.ts";
import { WarehouseError, type WarehouseErrorKind } from "./warehouse.ts";

/** dbt forwards a driver's message but not its error code. The first matching pattern applies. */
const ERROR_KIND_PATTERNS: readonly (readonly [WarehouseErrorKind, RegExp])[] = [
  ["credentials", /authentication failed|incorrect username or password|token (has expired|is invalid)|error 401/i],
  [
    "missing-relation",
    /(?<!of )\b(relation|schema|catalog|object|table|database) (with name )?("[^\n]*"|'[^\n]*'|\S+) does not exist/i,
  ],
  [
    "missing-relation",
    /Table with name .* does not exist|(TABLE|VIEW|SCHEMA)_NOT_FOUND|Not found: (Table|Dataset)|Invalid object name/,
  ],
  ["permission", /permission denied|insufficient privileges|access denied/i],
  [
    "connection",
    /connection (already closed|refused|reset|to server)|closed the connection|terminating connection|could not (connect|set lock)|being used by another process/i,
  ],
];

interface ErrorDetails {
  /** The caller's SQL. Required for the error to have an `offset`. */
  readonly sql?: string;
  /** Text that preceded `sql` in the statement sent to the driver, such as the query comment. */
  readonly sqlPrefix?: string;
  readonly connecting?: boolean;
}

/** Classifies a dbt adapter's `rawMessage`, and converts the position in it to an offset in `details.sql`. */
export function parseAdapterError(rawMessage: string, details: ErrorDetails = {}): WarehouseError {
  const message = rawMessage.replace(/^(\s*(Runtime|Database|Compilation) Error.*\n)+/, "").trim();
  // Removes the quoted SQL line, which could match one of `ERROR_KIND_PATTERNS`.
  const messageWithoutSql = message.replace(/\s*^\s*LINE \d+: .*\n *\^+/gm, "");
  const kind = ERROR_KIND_PATTERNS.find(([, pattern]) => pattern.test(messageWithoutSql))?.[0] ?? "sql";
  if (details.connecting) {
    const connectionErrorKind = kind === "credentials" ? kind : "connection";
    return new WarehouseError(connectionErrorKind, `Could not connect: ${message}\nCheck the target in profiles.yml.`);
  }
  if (details.sql === undefined) return new WarehouseError(kind, messageWithoutSql);
  const { sql, sqlPrefix = "" } = details;
  const statement = sqlPrefix + sql;
  const offset = findCaretOffset(rawMessage, statement) ?? findPositionOffset(message, statement);
  const error =
    offset === undefined
      ? (parseTrailingPosition(kind, messageWithoutSql, statement) ??
        createQueryError(kind, messageWithoutSql, statement))
      : new WarehouseError(kind, messageWithoutSql, offset);
  if (error.offset === undefined) return error;
  return new WarehouseError(kind, error.message, Math.max(0, Math.min(sql.length, error.offset - sqlPrefix.length)));
}

/** Converts BigQuery's `at [line:column]` or Redshift's `at character N` to an offset. Both are 1-based. */
function parseTrailingPosition(kind: WarehouseErrorKind, message: string, sql: string): WarehouseError | undefined {
  const match = / at (?:\[(\d+):(\d+)\]|character (\d+))$/m.exec(message);
  if (!match) return undefined;
  const [text, line = 1, column, character] = match;
  return new WarehouseError(
    kind,
    message.replace(text, ""),
    lineColumnToOffset(sql, Number(line), Number(column ?? character)),
  );
}

/** Returns the offset in `sql` of the caret that Postgres and DuckDB print under an excerpt of the failing line. */
function findCaretOffset(message: string, sql: string): number | undefined {
  const [, label = "", line, excerpt = "", indent = ""] =
    /^( *LINE (\d+): (?:\.\.\.)?)(.*?)(?:\.\.\.)?\r?\n( *)\^/m.exec(message) ?? [];
  if (!line) return undefined;
  const start = sql.indexOf(excerpt, new LineIndex(sql).toOffset({ line: Number(line) - 1, character: 0 }));
  if (start < 0) return undefined;
  let offset = start;
  let remainingWidth = indent.length - label.length;
  for (const character of excerpt) {
    if (remainingWidth <= 0) break;
    remainingWidth -= eastAsianWidth(character.codePointAt(0) ?? 0);
    offset += character.length;
  }
  return offset;
}

/** Converts Snowflake's `line N at position M` to an offset in `sql`. The position is 0-based. */
function findPositionOffset(message: string, sql: string): number | undefined {
  const match = /line (\d+) at position (\d+)/.exec(message);
  return match ? lineColumnToOffset(sql, Number(match[1]), Number(match[2]) + 1) : undefined;
}
