import { describe, expect, test } from "vitest";
import { guessAdapterType } from "../../../server/src/project/adapter-guess.ts";
import { createMemoryFileSystem } from "../../support/project.ts";
import { loadProject, parseFixtureFiles } from "./setup.ts";

describe("diagnostics are located in the project's source files", () => {
  test("includes the macro call stack", () => {
    const { project, files } = loadProject(`//- /models/a.sql
select {{ outer() }}
//- /macros/m.sql
{% macro outer() %}{{ inner() }}{% endmacro %}
{% macro inner() %}{{ exceptions.raise_compiler_error('No cents') }}{% endmacro %}`);
    const getText = ({ file, span }) => files.get(file).slice(span.start, span.end);
    const [diagnostic] = project.getDiagnostics("/p/models/a.sql");
    expect([diagnostic.code, diagnostic.message, getText(diagnostic.location)]).toEqual([
      "raised",
      "No cents",
      "outer()",
    ]);
    expect(diagnostic.callChain.map(({ name, location }) => `${name}: ${getText(location)}`)).toEqual([
      "outer: inner()",
      "inner: exceptions.raise_compiler_error('No cents')",
    ]);
  });

  test.each([
    ["{{ ref('nope') }}", "unknown-ref ref('nope')"],
    ["{{ ref('off') }}", "disabled-ref ref('off')"],
    ["{{ ref('secret') }}", "forbidden-ref ref('secret')"],
    ["{{ source('a', 'b') }}", "unknown-source source('a', 'b')"],
    ["{{ var('holds_ref') }}", "unknown-ref var('holds_ref')"],
    ["{{ ref() }}", "evaluation ref()"],
    ["{{ forever() }}", "limit forever()"],
    ["{{ env_var('DBT_ENV_SECRET_KEY') }}", "secret-env-var env_var('DBT_ENV_SECRET_KEY')"],
  ])("%s", (text, expected) => {
    const { listDiagnostics, getSql } = loadProject(
      `//- /dbt_project.yml
name: shop
vars: {holds_ref: "{{ ref('nope') }}"}
//- /macros/m.sql
{% macro forever() %}{{ forever() }}{% endmacro %}
//- /models/off.sql
{{ config(enabled=false) }}{{ ref('nope') }}
//- /models/secret.sql
{{ config(access='private', group='finance') }}
//- /models/a.sql
select ${text}`,
      { env: { DBT_ENV_SECRET_KEY: "hunter2" } },
    );
    expect(listDiagnostics("models/a.sql")).toEqual([expected]);
    expect(listDiagnostics("models/off.sql")).toEqual([]);
    expect(getSql("a")).toMatch(new RegExp(`^${expected.split(" ")[0]}: `));
    expect(getSql("a")).not.toContain("hunter2");
  });

  test.each([
    ["{{ cnets(1) }}", "undefined-macro"],
    ["{{ shop.cnets(1) }}", "undefined-macro"],
    ["{{ utils.star() }}", "undefined-macro"],
    ["{{ adapter.dispatch('cnets')() if execute }}", "undefined-macro"],
    ["{{ var('nope') }}", "missing-var"],
    ["{% if execute %}{{ ref('b') }}{% endif %}", "hidden-ref"],
  ])("%s fails only when compiled", (text, code) => {
    const { listDiagnostics, compile } = loadProject(`//- /models/b.sql\n//- /models/a.sql\n${text}`);
    expect(listDiagnostics("models/a.sql")).toEqual([]);
    expect(compile("a")).toMatchObject({ diagnostic: { code, location: { file: "/p/models/a.sql" } } });
  });

  test("reports invalid YAML entries", () => {
    const { listDiagnostics } = loadProject(`//- /models/a.sql
//- /models/a.yml
models:
  - name: a
    description: "{{ doc('lost') }}"
    columns:
      - name: id
        data_tests:
          - unique:
          - relationships: {arguments: {to: ref('nope'), field: id}}
  - name: a
  - name: ghost
    data_tests: [{unique: {column_name: id}}]
  - description: nameless
`);
    expect(listDiagnostics("models/a.yml").sort()).toEqual([
      "duplicate-entry a",
      "invalid-test unique",
      "invalid-yaml description",
      `unknown-doc "{{ doc('lost') }}"`,
      "unknown-entry ghost",
      "unknown-ref ref('nope')",
    ]);
  });

  test.each(["enabled=var('unset')", "enabled='false'", "access='open'"])(
    "config(%s) is rejected, as by dbt",
    (argument) => {
      expect(loadProject(`//- /models/a.sql\n{{ config(${argument}) }}`).listDiagnostics("models/a.sql")).toEqual([
        "invalid-config",
      ]);
    },
  );

  test.each(["vars: [1]", "models: 7", "quoting: text", "dispatch: {a: b}", "model-paths: 7"])(
    "rejects %s in dbt_project.yml",
    (line) => {
      expect(
        loadProject(`//- /dbt_project.yml\nname: shop\n${line}`).project.getDiagnostics("/p/dbt_project.yml"),
      ).toMatchObject([{ code: "invalid-project" }]);
    },
  );

  test("reports a limit error for an exponentially large config", () => {
    const text =
      "{% set n = namespace(a=[]) %}{% for _ in range(40) %}{% set n.a = [n.a, n.a] %}{% endfor %}{{ config(meta={'a': n.a}) }}";
    expect(loadProject(`//- /models/a.sql\n${text}`).listDiagnostics("models/a.sql")[0]).toMatch(/^limit/);
  });

  test("reports tests that differ only in config as duplicates", () => {
    const tests = "[unique, {unique: {config: {severity: warn}}}]";
    const { listDiagnostics } = loadProject(
      `//- /models/a.sql\n//- /models/a.yml\nmodels: [{name: a, columns: [{name: id, tests: ${tests}}]}]`,
    );
    expect(listDiagnostics("models/a.yml")).toEqual(["duplicate-name unique"]);
  });

  test("reports duplicate node and macro names", () => {
    const { listDiagnostics } = loadProject(`//- /models/a.sql
//- /seeds/a.csv
//- /models/x/b.sql
//- /models/y/b.sql
{{ config(enabled=false) }}
//- /macros/m.sql
{% macro m() %}{% endmacro %}
//- /macros/n.sql
{% macro m() %}{% endmacro %}`);
    expect(listDiagnostics("models/a.sql")).toEqual(["duplicate-name"]);
    expect(listDiagnostics("models/x/b.sql")).toEqual([]);
    expect(listDiagnostics("macros/n.sql")).toEqual(["duplicate-name m"]);
  });
});

