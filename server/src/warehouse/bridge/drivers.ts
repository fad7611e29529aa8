import { getSqlDialect } from "../../adapters/index.ts";
import { quoteName } from "../../sql/dialect.ts";
import { quoteLiteral, type StoredNames } from "../sql-text.ts";
import type { Cell, RunQuery } from "../warehouse.ts";

/** A column of a DB-API cursor's description, followed by Postgres's type modifier if libpq provides it. */
export type CursorColumn = readonly [
  name: string,
  code: string,
  display: Cell,
  size: Cell,
  precision: Cell,
  scale: Cell,
  typeModifier?: string,
];

/** Driver-specific additions to the generic adapter calls: comments, batched metadata and normalized type names. */
export interface Driver {
  /** Builds a query whose rows are the input of `parseTableRows`. */
  buildCatalogSql(names: StoredNames): string;
  resolveTypes(columns: readonly CursorColumn[], runQuery: RunQuery): Promise<string[]>;
}

function createDuckDbDriver(): Driver {
  const buildCondition = (column: string, name: string | undefined): string =>
    name === undefined ? "true" : `lower(c.${column}) = lower(${quoteLiteral(name, getSqlDialect("duckdb"))})`;
  return {
    buildCatalogSql: ({ database, schema, identifier }) => `
      select c.table_name, t.kind, t.comment, c.column_name, c.data_type, c.comment
      from duckdb_columns() c
      join (
        select database_oid, table_oid, 'table' as kind, comment from duckdb_tables()
        union all select database_oid, view_oid, 'view', comment from duckdb_views()
      ) t using (database_oid, table_oid)
      where ${buildCondition("database_name", database)} and ${buildCondition("schema_name", schema)} and ${buildCondition("table_name", identifier)}
      order by c.column_index`,
    resolveTypes: async (columns) => columns.map(([, type]) => type),
  };
}

const POSTGRES_NUMERIC_OID = "1700";
/** char and varchar, and arrays of those and of numeric. */
const POSTGRES_SIZED_OIDS = ["1042", "1043", "1014", "1015", "1231"];

function createPostgresDriver(): Driver {
  const buildCondition = (column: string, name: string | undefined): string =>
    name === undefined ? "true" : `${column} = ${quoteLiteral(name, getSqlDialect("postgres"))}`;
  const typeNameCache = new Map<string, string>();
  const formatCall = ([, oid, , size, precision, scale, typeModifier]: CursorColumn): string => {
    if (typeModifier !== undefined) return `format_type(${Number(oid)}, ${Number(typeModifier)})`;
    // Reconstructs the type modifier that psycopg2 split into precision and scale.
    if (oid === POSTGRES_NUMERIC_OID && precision !== null && Number(precision) <= 1000) {
      return `format_type(${Number(oid)}, ${(Number(precision) << 16) + Number(scale) + 4})`;
    }
    const isSized = POSTGRES_SIZED_OIDS.includes(oid) && Number(size) > 0;
    return `format_type(${Number(oid)}, ${isSized ? Number(size) + 4 : -1})`;
  };
  return {
    buildCatalogSql: ({ database, schema, identifier }) => `
      select c.relname, case when c.relkind in ('v', 'm') then 'view' else 'table' end,
        obj_description(c.oid, 'pg_class'),
        a.attname, format_type(a.atttypid, a.atttypmod), col_description(c.oid, a.attnum)
      from pg_class c
      join pg_namespace n on n.oid = c.relnamespace
      join pg_attribute a on a.attrelid = c.oid and a.attnum > 0 and not a.attisdropped
      where c.relkind in ('r', 'p', 'f', 'v', 'm') and ${buildCondition("current_database()", database)}
        and ${buildCondition("n.nspname", schema)} and ${identifier === undefined ? "not c.relispartition" : buildCondition("c.relname", identifier)}
      order by a.attnum`,
    async resolveTypes(columns, runQuery) {
      const calls = columns.map(formatCall);
      const uncachedCalls = [...new Set(calls)].filter((call) => !typeNameCache.has(call));
      if (uncachedCalls.length > 0) {
        const [names = []] = (await runQuery(`select ${uncachedCalls.join(", ")}`, { limit: 1 })).rows;
        for (const [index, call] of uncachedCalls.entries()) typeNameCache.set(call, names[index] ?? "");
      }
      return calls.map((call) => typeNameCache.get(call) ?? "");
    },
  };
}

/** information_schema's type names, indexed by the connector's type code. */
const SNOWFLAKE_TYPES =
  "NUMBER FLOAT TEXT DATE TIMESTAMP_NTZ VARIANT TIMESTAMP_LTZ TIMESTAMP_TZ TIMESTAMP_NTZ OBJECT ARRAY BINARY TIME BOOLEAN GEOGRAPHY GEOMETRY VECTOR MAP FILE".split(
    " ",
  );

function createSnowflakeDriver(): Driver {
  const dialect = getSqlDialect("snowflake");
  return {
    buildCatalogSql({ database, schema, identifier }) {
      const informationSchema = `${database ? `${quoteName(database, dialect)}.` : ""}information_schema`;
      const buildFilter = (alias: string): string =>
        `${alias}.table_schema = ${quoteLiteral(schema, dialect)}` +
        (identifier === undefined ? "" : ` and ${alias}.table_name = ${quoteLiteral(identifier, dialect)}`);
      return `
        select c.table_name, t.table_type, t.comment, c.column_name,
          case when c.data_type = 'NUMBER' then 'NUMBER(' || c.numeric_precision || ',' || c.numeric_scale || ')'
            else c.data_type end,
          c.comment
        from ${informationSchema}.columns c
        left join ${informationSchema}.tables t on t.table_name = c.table_name and ${buildFilter("t")}
        where ${buildFilter("c")}
        order by c.ordinal_position`;
    },
    resolveTypes: async (columns) =>
      columns.map(([, code, , , precision, scale]) =>
        code === "0" ? `NUMBER(${precision ?? 38},${scale ?? 0})` : (SNOWFLAKE_TYPES[Number(code)] ?? "VARIANT"),
      ),
  };
}

export function createDriver(adapter: string): Driver | undefined {
  return new Map(
    Object.entries({ duckdb: createDuckDbDriver, postgres: createPostgresDriver, snowflake: createSnowflakeDriver }),
  ).get(adapter)?.();
}
