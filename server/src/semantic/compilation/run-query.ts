import type { Location } from "../../base/span.ts";
import { UserError } from "../../base/user-error.ts";
import type { QueryProgress, QueryResponse } from "../../protocol/query.ts";
import { getStatementSpan, isReadOnlyQuery } from "../../sql/statement.ts";
import { WarehouseError } from "../../warehouse/warehouse.ts";
import type { Session } from "../session.ts";
import { isNumericType } from "./cells.ts";
import type { WarehouseCompiler } from "./warehouse-compiler.ts";

export type QueryOutcome = QueryResponse<Location>;

export interface RunQueryOptions {
  readonly signal: AbortSignal;
  readonly limit?: number;
  readonly onProgress?: (progress: QueryProgress) => void;
}

export interface Query {
  readonly sql: string;
  /** Maps `offset` in `sql` to its source location. */
  readonly locate: (offset: number) => Location | undefined;
  readonly notes: readonly string[];
}

/** Runs a read-only query. A WarehouseError is returned as an `error` outcome with its source location. */
export async function runQuery(
  session: Session,
  { project, warehouse, dialect }: WarehouseCompiler,
  { sql: text, locate, notes }: Query,
  { signal, onProgress, limit: requestedLimit }: RunQueryOptions,
): Promise<QueryOutcome> {
  if (!isReadOnlyQuery(text, dialect)) {
    throw new UserError("Expected one complete, read-only query. Check the parentheses and semicolons.");
  }
  const sql = text.slice(0, getStatementSpan(text, dialect).end);
  const limit = Math.max(1, Math.trunc(requestedLimit ?? session.getSettings(project).get("dbt.queryLimit")));
  const start = performance.now();
  try {
    const { columns, rows, truncated, bytesScanned } = await warehouse.query(sql, { limit, signal, onProgress });
    return {
      kind: "rows",
      sql,
      notes,
      columns: columns.map(({ name, type }) => ({ name, type, isNumeric: isNumericType(type) })),
      rows,
      limit,
      truncated,
      bytesScanned,
      milliseconds: performance.now() - start,
    };
  } catch (error) {
    if (!(error instanceof WarehouseError)) throw error;
    return {
      kind: "error",
      sql,
      message: error.message,
      at: error.offset === undefined ? undefined : locate(error.offset),
    };
  }
}