describe("error recovery", () => {
  test("a model with a syntax error retains its edges and alias", () => {
    const { findNode, getSql, listDiagnostics } = loadProject(`//- /models/b.sql
//- /models/a.sql
{{ config(alias='renamed') }} select * from {{ ref('b') }} {% if %}
//- /models/c.sql
{{ ref('a') }}`);
    expect(listDiagnostics("models/a.sql")[0]).toMatch(/^syntax/);
    expect(findNode("a").dependsOn).toEqual(["model.shop.b"]);
    expect(getSql("c")).toBe('"db"."main"."renamed"');
  });

  test("a syntax error in a macro or YAML line does not affect sibling definitions", () => {
    const { project, findNode, getSql, listDiagnostics } = loadProject(`//- /macros/m.sql
{% macro bad() %}{{ 1 + }}{% endmacro %}
{% macro good() %}fine{% endmacro %}
//- /models/a.sql
{{ good() }}
//- /models/a.yml
models:
  - name: a
    description: Kept
    columns: [: {
`);
    expect(getSql("a")).toBe("fine");
    expect(findNode("a").description).toBe("Kept");
    expect(listDiagnostics("macros/m.sql")).toHaveLength(1);
    expect(listDiagnostics("models/a.yml")[0]).toMatch(/^yaml-syntax/);
    expect(project.getLoadDiagnostics()).toEqual(project.getDiagnostics("/p/models/a.yml"));
  });
});

