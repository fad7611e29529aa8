import type { Table } from "@aws-sdk/client-glue";
import pLimit from "p-limit";
import { getSqlDialect } from "../../adapters/index.ts";
import type { DataMap } from "../../project/api.ts";
import { quoteName, unquoteName } from "../../sql/dialect.ts";
import { getStoredNames, sendWrappedSql, sendZeroRowQuery } from "../sql-text.ts";
import { requireTable } from "../tables.ts";
import { normalizeAthenaType } from "../trino/types.ts";
import {
  type CallOptions,
  type RunQuery,
  type SchemaName,
  type Warehouse,
  type WarehouseColumn,
  WarehouseError,
  type WarehouseTable,
  type WarehouseTimeouts,
} from "../warehouse.ts";
import { AthenaCatalog } from "./catalog.ts";
import { type AwsClients, createClients } from "./clients.ts";
import { convertAwsError } from "./errors.ts";
import { applyQueryColumns, convertGlueTable, hasPlaceholderSchema, toGlueType } from "./glue-table.ts";
import { runQuery } from "./query.ts";
import type { AwsEnvironment } from "./shared-config.ts";

/** Query result metadata reports these types without their element or field types. */
const NESTED_TYPES = new Set(["array", "map", "row"]);
/** Well below Athena's default quota of active queries, which the whole account shares. */
const MAX_CONCURRENT_SCHEMA_QUERIES = 5;

export function openAthena(fields: DataMap, environment: AwsEnvironment, timeouts: WarehouseTimeouts): Warehouse {
  let activeConnection: { readonly clients: AwsClients; readonly catalog: AthenaCatalog } | undefined;
  const limitSchemaQueries = pLimit(MAX_CONCURRENT_SCHEMA_QUERIES);

  const withConnection = async <T>(
    operation: (connection: NonNullable<typeof activeConnection>) => Promise<T>,
  ): Promise<T> => {
    try {
      if (!activeConnection) {
        const clients = createClients(fields, environment, timeouts.response);
        activeConnection = { clients, catalog: new AthenaCatalog(clients, fields.work_group?.toString()) };
      }
      return await operation(activeConnection);
    } catch (cause) {
      const error = convertAwsError(cause);
      // A client caches its credentials. Discarding it lets the next call read the renewed ones.
      if (error.kind === "credentials") activeConnection = undefined;
      throw error;
    }
  };

  const executeQuery: RunQuery = (sql, options) =>
    withConnection(({ clients }) => runQuery(clients.athena, fields, sql, options));

  async function describeQuery(sql: string, options?: CallOptions): Promise<readonly WarehouseColumn[]> {
    const sendQuery = (text: string): ReturnType<RunQuery> => executeQuery(text, { ...options, limit: 1 });
    const { columns } = await sendZeroRowQuery(sql, sendQuery);
    if (!columns.some(({ type }) => NESTED_TYPES.has(type))) return columns;
    // An outer join with an empty result yields one row of typed nulls and scans no data.
    const names = columns.map((_, index) => `c${index}`);
    const { rows } = await sendWrappedSql(
      `select ${names.map((name) => `typeof(${name})`).join(", ")} from (select 1) left join (select * from (`,
      sql,
      `\n) limit 0) as described (${names.join(", ")}) on true`,
      sendQuery,
    );
    return columns.map(({ name, type }, index) => ({ name, type: normalizeAthenaType(rows[0]?.[index] ?? type) }));
  }

  /** Returns one promise for each table, since a table with a placeholder schema needs a query, which may fail. */
  async function loadTables(relation: SchemaName, options?: CallOptions): Promise<Promise<WarehouseTable>[]> {
    const catalogName = unquoteName(relation.database ?? String(fields.database));
    const dialect = getSqlDialect("athena");
    const names = getStoredNames(relation, dialect);
    const resolveColumns = async (glueTable: Table): Promise<WarehouseTable> => {
      if (!hasPlaceholderSchema(glueTable)) return convertGlueTable(glueTable);
      const name = [catalogName, names.schema, glueTable.Name ?? ""].map((part) => quoteName(part, dialect)).join(".");
      try {
        const columns = await limitSchemaQueries(() => describeQuery(`select * from ${name}`, options));
        return applyQueryColumns(glueTable, columns);
      } catch (cause) {
        const { kind, message } = convertAwsError(cause);
        // The table exists, so the error's kind must not be `missing-relation`.
        throw new WarehouseError(
          kind === "missing-relation" ? "sql" : kind,
          `The catalog has no column definitions for ${name}, and the query for them failed: ${message}`,
        );
      }
    };
    const glueTables = await withConnection(({ catalog }) => catalog.getTables(catalogName, names, options?.signal));
    return glueTables.map(resolveColumns);
  }

  return {
    query: executeQuery,
    getTable: async (relation, options) => requireTable(await Promise.all(await loadTables(relation, options))),

    async listTables(schema, options) {
      const results = await Promise.allSettled(await loadTables(schema, options));
      return results.flatMap((result) => {
        if (result.status === "fulfilled") return [result.value];
        // One unreadable table must not fail the listing. `getTable` reports its error.
        if (["sql", "permission"].includes(result.reason.kind)) return [];
        throw result.reason;
      });
    },

    async describe(sql, options) {
      const columns = await describeQuery(sql, options);
      return columns.map((column) => ({ ...column, adapterColumn: { dtype: toGlueType(column.type) } }));
    },

    async close() {
      activeConnection?.clients.destroy();
      activeConnection = undefined;
    },
  };
}
