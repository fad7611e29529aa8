import { describe, expect, it } from "vitest";
import { findTests } from "../../../server/src/operations/testing/index.ts";
import { createGenericTest, createOrdersFixture, createProjectFile, createTestProject } from "./support.ts";

const draft = { draft: true };
const chainFixture = `${createOrdersFixture("not_null", "select 'new sql' as id from {{ ref('eph') }}")}
//- /models/eph.sql
{{ config(materialized='ephemeral') }} select * from {{ ref('fresh') }}
//- /models/fresh.sql
select * from {{ ref('built') }}
//- /models/built.sql
select 'never inlined'`;

describe("a draft", () => {
  it("is inlined with its ephemeral and unbuilt parents, down to built tables", async () => {
    const { run, warehouse } = createTestProject(chainFixture, { unbuilt: ["fresh"] });
    expect(await run(draft)).toMatchObject([
      { status: "pass", judged: "draft", drafts: ["model.shop.orders"], notes: ["Also inlined as CTEs: fresh."] },
    ]);
    const [sql] = warehouse.queries;
    expect(sql).toMatch(/\."built".*__dbt__cte__fresh.*'new sql'/s);
    expect(sql).not.toMatch(/never inlined|\."orders"/);
  });

  it("inlines the intermediate models between it and a test, since their tables are stale", async () => {
    const { run, warehouse } = createTestProject(
      `${chainFixture}\n//- /tests/t.sql\nselect * from {{ ref('orders') }}, {{ ref('built') }}`,
    );
    await run({ draftOf: ["model.shop.built"] }, ["test.shop.t"]);
    expect(warehouse.queries[0]).not.toMatch(/\."(orders|fresh|built)"/);
  });

  it.each(["", ", full_refresh=false"])("of an incremental model%s is a full refresh", async (config) => {
    const sql = `{{ config(materialized='incremental'${config}) }} select 1 as id {% if is_incremental() %} where id > (select max(id) from {{ this }}) {% endif %}`;
    const { run, warehouse } = createTestProject(createOrdersFixture("unique", sql));
    expect(await run(draft)).toMatchObject([{ status: "pass", notes: ["Compiled as a full refresh: orders."] }]);
    expect(warehouse.queries[0]).not.toContain("max(id)");
  });

  it("resolves column and query lookups from its SQL", async () => {
    const body = `{% set names = adapter.get_columns_in_relation(model) | map(attribute='name') | join %}
      {% do run_query("select count(*) from " ~ model) %} select '{{ names }}'`;
    const { run, warehouse } = createTestProject(
      createOrdersFixture("check", "select 'new sql' as id") + createGenericTest(body),
    );
    expect(await run(draft)).toMatchObject([{ status: "pass", judged: "draft" }]);
    expect(warehouse.described).toEqual(["select 'new sql' as id"]);
    expect(warehouse.queries).toEqual([
      expect.stringMatching(/'new sql'.*count/s),
      expect.stringContaining("'draft_column'"),
    ]);
  });

  it("of a selected model is also used in its child's relationships test", async () => {
    const test = `relationships: { to: "ref('customers')", field: id }`;
    const { run, project, warehouse } = createTestProject(
      `${createOrdersFixture(test)}//- /models/customers.sql\nselect 'new sql' as id`,
    );
    const { tests, draftOf } = await findTests(project, { selector: "customers" });
    await run({ draft: true, draftOf }, [tests[0].id]);
    expect(warehouse.queries[0]).toContain("'new sql'");
  });

  it("adds a note that hooks were not run", async () => {
    const [{ notes }] = await createTestProject(
      createOrdersFixture("unique", "{{ config(post_hook='delete from x') }} select 1 as id"),
    ).run(draft);
    expect(notes).toEqual(["Hooks were not run for: orders."]);
  });

  it("reports a missing source without offering to build it", async () => {
    const sources = "sources: [{ name: raw, tables: [{ name: visits }] }]\n";
    const fixture = createOrdersFixture("unique", "select * from {{ source('raw', 'visits') }}", sources);
    const [result] = await createTestProject(fixture, { unbuilt: ["visits"] }).run(draft);
    expect([result.status, result.missing]).toEqual(["error", undefined]);
    expect(result.message).toContain("raw.visits");
  });

  it("is always used for a test of an ephemeral model", async () => {
    const fixture = createOrdersFixture("unique", "{{ config(materialized='ephemeral') }} select 1 as id");
    expect(await createTestProject(fixture).run()).toMatchObject([{ judged: "draft" }]);
  });

  it("is not used for a test downstream of a snapshot", async () => {
    const { run } = createTestProject(`${createOrdersFixture()}//- /tests/t.sql
select * from {{ ref('history') }}
//- /snapshots/history.sql
{% snapshot history %}{{ config(strategy='check', unique_key='id', check_cols='all') }}
select * from {{ ref('orders') }}{% endsnapshot %}`);
    expect(await run({ draftOf: ["model.shop.orders"] }, ["test.shop.t"])).toMatchObject([
      { judged: "table", drafts: [] },
    ]);
  });

  it("is not used for an unchanged seed, and the result has a note", async () => {
    const fixture =
      "//- /seeds/s.csv\nid\n1\n//- /seeds/s.yml\nseeds: [{ name: s, columns: [{ name: id, tests: [unique] }] }]";
    expect(await createTestProject(fixture).run(draft)).toMatchObject([
      { judged: "table", notes: [expect.stringContaining("ran on the table")] },
    ]);
  });
});