describe("unavailable inputs yield status unknown instead of an error", () => {
  const expectUnknown = (loaded: ReturnType<typeof loadProject>, reason: RegExp) => {
    expect(loaded.getSql("a")).toMatch(/^unknown: /);
    expect(loaded.getSql("a")).toMatch(reason);
    const errors = loaded.project.listFiles().flatMap((file) => loaded.project.getDiagnostics(file));
    expect(errors.filter(({ code }) => code !== "packages-not-installed")).toEqual([]);
  };

  test("an environment variable in a model, whose later edges are still found", () => {
    const loaded = loadProject(
      "//- /models/b.sql\n//- /models/a.sql\n{{ env_var('REGION') }} {% for n in ['b'] %}{{ ref(n) }}{% endfor %}",
    );
    expectUnknown(loaded, /REGION/);
    expect(loaded.findNode("a").dependsOn).toEqual(["model.shop.b"]);
    expect(loaded.findNode("a").uncertaintyReason).toMatch(/REGION/);
  });

  test.each([
    [
      "a parent's config",
      "//- /models/b.sql\n{{ config(schema='x' if env_var('REGION') == 'eu' else 'y') }}\n//- /models/a.sql\n{{ ref('b') }}",
    ],
    [
      "the project file",
      `//- /dbt_project.yml\nname: shop\nmodels: {+schema: "{{ env_var('REGION') }}"}\n//- /models/a.sql\n{{ this }}`,
    ],
    [
      "a source's schema",
      `//- /models/s.yml\nsources: [{name: s, schema: "{{ env_var('REGION') }}", tables: [{name: t}]}]\n//- /models/a.sql\n{{ source('s', 't') }}`,
    ],
    [
      "a source's name",
      `//- /models/s.yml\nsources: [{name: "{{ env_var('REGION') }}", tables: [{name: t}]}]\n//- /models/a.sql\n{{ source('s', 't') }}`,
    ],
    [
      "a config that the model reads",
      `//- /dbt_project.yml\nname: shop\nmodels: {+zone: "{{ env_var('REGION') }}"}\n//- /models/a.sql\n{{ config.get('zone') }}`,
    ],
    [
      "a test's threshold",
      `//- /dbt_project.yml\nname: shop\ndata_tests: {+error_if: "{{ env_var('REGION') }}"}\n//- /tests/a.sql\nselect 1`,
    ],
    [
      "generate_schema_name",
      "//- /macros/m.sql\n{% macro generate_schema_name(c, n) %}{{ env_var('REGION') }}{% endmacro %}\n//- /models/a.sql\n{{ this }}",
    ],
  ])("an environment variable in %s", (_, text) => expectUnknown(loadProject(text), /REGION/));

  test.each([
    "{{ dbt_utils.star(this) }}",
    "{{ wrapper() }}",
    "{{ ref('from_package') }}",
    "{{ ref('dbt_utils', 'x') }}",
  ])("%s before `dbt deps`", (text) => {
    const loaded = loadProject(`//- /packages.yml
packages: [{package: dbt-labs/dbt_utils}]
//- /macros/m.sql
{% macro wrapper() %}{{ dbt_utils.star(this) }}{% endmacro %}
//- /models/a.sql
${text}`);
    expectUnknown(loaded, /dbt deps|not in the workspace/);
    expect(loaded.listDiagnostics("packages.yml")).toEqual(["packages-not-installed packages"]);
  });

  test.each([
    "{{ dbt.dateadd('day', 1, 'x') }}",
    "{{ datediff('a', 'b', 'day') }}",
    "{{ adapter.dispatch('newer', 'dbt')() }}",
  ])("%s without dbt", (text) => expectUnknown(loadProject(`//- /models/a.sql\n${text}`), /not installed/));

  test("edges after one of dbt's macros are found without dbt", () => {
    const { findNode } = loadProject(`//- /macros/m.sql
{% macro both() %}{{ dbt.current_timestamp() }} {{ ref('b') }}{% endmacro %}
//- /models/b.sql
//- /models/a.sql
{{ both() }}`);
    expect(findNode("a").dependsOn).toEqual(["model.shop.b"]);
  });

  test.each([
    "{{ target.warehouse.lower() }}",
    "{% if target.type != 'snowflake' %}{{ exceptions.raise_compiler_error('Snowflake only') }}{% endif %}",
    "{{ ref('b') }}",
  ])("%s without a profile", (text) => {
    const fixture = `//- /models/b.sql\n{{ config(enabled=target.name == 'prod') }}\n//- /models/a.sql\n${text}`;
    expectUnknown(loadProject(fixture, { targetError: "There is no profiles.yml." }), /no profiles.yml/);
  });
});

test.each([
  ["//- /dbt_project.yml\nprofile: acme_BigQuery", "bigquery"],
  ["//- /requirements.txt\ndbt-athena-community==1.9", "athena"],
  ["//- /.sqlfluff\n[sqlfluff]\ndialect = trino", "trino"],
  ["//- /dbt_project.yml\nmodels:\n  +transient: false", "snowflake"],
  ["", "postgres"],
])("the adapter is guessed from %j", (text, expected) => {
  expect(guessAdapterType(createMemoryFileSystem(parseFixtureFiles(text)), "/p")).toBe(expected);
});
