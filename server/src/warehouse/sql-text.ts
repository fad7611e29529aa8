import { LineIndex } from "../base/line-index.ts";
import { getStoredName, type SqlDialect, unquoteName } from "../sql/dialect.ts";
import { applySqlEdits, getOriginalOffset, type SqlEdit } from "../sql/row-limit.ts";
import { type SchemaName, WarehouseError } from "./warehouse.ts";

export interface StoredNames {
  readonly database: string | undefined;
  readonly schema: string;
  /** Undefined when the names identify a schema. */
  readonly identifier?: string;
}

export function quoteLiteral(text: string, dialect: SqlDialect): string {
  return `'${(dialect.backslashEscapes ? text.replaceAll("\\", "\\\\") : text).replaceAll("'", "''")}'`;
}

/** Returns the parts of `relation` unquoted and in the case that the warehouse's catalog stores. */
export function getStoredNames(
  relation: SchemaName & { readonly identifier?: string },
  dialect: SqlDialect,
): StoredNames {
  const normalizeName = (name: string, isQuoted: boolean): string =>
    getStoredName(unquoteName(name), isQuoted || unquoteName(name) !== name, dialect);
  const { database, schema, identifier, quoting } = relation;
  return {
    database: database ? normalizeName(database, quoting.database) : undefined,
    schema: normalizeName(schema, quoting.schema),
    identifier: identifier === undefined ? undefined : normalizeName(identifier, quoting.identifier),
  };
}

/** Sends `sql` with `edits` applied, and maps the offset of an error back to `sql`. */
export async function sendEditedSql<T>(
  sql: string,
  edits: readonly SqlEdit[],
  send: (text: string) => Promise<T>,
): Promise<T> {
  try {
    return await send(applySqlEdits(sql, edits));
  } catch (error) {
    if (!(error instanceof WarehouseError) || error.offset === undefined) throw error;
    throw new WarehouseError(error.kind, error.message, Math.min(sql.length, getOriginalOffset(error.offset, edits)));
  }
}

/** Sends `sql` between `prefix` and `suffix`, and maps the offset of an error back to `sql`. */
export function sendWrappedSql<T>(
  prefix: string,
  sql: string,
  suffix: string,
  send: (text: string) => Promise<T>,
): Promise<T> {
  const edits = [
    { start: 0, end: 0, text: prefix },
    { start: sql.length, end: sql.length, text: suffix },
  ];
  return sendEditedSql(sql, edits, send);
}

/** Sends a query that has the columns of `sql` and reads no rows. */
export function sendZeroRowQuery<T>(sql: string, send: (text: string) => Promise<T>): Promise<T> {
  return sendWrappedSql("select * from (", sql, "\n) as described limit 0", send);
}

/** Converts a warehouse's 1-based `line` and `column` (in code points) to a UTF-16 offset in `sql`. */
export function lineColumnToOffset(sql: string, line: number, column: number): number {
  const start = new LineIndex(sql).toOffset({ line: line - 1, character: 0 });
  return start + [...sql.slice(start, start + 2 * column)].slice(0, column - 1).join("").length;
}