describe("a draft never falls back to the table", () => {
  const createTestFixture = (body) => createOrdersFixture("check") + createGenericTest(body);
  it.each([
    [
      "a Python model",
      createOrdersFixture().replace("orders.sql\nselect 1 as id", "orders.py\ndef model(dbt, session):\n    return 1"),
      /Python/,
    ],
    [
      "a sql_header",
      createOrdersFixture("unique", "{{ config(sql_header='set x = 1;') }} select 1 as id"),
      /sql_header/,
    ],
    [
      "set_sql_header",
      createOrdersFixture("unique", "{% call set_sql_header(config) %}set x = 1;{% endcall %} select 1 as id"),
      /sql_header/,
    ],
    ["a model that reads `this`", createOrdersFixture("unique", "select * from {{ this }}"), /references the table/],
    [
      "a test that hard-codes the table name",
      createTestFixture("select * from {{ model }} join main.ORDERS using (id)"),
      /references the table/,
    ],
    [
      "a test that names the table in a function's string",
      createTestFixture("select * from {{ model }} join query_table('main.orders') using (id)"),
      /references the table/,
    ],
    [
      "a lookup of the table's rows",
      createTestFixture(`{% do run_query('select 1 from "main"."orders"') %} select * from {{ model }}`),
      /references the table/,
    ],
    [
      "a test that references the model only in a comment",
      createTestFixture("-- {{ model }}\nselect 1 where false"),
      /does not select/,
    ],
    [
      "a test of the warehouse's metadata",
      createTestFixture(
        "select * from information_schema.columns, {{ model }} where table_name = '{{ model.identifier }}'",
      ),
      /queries the metadata/,
    ],
    [
      "a hook that inserts into a table that an upstream view reads",
      `${createProjectFile("on-run-start: insert into rates values (1)")}
${createOrdersFixture("unique", "{{ config(materialized='table') }} select * from {{ ref('latest') }}")}
//- /models/latest.sql
select * from rates`,
      /hooks/,
    ],
    [
      "a model whose macro writes",
      createOrdersFixture("unique", "{% do run_query('drop table x') %} select 1 as id"),
      /only dbt/,
    ],
    ["a model that is not a query", createOrdersFixture("unique", "delete from x returning id"), /only dbt/],
  ])("for %s", async (_, fixture, reason) => {
    const { run, warehouse, dbtCalls } = createTestProject(fixture);
    expect(await run(draft)).toMatchObject([{ status: "skipped", message: expect.stringMatching(reason) }]);
    expect([...dbtCalls, ...warehouse.queries.filter((sql) => !sql.startsWith("select 1"))]).toEqual([]);
  });

  it("for two ephemeral models with the same alias, whose CTE names collide", async () => {
    const { run, warehouse } = createTestProject(createDuplicateAliasFixture("a", "b", "ephemeral"));
    expect(await run(draft)).toMatchObject([
      { status: "error", message: expect.stringMatching(/a and b.*same CTE name/) },
    ]);
    expect(warehouse.queries).toEqual([]);
  });

  it("for a model that does not compile", async () => {
    const { run, warehouse } = createTestProject(createOrdersFixture("unique", "select {{ 1 +"));
    expect(await run(draft)).toMatchObject([
      { status: "error", errorAt: { file: expect.stringContaining("orders.sql") } },
    ]);
    expect(warehouse.queries).toEqual([]);
  });
});

function createDuplicateAliasFixture(first, second, materialized) {
  const createAliasedModel = (name, schema) =>
    `//- /models/${name}.sql\n{{ config(alias='t', schema='${schema}', materialized='${materialized}') }} select 1\n`;
  const sql = `select * from {{ ref('${first}') }}, {{ ref('${second}') }}`;
  return createOrdersFixture("unique", sql) + createAliasedModel(first, "x") + createAliasedModel(second, "y");
}

it("inlines unbuilt models with the same alias under distinct CTE names that need no quoting", async () => {
  const { run, warehouse } = createTestProject(createDuplicateAliasFixture("a", "船", "table"), { unbuilt: ["t"] });
  expect(await run(draft)).toMatchObject([{ status: "pass" }]);
  expect(warehouse.queries.at(-1)).toContain("from __dbt__cte__a, __dbt__cte___8239");
});
