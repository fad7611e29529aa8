import { expect, test } from "vitest";
import { getSqlDialect } from "../../../server/src/adapters/index.ts";
import { parseHookStatements } from "../../../server/src/operations/testing/hook-statements.ts";

test.each([
  ["insert into audit.\"Log\" (a) values (';')", ['select * from audit."Log"']],
  [
    "INSERT INTO a SELECT x FROM b; delete from c where 1 = 1;",
    ["select * from a", "SELECT x FROM b", "select * from c"],
  ],
  ["create table a as select 1 from b", ["select 1 from b"]],
  ["create table if not exists a as select 1 from b", []],
  ["insert into a with b as (select 1) select * from b", ["select * from a"]],
  ["insert into a select 1 on conflict do nothing", ["select * from a"]],
  ["delete from only a", []],
  ["update a set x = 1 from b a", []],
])("derives the probe queries of %s", (sql, expected) => {
  expect(parseHookStatements(sql, getSqlDialect("postgres")).flatMap(({ probeQueries }) => probeQueries)).toEqual(
    expected,
  );
});
