import { describe, expect, test } from "vitest";
import type { Lookup } from "../../../server/src/project/api.ts";
import { loadProject, TARGET } from "./setup.ts";

const renderModel = (text: string, setup = {}, extraFiles = "") =>
  loadProject(`//- /models/a.sql\n${text}\n${extraFiles}`, setup).getSql("a");

describe("relations", () => {
  test.each([
    ["duckdb", '"db"."main"."B" "x"'],
    ["trino", '"db"."main"."B" "x"'],
    ["athena", '"db"."main"."B" "x"'],
    ["postgres", '"db"."main"."B" "x"'],
    ["redshift", '"db"."main"."B" "x"'],
    ["snowflake", 'db.main.B "x"'],
    ["bigquery", "`db`.`main`.`B` `x`"],
    ["databricks", "`db`.`main`.`b` `x`"],
  ])("are quoted as %s quotes them", (type, expected) => {
    expect(
      renderModel("{{ ref('B') }} {{ adapter.quote('x') }}", { target: { ...TARGET, type } }, "//- /models/B.sql\n"),
    ).toBe(expected);
  });

  test.each([
    ["this.include(database=false)", '"main"."a"'],
    ["this.quote(identifier=false)", '"db"."main".a'],
    ["this.incorporate(path={'identifier': 'z'}, type='view').is_view", "True"],
    ["this.information_schema('tables')", '"db".INFORMATION_SCHEMA.tables'],
    ["this.get('metadata').type", "DuckDBRelation"],
    ["api.Relation.create(schema='s', identifier='t')", '"s"."t"'],
    ["api.Column.from_description('n', 'decimal(9,2)').data_type", "decimal(9,2)"],
    ["api.Column.create('n', 'string').is_string()", "True"],
  ])("%s", (expression, expected) => {
    expect(renderModel(`{{ ${expression} }}`)).toBe(expected);
  });
});

test.each([
  ["/sql/1.0/warehouses/1", "True decimal(9,3)"],
  ["/sql/protocolv1/o/1/2", "unknown: adapter.has_dbr_capability depends on the cluster's Databricks Runtime version."],
])("on Databricks at %s", (http_path, expected) => {
  const text = "{{ adapter.has_dbr_capability('timestampdiff') }} {{ api.Column.numeric_type('numeric', 9, 3) }}";
  expect(renderModel(text, { target: { ...TARGET, type: "databricks", http_path } })).toBe(expected);
});

test("preserves Python floats, dates and integer keys in vars and configs", () => {
  const project = "//- /dbt_project.yml\nname: shop\nvars: {rate: 1.0, day: 2024-01-31, by_year: {2021: b, 2020: a}}\n";
  expect(renderModel("{{ var('rate') }} {{ var('day').strftime('%d') }} {{ var('by_year') }}", {}, project)).toBe(
    "1.0 31 {2021: 'b', 2020: 'a'}",
  );
  expect(renderModel("{{ config(meta={'rate': 2.0}) }}{{ config.get('meta').rate }}")).toBe("2.0");
});

describe("is_incremental()", () => {
  const loadIncrementalModel = () =>
    loadProject("//- /models/a.sql\n{{ config(materialized='incremental') }}{{ is_incremental() }}");

  test("assumes that the table exists unless fullRefresh or a lookup result overrides it", () => {
    expect(loadIncrementalModel().getSql("a")).toBe("True");
    expect(loadIncrementalModel().getSql("a", { fullRefresh: true })).toBe("False");
    expect(
      loadIncrementalModel().getSql("a", { resolveLookup: () => ({ exists: false, columns: [], rows: [] }) }),
    ).toBe("False");
  });
});

describe("warehouse lookups", () => {
  const { compile, getSql } = loadProject(`//- /models/a.sql
{% if execute %}{% set t = run_query('select k') %}{{ t.columns[0].values() }} {{ t.rows[1]['k'] }} {{ t | length }}{% endif %}
//- /models/b.sql
{% for c in adapter.get_columns_in_relation(ref('a')) %}{{ c.quoted }} {{ c.data_type }} {{ c.is_number() }}{% endfor %}
//- /models/c.sql
{% call statement('s', fetch_result=true) %}select k{% endcall %}{{ load_result('s').data }}
//- /models/d.sql
{% do adapter.drop_relation(this) %}`);
  const resolveLookup = (lookup: Lookup) => ({
    exists: true,
    columns: [{ name: "k", type: lookup.kind === "query" ? "varchar" : "decimal(9,2)" }],
    rows: [["x"], ["y"]],
  });

  test("return status unknown with the required lookup", () => {
    expect(compile("a")).toMatchObject({ status: "unknown", requiredLookup: { kind: "query", sql: "select k" } });
    expect(compile("b")).toMatchObject({
      status: "unknown",
      requiredLookup: { kind: "columns", relation: { identifier: "a" } },
    });
  });

  test("use the results supplied by the caller", () => {
    expect(getSql("a", { resolveLookup })).toBe("('x', 'y') y 2");
    expect(getSql("b", { resolveLookup })).toBe('"k" decimal(9,2) True');
    expect(getSql("c", { resolveLookup })).toBe("[['x'], ['y']]");
  });

  test("never execute a write", () => {
    expect(getSql("d", { resolveLookup })).toMatch(/^unknown: .*drop_relation/);
  });
});

