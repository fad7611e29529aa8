import { getSqlDialect } from "../../adapters/index.ts";
import { quoteName } from "../../sql/dialect.ts";
import { getStoredNames, quoteLiteral, sendZeroRowQuery } from "../sql-text.ts";
import { parseTableRows } from "../tables.ts";
import {
  type CallOptions,
  type Cell,
  type RunQuery,
  type SchemaName,
  type Warehouse,
  type WarehouseColumn,
  WarehouseError,
  type WarehouseTable,
} from "../warehouse.ts";
import { normalizeTrinoType } from "./types.ts";

const TRINO = getSqlDialect("trino");

type Rows = readonly (readonly Cell[])[];

/** Implements Trino's metadata calls on `runQuery`, which is the native client or dbt-trino in the bridge. */
export function createTrinoWarehouse(runQuery: RunQuery, defaultCatalog: string): Omit<Warehouse, "close"> {
  let tableCommentsDenied = false;

  const executeQuery: RunQuery = async (sql, options) => {
    const result = await runQuery(sql, options);
    return { ...result, columns: result.columns.map(({ name, type }) => ({ name, type: normalizeTrinoType(type) })) };
  };

  const describeQuery = async (sql: string, options?: CallOptions): Promise<readonly WarehouseColumn[]> =>
    (await sendZeroRowQuery(sql, (text) => executeQuery(text, { ...options, limit: 1 }))).columns;

  const listTables = async (relation: SchemaName, options?: CallOptions): Promise<WarehouseTable[]> => {
    const fetchRows = async (sql: string): Promise<Rows> => (await runQuery(sql, { ...options, limit: Infinity })).rows;
    const names = getStoredNames({ ...relation, database: relation.database ?? defaultCatalog }, TRINO);
    const catalog = names.database ?? "";
    const informationSchema = `${quoteName(catalog, TRINO)}.information_schema`;
    const filter =
      quoteLiteral(names.schema, TRINO) +
      (names.identifier === undefined ? "" : ` and table_name = ${quoteLiteral(names.identifier, TRINO)}`);

    const fetchColumnRows = (extraColumns: string): Promise<Rows> =>
      fetchRows(
        `select table_name, ordinal_position, column_name, data_type, ${extraColumns} from ${informationSchema}.columns ` +
          `where table_schema = ${filter}`,
      );
    const fetchCommentRows = async (): Promise<Rows> => {
      if (tableCommentsDenied) return [];
      return fetchRows(
        "select table_name, comment from system.metadata.table_comments " +
          `where catalog_name = ${quoteLiteral(catalog, TRINO)} and schema_name = ${filter}`,
      ).catch((error: unknown) => {
        // Treasure Data denies access to this table. Comments are optional, and the other two queries report errors.
        tableCommentsDenied ||= error instanceof WarehouseError && error.kind === "permission";
        return [];
      });
    };
    const [columns, kinds, comments] = await Promise.all([
      // `comment` and `extra_info` are hidden columns that some services lack.
      fetchColumnRows("comment, extra_info").catch((error: unknown) => {
        if (error instanceof WarehouseError && error.kind === "sql") return fetchColumnRows("null, null");
        throw error;
      }),
      fetchRows(`select table_name, table_type from ${informationSchema}.tables where table_schema = ${filter}`).then(
        indexByName,
      ),
      fetchCommentRows().then(indexByName),
    ]);
    return parseTableRows(
      columns
        .toSorted((a, b) => Number(a[1]) - Number(b[1]))
        .map(([table, , name, type, comment, extra]) => {
          return [
            table,
            kinds.get(table),
            comments.get(table),
            name,
            normalizeTrinoType(type ?? ""),
            comment,
            String(extra === "partition key"),
          ];
        }),
    );
  };

  return {
    query: executeQuery,
    describe: describeQuery,
    listTables,
    async getTable(relation, options) {
      const [listedTable] = await listTables(relation, options);
      if (listedTable) return listedTable;
      // information_schema omits tables that the user cannot read. A query distinguishes denied from missing.
      const { database, schema, identifier = "" } = getStoredNames(relation, TRINO);
      const name = [database ?? [], schema, identifier].flat().map((part) => quoteName(part, TRINO));
      return { name: identifier, columns: await describeQuery(`select * from ${name.join(".")}`, options) };
    },
  };
}

function indexByName(rows: Rows): Map<Cell | undefined, Cell | undefined> {
  return new Map(rows.map(([name, value]) => [name, value]));
}
