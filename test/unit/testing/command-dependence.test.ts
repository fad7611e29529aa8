import { describe, expect, it } from "vitest";
import { createGenericTest, createOrdersFixture, createProjectFile, createTestProject } from "./support.ts";

const SEVERITY = "'error' if flags.WHICH == 'test' else 'warn'";
const createSingularTest = (template: string): string => `//- /tests/t.sql\n${template} select 1\n`;
const createMacro = (signature: string, body: string): string =>
  `//- /macros/m.sql\n{% macro ${signature} %}${body}{% endmacro %}\n`;

describe("a test in the editor", () => {
  it.each([
    ["a config() argument", createSingularTest(`{{ config(meta={}, severity=${SEVERITY}) }}`)],
    ["a variable", createSingularTest(`{% set level = ${SEVERITY} %}{{ config(severity=level) }}`)],
    ["a branch", createSingularTest("{% if invocation_args_dict.which != 'test' %}{{ config(limit=0) }}{% endif %}")],
    [
      "a macro",
      createMacro("get_level()", `{{ return(${SEVERITY}) }}`) +
        createSingularTest("{{ config(severity=get_level()) }}"),
    ],
    ["a generic test", createGenericTest(`{{ config(severity=${SEVERITY}) }} select 1`) + createOrdersFixture("check")],
    ["its YAML entry", createOrdersFixture(`not_null: { config: { severity: "{{ ${SEVERITY} }}" } }`)],
    ["dbt_project.yml", createProjectFile(`data_tests: { +severity: "{{ ${SEVERITY} }}" }`) + createOrdersFixture()],
    ["its model's alias", createOrdersFixture("not_null", "{{ config(alias=flags.WHICH) }} select 1 as id")],
    ["a naming macro", createMacro("generate_schema_name(name, node)", "{{ flags.WHICH }}") + createOrdersFixture()],
  ])("is run by dbt if %s reads the dbt command", async (_, fixture) => {
    const { run, warehouse, dbtCalls } = createTestProject(fixture);
    await run();
    expect([warehouse.queries.length, dbtCalls.length]).toEqual([0, 1]);
  });

  it.each([
    ["its SQL", createSingularTest("-- {{ flags.WHICH }}\n")],
    ["its model's SQL", createOrdersFixture("not_null", "{{ config(tags='a') }} select '{{ flags.WHICH }}' as id")],
    ["a hook", createProjectFile(`on-run-end: "select '{{ flags.WHICH }}'"`) + createOrdersFixture()],
  ])("runs natively if only %s reads the dbt command", async (_, fixture) => {
    expect(await createTestProject(fixture).run()).toMatchObject([{ status: "pass", via: "native" }]);
  });
});
