import { describe, expect, it } from "vitest";
import { getSqlDialect } from "../../../server/src/adapters/index.ts";
import { getTopLevelCtes, selectFromCte } from "../../../server/src/sql/ctes.ts";
import { quoteIfNeeded } from "../../../server/src/sql/dialect.ts";
import { getStatementSpan, isReadOnlyQuery } from "../../../server/src/sql/statement.ts";
import { tokenize } from "../../../server/src/sql/tokenizer.ts";

const trino = getSqlDialect("trino");

it.each([
  ["athena", "id", "id"],
  ["athena", "order", '"order"'],
  ["athena", "First Name", '"First Name"'],
  ["athena", "売上", '"売上"'],
  ["duckdb", 'a"b', '"a""b"'],
  ["duckdb", "CamelCase", "CamelCase"],
  ["postgres", "CamelCase", '"CamelCase"'],
  ["snowflake", "ORDER_ID", "order_id"],
  ["snowflake", "order_id", '"order_id"'],
  ["snowflake", "ORDER", '"ORDER"'],
  ["bigquery", "hash", "`hash`"],
])("on %s, formats the identifier %s as %s", (adapter, stored, expected) => {
  expect(quoteIfNeeded(stored, getSqlDialect(adapter))).toBe(expected);
});

describe("tokenize", () => {
  const getTokenTexts = (sql, adapter) =>
    tokenize(sql, getSqlDialect(adapter)).map(({ start, end }) => sql.slice(start, end));

  it("uses UTF-16 offsets and accepts non-ASCII identifiers", () => {
    expect(getTokenTexts("'😀'\u3000売上.t1.a -- x\r\n1.5e3", "trino")).toEqual([
      "'😀'",
      "売上",
      ".",
      "t1",
      ".",
      "a",
      "1.5e3",
    ]);
  });

  it("applies each dialect's backslash escapes and comment nesting", () => {
    expect(getTokenTexts(String.raw`'a\' b`, "trino")).toEqual([String.raw`'a\'`, "b"]);
    expect(getTokenTexts(String.raw`'a\'' b`, "snowflake")).toEqual([String.raw`'a\''`, "b"]);
    expect(getTokenTexts("/* /* */ a */ b", "postgres")).toEqual(["b"]);
    expect(getTokenTexts("/* /* */ a", "trino")).toEqual(["a"]);
  });

  it("ends an unterminated string at the end of its line", () => {
    expect(getTokenTexts("select 'a\nfrom t", "trino")).toEqual(["select", "'a", "from", "t"]);
  });
});

describe("isReadOnlyQuery", () => {
  it.each([
    "select 1; -- done",
    "(with a as (select truncate(x), copy from t) select 'drop table t; --' from a)",
    "select t.into from t",
    "select a as procedure, b ->> 'c' from t",
  ])("accepts %s", (sql) => expect(isReadOnlyQuery(sql, trino)).toBe(true));

  it.each([
    "",
    "delete from t",
    "select 1; drop table t",
    "with a as (delete from t returning *) select * from a",
    "with a as (select 1) insert into t select * from a",
    "with a as (select 1) update t set x = 1",
    "select * into copy from t",
    "from t insert overwrite table u select *",
    "with p as procedure () returns int language sql as $$ drop table t $$ call p()",
    "select 1 ->> drop table t",
    "select 1) x, (select 2",
    "select 'unfinished",
    "select 1 /* unfinished",
  ])("rejects %s", (sql) => expect(isReadOnlyQuery(sql, trino)).toBe(false));
});

it("excludes surrounding comments and trailing semicolons from the statement span", () => {
  expect(getStatementSpan("/* a */ select 1 ;; -- b", trino)).toEqual({ start: 8, end: 16 });
});

it("selects from one top-level CTE", () => {
  const sql =
    "with a as (with inner_one as (select 1) select ')'), \"B c\" (x) as (select 2), d as (select 3) select 4";
  const ctes = getTopLevelCtes(sql, trino);
  expect(ctes.map(({ name }) => name)).toEqual(["a", "B c", "d"]);
  expect(sql.slice(ctes[1].body.start, ctes[1].body.end)).toBe("select 2");
  expect(selectFromCte(sql, ctes[1])).toBe(`${sql.slice(0, sql.indexOf(", d as"))}\nselect * from "B c"`);
});
