import { expect, test } from "vitest";
import { loadProject } from "./setup.ts";

test.each([
  ["{{ ref('x') }}", { unresolved: { kind: "ref", name: "x" } }],
  ["{{ source('s', 't') }}", { unresolved: { kind: "source", name: "t" } }],
  ["{{ var('v') }}", { unresolved: { kind: "var", name: "v" } }],
  ["{{ missing() }}", { unresolved: { kind: "macro", name: "missing" } }],
  ["{{ shop.missing() }}", { unresolved: { kind: "macro", name: "missing" } }],
  ["{% if execute %}{{ ref('b') }}{% endif %}", { dependsOnHint: "-- depends_on: {{ ref('b') }}" }],
  ["{{ ref('e') }}", { code: "broken-parent", rootCause: "failed" }],
])("the error of %s has structured details", (sql, expected) => {
  const { compile } = loadProject(`//- /models/a.sql\n${sql}\n//- /models/b.sql
//- /models/e.sql\n{{ config(materialized='ephemeral') }}{{ exceptions.raise_compiler_error('failed') }}`);
  expect(compile("a")).toMatchObject({ status: "error", diagnostic: expected });
});

test.each([
  ["{{ env_var('A B') }}", { code: "unset-variable", unsetVariable: "A B" }],
  ["{{ ref('e') }}", { code: "unset-variable", unsetVariable: "E", rootCause: expect.stringContaining("E") }],
  ["{{ source('s', 't') }}", { code: "unrendered-value", unsetVariable: "S" }],
  ["{{ run_query('select 1') }}", { code: "requires-warehouse" }],
  ["{{ selected_resources }}", { code: "requires-dbt" }],
  ["{{ ref('other', 'x') }}", { code: "missing-dependency" }],
])("the unknown result of %s has a structured cause", (sql, uncertainty) => {
  const { compile } = loadProject(`//- /models/a.sql\n${sql}
//- /models/e.sql\n{{ config(materialized='ephemeral') }}{{ env_var('E') }}
//- /models/s.yml\nsources: [{name: s, schema: "{{ env_var('S') }}", tables: [{name: t}]}]`);
  expect(compile("a")).toMatchObject({ status: "unknown", uncertainty });
});

test("a fallback target passes on the unset variable of the profile", () => {
  const { compile } = loadProject("//- /models/a.sql\n{{ target.project.upper() }}", {
    targetError: "No project.",
    targetUnsetVariable: "PROJECT",
  });
  expect(compile("a")).toMatchObject({ uncertainty: { code: "fallback-target", unsetVariable: "PROJECT" } });
});

test("a naming macro's error is identified by the macro, and its wording names no unset variable", () => {
  const errorMessage = "The environment variable X is not set.";
  const node = loadProject(`//- /models/a.sql\n//- /macros/m.sql
{% macro generate_schema_name(name, node) %}{{ exceptions.raise_compiler_error('${errorMessage}') }}{% endmacro %}`).findNode(
    "a",
  );
  expect(node.uncertainty.namingMacro).toEqual({ name: "generate_schema_name", errorMessage });
  expect(node.uncertainty.unsetVariable).toBeUndefined();
  expect(node.diagnostics).toMatchObject([{ namingMacro: "generate_schema_name" }]);
});

test("conflicting definitions share a duplicateKey", () => {
  const { project } = loadProject("//- /models/x/a.sql\n//- /models/y/a.sql\nselect 1");
  const diagnostics = ["x", "y"].flatMap((directory) => project.getDiagnostics(`/p/models/${directory}/a.sql`));
  expect(diagnostics.map(({ duplicateKey }) => duplicateKey)).toEqual(["model a", "model a"]);
});
