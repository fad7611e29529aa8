import { expect, test } from "vitest";
import { getSqlDialect } from "../../../server/src/adapters/index.ts";
import { isSameType } from "../../../server/src/sql/type-comparison.ts";

test.each([
  ["snowflake", "varchar", "TEXT"],
  ["snowflake", "string", "VARCHAR(16777216)"],
  ["snowflake", "number", "NUMBER(38,0)"],
  ["snowflake", "int", "NUMBER(38, 0)"],
  ["snowflake", "timestamp", "TIMESTAMP_NTZ(9)"],
  ["snowflake", "float", "DOUBLE"],
  ["trino", "decimal(10)", "decimal(10, 0)"],
  ["trino", "timestamptz", "timestamp(3) with time zone"],
  ["athena", "struct<a:int,b:array<string>>", "row(a integer, b array(varchar))"],
  ["athena", "map<string,decimal(9,2)>", "map(varchar(3), decimal(9, 2))"],
  ["athena", "binary", "varbinary"],
  ["duckdb", "text[]", "VARCHAR[]"],
  ["duckdb", "numeric", "DECIMAL(18,3)"],
  ["postgres", "varchar(20)", "character varying(20)"],
  ["postgres", "numeric", "numeric(10,2)"],
  ["bigquery", "integer", "INT64"],
  ["clickhouse", "nullable(string)", "Nullable(String)"],
])("on %s, %s equals %s", (adapter, a, b) =>
  expect([isSameType(getSqlDialect(adapter), a, b), isSameType(getSqlDialect(adapter), b, a)]).toEqual([true, true]),
);

test.each([
  ["trino", "integer", "bigint"],
  ["trino", "varchar(10)", "varchar(20)"],
  ["trino", "timestamp", "timestamp(3) with time zone"],
  ["trino", "row(a integer)", "row(b integer)"],
  ["trino", "array(integer)", "array(bigint)"],
  ["snowflake", "number", "NUMBER(38,2)"],
  ["snowflake", "varchar", "NUMBER(38,0)"],
  ["duckdb", "float", "DOUBLE"],
  ["duckdb", "integer", "INTEGER[]"],
  ["postgres", "float", "real"],
])("on %s, %s differs from %s", (adapter, a, b) =>
  expect([isSameType(getSqlDialect(adapter), a, b), isSameType(getSqlDialect(adapter), b, a)]).toEqual([false, false]),
);

test("a contract ignores lengths, but not scale", () => {
  expect(isSameType(getSqlDialect("trino"), "varchar(10)", "varchar(3)", { comparesLengths: false })).toBe(true);
  expect(isSameType(getSqlDialect("trino"), "decimal(9,2)", "decimal(9,0)", { comparesLengths: false })).toBe(false);
});
