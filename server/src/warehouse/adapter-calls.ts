import { readFileSync } from "node:fs";
import { getSqlDialect } from "../adapters/index.ts";
import { unquoteName } from "../sql/dialect.ts";
import { isReadOnlyQuery } from "../sql/statement.ts";
import { parseSql } from "../sql/syntax/parse.ts";
import { parseTableRows, requireTable } from "./tables.ts";
import { type Cell, type SchemaName, type Warehouse, type WarehouseColumn, WarehouseError } from "./warehouse.ts";

export interface AdapterResponse {
  readonly columns: readonly (readonly [name: string, type: string])[];
  readonly rows: readonly (readonly Cell[])[];
}

export type AdapterCaller = (request: object, signal: AbortSignal | undefined) => Promise<AdapterResponse>;

export function readAdapterCallsTemplate(): string {
  return readFileSync(new URL("./adapter-calls.jinja", import.meta.url), "utf8");
}

/** Creates a dialect-independent warehouse that uses only the methods common to all dbt adapters. */
export function createAdapterWarehouse(callAdapter: AdapterCaller): Omit<Warehouse, "close"> {
  const getColumns = (response: AdapterResponse): WarehouseColumn[] =>
    response.columns.map(([name, type]) => ({ name, type }));
  return {
    async getTable(relation, options) {
      return requireTable(
        parseTableRows(
          (await callAdapter({ call: "columns", ...toRelationArguments(relation) }, options?.signal)).rows,
        ),
      );
    },
    async listTables(schema, options) {
      const names = toRelationArguments(schema);
      const response = await callAdapter({ call: "catalog", ...names }, options?.signal).catch((error: unknown) => {
        // Some adapters build their catalog in Python and have no macro for it.
        if (!(error instanceof WarehouseError) || error.kind !== "sql") throw error;
        return callAdapter({ call: "columns", ...names }, options?.signal);
      });
      return parseTableRows(response.rows);
    },
    async describe(sql, options) {
      return getColumns(await callAdapter({ call: "describe", sql }, options?.signal));
    },
    async query(sql, { limit, signal, onProgress }) {
      onProgress?.({ state: "RUNNING" });
      const response = await callAdapter({ call: "query", ...createQueryRequest(sql, limit) }, signal);
      return {
        columns: getColumns(response),
        rows: response.rows.slice(0, limit),
        truncated: response.rows.length > limit,
      };
    },
  };
}

interface QueryRequest {
  readonly sql: string;
  /** The row limit plus one, capped at the largest 32-bit integer so that JSON and every driver can represent it. */
  readonly rows: number;
  /** The query may return more than `rows` rows. Postgres and Redshift then need a server-side cursor. */
  readonly unbounded: boolean;
}

export function createQueryRequest(sql: string, limit: number): QueryRequest {
  const rows = Math.min(limit + 1, 2 ** 31 - 1);
  const dialect = getSqlDialect("postgres");
  if (!Number.isFinite(limit) || !isReadOnlyQuery(sql, dialect)) return { sql, rows, unbounded: false };
  // A cursor prevents a parallel plan, so none is used when the query's LIMIT is already at most `rows`.
  return { sql, rows, unbounded: (parseSql(sql, dialect).query.limit?.count?.value ?? Infinity) > rows };
}

function toRelationArguments(relation: SchemaName & { readonly identifier?: string }): object {
  const names: Record<string, string | null> = {};
  const quoting = { ...relation.quoting };
  for (const part of ["database", "schema", "identifier"] as const) {
    const rawName = relation[part];
    names[part] = rawName === undefined ? null : unquoteName(rawName);
    if (rawName !== undefined && names[part] !== rawName) quoting[part] = true;
  }
  return { ...names, quoting };
}
