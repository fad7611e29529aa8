import { describe, expect, test } from "vitest";
import { loadProject } from "./setup.ts";

const getIds = (nodes) => nodes.map((node) => node.id);

describe("versions", () => {
  const text = `//- /models/orders_v1.sql
//- /models/orders.sql
//- /models/old.sql
//- /models/b_v1.sql
//- /models/orders.yml
models:
  - name: orders
    latest_version: 2
    columns: [{name: id, data_tests: [unique]}, {name: legacy}]
    versions:
      - {v: 0.5, defined_in: old}
      - v: 1
      - v: 2
        columns: [{include: all, exclude: [legacy]}, {name: added}]
`;

  test("an unversioned ref resolves to the latest version, and each version has a separate file, columns and tests", () => {
    const { project } = loadProject(text);
    const latest = project.resolveRef("orders");
    expect(latest).toMatchObject({
      id: "model.shop.orders.v2",
      file: "/p/models/orders.sql",
      version: { value: 2, isLatest: true },
    });
    expect(latest.columns.map(({ name }) => name)).toEqual(["id", "added"]);
    expect(project.resolveRef("orders", { version: 1 }).file).toBe("/p/models/orders_v1.sql");
    expect(project.findNode("model.shop.orders.v0.5").relation.identifier).toBe("orders_v0_5");
    expect(project.getTests(latest).map(({ name }) => name)).toEqual(["unique_orders_v2_id"]);
  });

  test("a version's file is not a separate model, and an undeclared _v1 suffix stays in the name", () => {
    const { project } = loadProject(text);
    expect(project.resolveRef("orders_v1")).toBeUndefined();
    expect(project.getNodesInFile("/p/models/orders_v1.sql")[0].yamlLocation).toEqual({
      file: "/p/models/orders.yml",
      path: ["models", 0],
    });
    expect(
      project
        .listRefNames()
        .map(({ name }) => name)
        .sort(),
    ).toEqual(["b_v1", "orders"]);
  });
});

test("config precedence: project file, then YAML, then config(), then the root project for a package", () => {
  const { findNode } = loadProject(`//- /dbt_project.yml
name: shop
models:
  +tags: everywhere
  kit: {+materialized: table}
//- /dbt_packages/kit/dbt_project.yml
name: kit
models:
  kit: {schema: project, +alias: project, +meta: {a: 1}, +grants: {select: [x]}}
//- /dbt_packages/kit/models/a.yml
models: [{name: a, config: {schema: yaml, alias: yaml, meta: {b: 2}}}]
//- /dbt_packages/kit/models/a.sql
{{ config(alias='call', materialized='view', tags=['own'], grants={'+select': 'y'}, post_hook='h') }}`);
  expect(findNode("a").config).toMatchObject({
    schema: "yaml",
    alias: "call",
    materialized: "table",
    tags: ["own", "everywhere"],
    meta: { a: 1, b: 2 },
    grants: { select: ["x", "y"] },
    "post-hook": [{ sql: "h", transaction: true }],
  });
});

test("vars from vars.yml are available in models and dbt_project.yml", () => {
  const { getSql } = loadProject(`//- /vars.yml
vars: {zone: eu}
//- /dbt_project.yml
name: shop
models: {+schema: "{{ var('zone') }}"}
//- /models/a.sql
{{ var('zone') }} {{ this.schema }}`);
  expect(getSql("a")).toBe("eu main_eu");
});

describe("macros", () => {
  const createFixture = (dispatch = "") => `//- /dbt_project.yml
name: shop
${dispatch}
//- /macros/m.sql
{% macro cents(amount, scale=2) %}root{% endmacro %}
{% macro default__pick() %}root default{% endmacro %}
//- /macros/m.yml
macros: [{name: cents, description: To dollars}]
//- /dbt_packages/kit/dbt_project.yml
name: kit
//- /dbt_packages/kit/macros/m.sql
{% macro cents() %}kit{% endmacro %}
{% macro pick() %}{{ adapter.dispatch('pick', 'kit')() }}{% endmacro %}
{% macro duckdb__pick() %}kit duckdb{% endmacro %}
//- /dbt_packages/kit/models/k.sql
{{ cents() }}
//- /models/a.sql
{{ cents() }} {{ shop.cents() }} {{ kit.cents() }}, {{ kit.pick() }}`;

  test("are found in the calling package first, and dispatched from the root project first", () => {
    expect(loadProject(createFixture()).getSql("k")).toBe("kit");
    expect(loadProject(createFixture()).getSql("a")).toBe("root root kit, root default");
    expect(
      loadProject(createFixture("dispatch: [{macro_namespace: kit, search_order: [kit, shop]}]")).getSql("a"),
    ).toMatch(/kit duckdb$/);
  });

  test("expose their location, parameters and description when qualified with the project name", () => {
    expect(loadProject(createFixture()).project.resolveMacro("shop.cents")).toMatchObject({
      location: { file: "/p/macros/m.sql" },
      parameters: [{ name: "amount" }, { name: "scale", default: "2" }],
      description: "To dollars",
    });
  });
});

test("only the files that dbt reads are nodes", () => {
  const { project } = loadProject(`//- /.dbtignore
models/scratch/
//- /models/scratch/x.sql
//- /models/.hidden.sql
//- /models/#auto.sql
//- /models/kept.SQL
//- /tests/generic/g.sql
//- /tests/fixtures/f.sql
//- /tests/single.sql
`);
  expect(getIds(project.listNodes())).toEqual(["model.shop.kept", "test.shop.single"]);
});