describe("inlining", () => {
  const text = `//- /models/e.sql
{{ config(materialized='ephemeral') }}select 1 as id
//- /models/f.sql
{{ config(materialized='incremental') }}select {{ is_incremental() }} from {{ ref('e') }}
//- /models/a.sql
-- note
with x as (select 2) select id from {{ ref('f') }}`;

  test("inserts a draft's CTEs into a leading `with`, parents first", () => {
    expect(loadProject(text).getSql("a", { inline: new Set(["model.shop.f"]) })).toBe(
      "-- note with __dbt__cte__e as ( select 1 as id ), __dbt__cte__f as ( select False from __dbt__cte__e ), x as (select 2) select id from __dbt__cte__f",
    );
  });

  test("maps each part of the SQL to its source file", () => {
    const { compile, files } = loadProject(text);
    const compiled = compile("f");
    if (compiled.status !== "compiled") throw new Error(compiled.status);
    const findSourceLocation = (word: string) => compiled.sourceMap.toSource(compiled.sql.lastIndexOf(word));
    expect(findSourceLocation("as id")).toMatchObject({
      file: "/p/models/e.sql",
      span: { start: files.get("/p/models/e.sql").indexOf("as id") },
      exact: true,
    });
    const from = files.get("/p/models/f.sql").indexOf("from");
    expect(findSourceLocation("from")).toMatchObject({ file: "/p/models/f.sql", span: { start: from }, exact: true });
    expect(findSourceLocation("True").exact).toBe(false);
    expect(compiled.sourceMap.toCompiled(from)).toBe(compiled.sql.lastIndexOf("from"));
    expect(compiled.relations).toEqual([{ sql: "__dbt__cte__e", nodeId: "model.shop.e" }]);
  });

  test("reports a cycle or a failing parent as an error unless bodyOnly is set", () => {
    const { getSql } = loadProject(`//- /models/a.sql
{{ config(materialized='ephemeral') }}{{ ref('b') }}
//- /models/b.sql
{{ config(materialized='ephemeral') }}{{ ref('a') }}
//- /models/c.sql
{{ config(materialized='ephemeral') }}{{ 1 / 0 }}
//- /models/d.sql
{{ ref('c') }}`);
    expect(getSql("a")).toMatch(/^cycle: .*a → b → a/);
    expect(getSql("d")).toMatch(/^broken-parent: The model 'c'/);
    expect(getSql("d", { bodyOnly: true })).toBe("__dbt__cte__c");
  });
});

describe("compilation for the test runner", () => {
  const text = `//- /dbt_project.yml
name: shop
on-run-start: "set zone = '{{ target.name }}'"
//- /models/a.sql
//- /models/a.yml
models:
  - name: a
    columns:
      - name: id
        data_tests:
          - not_null: {config: {where: "day > {{ var('since', 3) }}", severity: warn}}
`;

  test("`where` is applied and configs are rendered", () => {
    const { getSql, findNode } = loadProject(text);
    expect(getSql("not_null_a_id")).toBe(
      'select * from (select * from "db"."main"."a" where day > 3) dbt_subquery where id is null',
    );
    expect(findNode("not_null_a_id").config).toMatchObject({ where: "day > 3", severity: "warn", error_if: "!= 0" });
  });

  test("compiles the text option in a test's context, and exposes hooks as nodes", () => {
    const { getSql, findNode } = loadProject(text);
    expect(getSql("not_null_a_id", { text: "{{ config.get('severity') }}" })).toBe("warn");
    expect(findNode("shop-on-run-start-0").tags).toEqual(["on-run-start"]);
    expect(getSql("shop-on-run-start-0")).toBe("set zone = 'dev'");
  });

  test.each([
    ["{% macro cents() %}{% endmacro %}", false],
    ["{% materialization test, adapter='snowflake' %}{% endmaterialization %}", false],
    ["{% materialization test, default %}{% endmaterialization %}", true],
    ["{% macro duckdb__get_test_sql() %}{% endmacro %}", true],
    ["{% macro get_limit_subquery_sql() %}{% endmacro %}", true],
  ])("%s overrides the test's SQL: %s", (macro, expected) => {
    expect(loadProject(`//- /macros/m.sql\n${macro}`).project.overridesTestSql()).toBe(expected);
  });
});

test("`graph` exposes evaluated nodes, and fields that only dbt computes are unknown", () => {
  const extraFiles = "//- /models/b.sql\n{{ config(tags='t') }}{{ ref('c') }}\n//- /seeds/c.csv\nid\n";
  const createGraphLoop = (field: string) =>
    `{% if execute %}{% for n in graph.nodes.values() if 't' in n.tags %}{{ n.${field} }}{% endfor %}{% endif %}`;
  expect(renderModel(createGraphLoop("depends_on.nodes"), {}, extraFiles)).toBe("['seed.shop.c']");
  expect(renderModel(createGraphLoop("checksum.checksum"), {}, extraFiles)).toMatch(/^unknown/);
});
