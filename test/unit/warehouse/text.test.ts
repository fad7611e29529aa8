import { describe, expect, test } from "vitest";
import { getSqlDialect } from "../../../server/src/adapters/index.ts";
import { parseAdapterError } from "../../../server/src/warehouse/adapter-errors.ts";
import { getStoredNames, quoteLiteral } from "../../../server/src/warehouse/sql-text.ts";
import { normalizeAthenaType, normalizeTrinoType } from "../../../server/src/warehouse/trino/types.ts";

describe("type normalization", () => {
  test.each([
    ["string", "varchar", "varchar"],
    ["INT", "integer", "integer"],
    ["decimal(10,2)", "decimal(10, 2)", "decimal(10,2)"],
    ["timestamp", "timestamp(6)", "timestamp"],
    ["array<map<string,binary>>", "array(map(varchar, varbinary))", "array(map(varchar, varbinary))"],
    ["struct<int:int,b:struct<c:float>>", "row(int integer, b row(c real))", "row(int integer, b row(c real))"],
    ["struct<`a:b`:date,select:string>", 'row("a:b" date, select varchar)', 'row("a:b" date, "select" varchar)'],
    ["struct<名 前:timestamp>", "row(名 前 timestamp(3))", 'row("名 前" timestamp)'],
  ])("normalizes Glue's %s and a query's %s to %s", (glueType, queryType, expected) => {
    expect([normalizeAthenaType(glueType), normalizeAthenaType(queryType), normalizeAthenaType(expected)]).toEqual([
      expected,
      expected,
      expected,
    ]);
  });

  test.each([
    "row(timestamp(3) with time zone, integer)",
    "row(At timestamp(6) with time zone, span interval day to second)",
    "row(interval day to second)",
    'row("a,b" row(c varchar(3), d bigint))',
  ])("leaves Trino's %s unchanged", (type) => {
    expect(normalizeTrinoType(type)).toBe(type);
  });
});

test("normalizes names to the case that the warehouse stores", () => {
  const quoting = { database: false, schema: true, identifier: false };
  const relation = { database: '"My""Db"', schema: "Sales", identifier: "Orders", quoting };
  expect(getStoredNames(relation, getSqlDialect("snowflake"))).toEqual({
    database: 'My"Db',
    schema: "Sales",
    identifier: "ORDERS",
  });
  expect(getStoredNames(relation, getSqlDialect("trino"))).toEqual({
    database: 'my"db',
    schema: "sales",
    identifier: "orders",
  });
});

test("escapes a backslash in a string literal only in dialects with backslash escapes", () => {
  expect([quoteLiteral("a\\'", getSqlDialect("snowflake")), quoteLiteral("a\\'", getSqlDialect("trino"))]).toEqual([
    "'a\\\\'''",
    "'a\\'''",
  ]);
});

describe("adapter error parsing", () => {
  test.each([
    ["missing-relation", "SQL compilation error:\nObject 'SHOP.SALES.X' does not exist or not authorized."],
    ["missing-relation", "Not found: Table p:d.x was not found in location US"],
    ["missing-relation", "[TABLE_OR_VIEW_NOT_FOUND] The table or view `x` cannot be found."],
    ["sql", 'column "table" does not exist'],
    ["sql", 'column "a" of relation "t" does not exist'],
    ["sql", "syntax error\nLINE 1: select 'permission denied' x y\n                                   ^"],
    ["credentials", "390114 (08001): Authentication token has expired.  The user must authenticate again."],
    ["permission", "SQL access control error:\nInsufficient privileges to operate on schema 'SALES'"],
  ])("returns kind %s for %j", (kind, message) => expect(parseAdapterError(message).kind).toBe(kind));

  test("converts Snowflake's position to an offset", () => {
    const sql = "select\n  nope from t";
    expect(parseAdapterError("error line 2 at position 2\ninvalid identifier 'NOPE'", { sql }).offset).toBe(
      sql.indexOf("nope"),
    );
  });

  test("never classifies a connection error as a missing relation", () => {
    expect(parseAdapterError('FATAL: database "x" does not exist', { connecting: true }).kind).toBe("connection");
  });
});