test("a Python model's calls are read outside comments and strings", () => {
  const { findNode } = loadProject(`//- /models/b.sql
//- /models/a.py
def model(dbt, session):
    """dbt.ref("in_string")"""
    dbt.config(
        alias="renamed",  # dbt.ref("in_comment") (
    )
    return dbt.ref("b").limit(1)
`);
  expect(findNode("a")).toMatchObject({
    language: "python",
    dependsOn: ["model.shop.b"],
    diagnostics: [],
    config: { materialized: "table", alias: "renamed" },
  });
});

test("a node's tests are its generic, unit and singular tests; its children include other referencing tests", () => {
  const { project, findNode } = loadProject(`//- /models/a.sql
//- /models/b.sql
//- /tests/single.sql
{{ ref('a') }}
//- /models/all.yml
models:
  - {name: a, columns: [{name: id, tests: [not_null, {unique: {config: {enabled: false}}}]}]}
  - {name: b, columns: [{name: a_id, tests: [{relationships: {to: ref('a'), field: id, name: fk}}]}]}
unit_tests: [{name: unit, model: a}]
`);
  expect(project.getTests(findNode("a")).map(({ name }) => name)).toEqual(["not_null_a_id", "unit", "single"]);
  expect(
    project
      .getChildren(findNode("a"))
      .map(({ name }) => name)
      .sort(),
  ).toEqual(["fk", "not_null_a_id", "single", "unit"]);
});

test("a foreign key is an edge", () => {
  const { findNode } = loadProject(`//- /models/a.sql
//- /models/b.sql
//- /models/a.yml
models: [{name: a, columns: [{name: b_id, constraints: [{type: foreign_key, to: ref('b')}]}]}]
`);
  expect(findNode("a").dependsOn).toEqual(["model.shop.b"]);
});

test("a computed reference records its origin and call locations", () => {
  const { findNode, files } = loadProject(`//- /models/b.sql
//- /macros/m.sql
{% macro get(n) %}{{ ref(n) }}{% endmacro %}
//- /models/a.sql
select {{ get('b') }}`);
  const [{ origin, call, targetId }] = findNode("a").references;
  const getText = ({ file, span }) => files.get(file).slice(span.start, span.end);
  expect([targetId, getText(origin), getText(call)]).toEqual(["model.shop.b", "get('b')", "ref(n)"]);
});

test("a function has its overloads' edges, and may be JavaScript", () => {
  const { project } = loadProject(`//- /models/a.sql
//- /functions/f.sql
//- /functions/f_text.sql
select x from {{ ref('a') }}
//- /functions/g.js
{{ config(alias='other') }} return 1
//- /functions/f.yml
functions: [{ name: f, overloads: [{ defined_in: f_text }] }]
`);
  expect(project.listNodes().filter(({ resourceType }) => resourceType === "function")).toMatchObject([
    { id: "function.shop.f", dependsOn: ["model.shop.a"] },
    { id: "function.shop.g", relation: { identifier: "other" } },
  ]);
});

describe("aliases", () => {
  const getAlias = (macros) =>
    loadProject(`//- /models/a.sql\n//- /macros/m.sql\n${macros}`).findNode("a").relation.identifier;
  const createUpperCaseMacro = (name) => `{% macro ${name}(custom, node) %}{{ node.name | upper }}{% endmacro %}`;

  test("uses a project's override of generate_alias_name or of its dispatch target", () => {
    expect(getAlias("")).toBe("a");
    for (const prefix of ["", "default__", "duckdb__"])
      expect(getAlias(createUpperCaseMacro(`${prefix}generate_alias_name`))).toBe("A");
  });

  test("applies a generate_alias_name override added by an edit", () => {
    const { workspace, findNode } = loadProject("//- /models/a.sql\n//- /macros/m.sql");
    expect(findNode("a").relation.identifier).toBe("a");
    workspace.setText("/p/macros/m.sql", createUpperCaseMacro("duckdb__generate_alias_name"));
    expect(findNode("a").relation.identifier).toBe("A");
  });
});

test("applies edits to a project loaded with dependency tracking suspended", () => {
  const { workspace, project, findNode, getSql } = loadProject(
    "//- /models/a.sql\nselect 1\n//- /models/b.sql\n{{ ref('a') }}",
  );
  project.suspendDependencyTracking();
  expect(getSql("b")).toBe('"db"."main"."a"');
  for (const alias of ["x", "y"]) {
    workspace.setText("/p/models/a.sql", `{{ config(alias='${alias}') }}`);
    expect([getSql("b"), findNode("b").dependsOn]).toEqual([`"db"."main"."${alias}"`, ["model.shop.a"]]);
  }
});

test("a `description` directly under an entry's `meta` is not rendered, and one deeper is", () => {
  const { findNode, listDiagnostics } = loadProject(`//- /models/a.sql
//- /models/a.yml
models:
  - name: a
    meta: {description: "{{ doc('x') }}", inner: {description: "{{ 1 + 1 }}"}}
`);
  expect(findNode("a").config.meta).toEqual({ description: "{{ doc('x') }}", inner: { description: "2" } });
  expect(listDiagnostics("models/a.yml")).toEqual([]);
});
