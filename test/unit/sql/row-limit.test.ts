import { describe, expect, test } from "vitest";
import { getSqlDialect } from "../../../server/src/adapters/index.ts";
import { applySqlEdits, getOriginalOffset, getRowLimitEdits } from "../../../server/src/sql/row-limit.ts";

/** `«old|new»` marks an expected edit, and `«new»` an insertion. */
const CASES: Record<string, string[]> = {
  trino: [
    "select format('%d', id) from big «limit 5»",
    "select settings, top, t.format, limit from t where limit in (1) order by format desc «limit 5»",
    "select * from t for version as of 3 «limit 5»",
    "select * from t format «limit 5»",
    "with a as (select 1 limit 9) select 'limit' from a «limit 5»",
    "(select 1) union select 2 «limit 5»",
    "select * from t offset 2 «limit 5»",
    "select * from t offset 2 rows «fetch first 5 rows only»",
    "select * from t offset 2 limit «100|5»",
    "select * from t limit «all|5»",
    "select * from t limit 3",
    "select * from t order by a fetch first «9|5» rows with ties",
    "select * from t fetch first row only",
    "table t «limit 5»",
    "table t order by a limit 2",
    "values 1, 2 «limit 5»",
    "select * from t match_recognize (pattern (a) define a as true) «limit 5»",
    "show tables",
  ],
  postgres: [
    "(select 1 limit «9|5»)",
    "((select 1 «limit 5»))",
    "(select 1 as a limit 9) order by a",
    "select * from t «limit 5» for update of t skip locked",
    "select * from t for share limit «9|5»",
    "select * from t «limit 5» offset 2",
    "select * from t limit 10 * 10",
    "select * from t limit cast('9' as int)",
    "select * from t limit '9'",
    "select substring(a from 1 for 2), a is distinct from b from t «limit 5»",
    "with a as (select 1) insert into t select * from a",
  ],
  duckdb: [
    "from t «limit 5»",
    "select * from t limit 10%",
    "select * from t limit +20",
    "select * from t order by a limit case when true then 20 end",
    "select * from t limit 10 percent",
    "select * from t limit getvariable('n')",
    "select * from t pivot (sum(a) for key in (1)) «limit 5»",
    "select * from t where a > 1 using sample 10 «limit 5»",
  ],
  snowflake: ["select top «9|5» a from t", "select top, v:format from t «limit 5»", "select 1 limit ''"],
  bigquery: [
    "select a[offset(1)] from t for system_time as of x «limit 5»",
    "select * from unnest(a) with offset «limit 5»",
    "select * from unnest(a) as b with offset as n «limit 5»",
    "from t |> where a > 1 «|> limit 5»",
  ],
  mysql: ["select * from t limit 20, «9|5»", "select * from t «limit 5» lock in share mode"],
  clickhouse: [
    "select format('{}', a), settings from t final prewhere a order by format desc «limit 5»",
    "select * from t «limit 5» settings max_threads = 1, a = 'b' format JSON",
    "select * from t array join a where b «limit 5» format JSON settings a = 1",
    "select * from t limit 1 by a, b «limit 5»",
    "select * from t limit 1 by a limit «9|5» settings a = 1",
    "with 3 as k, (select 1) as m, now() as n, c as (select 1) select k from c «limit 5»",
    "select * from format f «limit 5»",
    "select a from t order by a with fill from 1 to 9 step 2 «limit 5»",
    "«select * from (» select 1 except select 2 limit 1 «) limit 5» format JSON",
  ],
  sqlserver: [
    "select «top 5» format(a, 'd'), [top] from t order by a option (maxdop 1)",
    "with c as (select top 9 a from t) select distinct «top 5» a from c",
    "select «top 5»* from t for system_time as of '2020'",
    "select top («9|5») with ties a from t order by a",
    "select top 50 percent a from t",
    "select top (@n) a from t",
    "select a from t order by a offset 2 rows «fetch first 5 rows only» option (recompile)",
    "select «top 5» a from t union all select top «9|5» a from u",
    "select a from t except select a from u",
    "select a from t for xml path('')",
  ],
  oracle: [
    "select format from t order by a «fetch first 5 rows only»",
    "select a from t minus select a from u «fetch first 5 rows only»",
    "select a from t fetch first 10 percent rows only",
    "select a from t for update",
  ],
};

const normalizeSpaces = (sql: string): string =>
  sql
    .replace(/\s+/g, " ")
    .replace(/ ?([()*]) ?/g, "$1")
    .trim();

describe.each(Object.entries(CASES))("the row limit on %s", (adapter, cases) => {
  test.each(cases)("%s", (marked) => {
    const sql = marked.replace(/ ?«[^|»]+»| «\|>.*»/g, "").replace(/«(\w+)\|\w+»/g, "$1");
    const expected = marked.replace(/«(?:\w+\|)?([^»]+)»/g, "$1");
    const actual = applySqlEdits(sql, getRowLimitEdits(sql, 5, getSqlDialect(adapter)));
    expect(normalizeSpaces(actual)).toBe(normalizeSpaces(expected));
  });
});

test("inserts the clause outside a line comment", () => {
  const sql = "select 1 -- one\r\nsettings a = 1 -- two";
  const edits = getRowLimitEdits(sql, 5, getSqlDialect("clickhouse"));
  expect(applySqlEdits(sql, edits)).toBe("select 1 -- one\r\n\nlimit 5 settings a = 1 -- two");
});

test("offsets in the edited SQL map back to the original", () => {
  const sql = "select a from t union all select top 1000 b from u union all select nope from v";
  const edits = getRowLimitEdits(sql, 5, getSqlDialect("sqlserver"));
  const edited = applySqlEdits(sql, edits);
  for (const text of ["select", "a from", "b from", "nope"]) {
    expect(getOriginalOffset(edited.indexOf(text), edits)).toBe(sql.indexOf(text));
  }
});
