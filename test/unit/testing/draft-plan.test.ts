import { describe, expect, it } from "vitest";
import { queryFailingRows } from "../../../server/src/operations/testing/failing-rows.ts";
import { createOrdersFixture, createTestProject } from "./support.ts";

const chainFixture = `${createOrdersFixture("unique", "select * from {{ ref('middle') }}")}
//- /models/middle.sql
select id from {{ ref('base') }}
//- /models/base.sql
select 'base sql' as id`;
const getColumns = (...names: string[]) => names.map((name) => ({ name, type: "varchar" }));
const getTableNames = (result) => result.tables.map(({ name }) => name);

describe("the drafts of a run", () => {
  it("include every selected model and the paths between them", async () => {
    const { run, warehouse } = createTestProject(chainFixture);
    const [result] = await run({ draft: true, draftOf: ["model.shop.base", "model.shop.orders"] });
    expect(result).toMatchObject({ drafts: ["model.shop.base", "model.shop.orders"], tables: [] });
    expect(warehouse.queries).toEqual([expect.stringContaining("'base sql'")]);
  });

  it("exclude an ancestor whose table has the same columns, and list that table in the result", async () => {
    const tableColumns = { base: getColumns("id"), middle: getColumns("id") };
    const [result] = await createTestProject(chainFixture, { tableColumns }).run({ draft: true });
    expect(getTableNames(result)).toEqual(["middle"]);
  });

  it("include an ancestor whose table has other columns", async () => {
    const tableColumns = { base: getColumns("id", "removed"), middle: getColumns("id") };
    const [result] = await createTestProject(chainFixture, { tableColumns }).run({ draft: true });
    expect(result).toMatchObject({ tables: [], notes: ["Also inlined as CTEs: base, middle."] });
  });

  it.each([
    ["the current SQL", "main", "select 'base sql' as id", ["middle"]],
    ["other SQL", "main", "select 'old sql' as id", []],
    ["longer SQL", "main", "select 'base sql' as id where false", []],
    ["other SQL, on another target", "prod", "select 'old sql' as id", ["middle"]],
  ])("follow target/run when dbt last built an ancestor from %s", async (_, schema, sql, expected) => {
    const { database } = createTestProject(chainFixture).project.findNode("model.shop.base").relation;
    const statement = `create view "${database}"."${schema}"."base__dbt_tmp" as (\n  ${sql}\n);`;
    const fixture = `${chainFixture}\n//- /target/run/shop/models/base.sql\n${statement}`;
    const [result] = await createTestProject(fixture, { tableColumns: { base: getColumns("id") } }).run({
      draft: true,
    });
    expect(getTableNames(result)).toEqual(expected);
  });

  it("return failing rows from the merged rows of an incremental model after a simulated build", async () => {
    const fixture = createOrdersFixture("unique", "{{ config(materialized='incremental') }} select 1 as draft_column");
    const { run, getTestIds, session, project, warehouse } = createTestProject(fixture, {
      tableColumns: { orders: getColumns("draft_column") },
    });
    const draftOf = ["model.shop.orders"];
    await run({ draft: true, build: [project.findNode(draftOf[0])] });
    warehouse.queries.length = 0;
    await queryFailingRows(
      session,
      project,
      { id: getTestIds()[0], draftOf },
      { signal: new AbortController().signal },
    );
    expect(warehouse.queries).toEqual([expect.stringContaining("old_rows")]);
  });

  it("send SQL that grows linearly with the length of a chain", async () => {
    const measureSql = async (length: number): Promise<number> => {
      const names = Array.from({ length }, (_, index) => `m${index}`);
      const models = names.map(
        (name, index) => `//- /models/${name}.sql\nselect id from ${index ? `{{ ref('m${index - 1}') }}` : "raw"}\n`,
      );
      const entries = names.map((name) => ({ name, columns: [{ name: "id", data_tests: ["not_null"] }] }));
      const onQuery = (sql: string) =>
        sql.includes("query_index") ? { columns: [], rows: names.map((_, index) => [`${index}`, "0"]) } : undefined;
      const fixture = `${models.join("")}//- /models/schema.yml\n${JSON.stringify({ models: entries })}`;
      const { run, warehouse } = createTestProject(fixture, { onQuery });
      expect(new Set((await run({ draft: true })).map(({ status }) => status))).toEqual(new Set(["pass"]));
      return warehouse.queries.join("").length;
    };
    // Quadratic growth would give a factor of 9.
    expect(await measureSql(150)).toBeLessThan(5 * (await measureSql(50)));
  });
});
